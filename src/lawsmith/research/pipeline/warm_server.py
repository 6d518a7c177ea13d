"""The process that `warm_start` forks jobs from. It runs on Linux only."""

import gc
import json
import os
import select
import socket
import socketserver
import sys
import threading
from contextlib import suppress
from importlib import import_module
from pkgutil import iter_modules
from tempfile import TemporaryDirectory

import lawsmith


class _Job(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        from lawsmith.research.pipeline.jobs import run_job

        for stream, descriptor in enumerate(socket.recv_fds(self.request, 1, 2)[1], start=1):
            os.dup2(descriptor, stream)
        words = json.loads(self.request.makefile("rb").readline())
        self.request.sendall(b".")
        threading.Thread(target=self.end_with_the_command, daemon=True).start()
        status = run_job(words)
        sys.stdout.flush()
        self.request.sendall(bytes([status]))

    def end_with_the_command(self) -> None:
        self.request.recv(1)
        os._exit(1)


def _serve(adam: bool) -> None:
    # Windows has neither base class, and must still be able to import this module.
    class Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
        max_children = request_queue_size = socket.SOMAXCONN  # Snakemake sets the real limit.

    # The folder is private to the user, so nobody else can submit a job.
    with TemporaryDirectory(dir="/tmp") as folder, Server(f"{folder}/jobs", _Job) as server:
        print(server.server_address, flush=True)  # Jobs queue there while the libraries load.
        for module in iter_modules(import_module(__package__).__path__):
            with suppress(ImportError):  # The jobs that need it will say so.
                import_module(f".{module.name}", __package__)
        for name in lawsmith.__all__:
            getattr(lawsmith, name)
        import_module(".fit", __package__).load_kernels(adam)
        gc.freeze()  # Or each job's collector would copy every shared page.
        # Standard input closes when Snakemake ends, however it ends.
        while sys.stdin not in select.select([server, sys.stdin], [], [])[0]:
            server.handle_request()
            server.collect_children()


if __name__ == "__main__":
    _serve("adam" in sys.argv)
