"""Start each local job as a fork of a process that has the libraries loaded.

Importing scikit-learn, SymPy and Numba takes two seconds, and most jobs work for a fraction of
one. A job is still a process of its own, writes to its own log, and ends with its command.
"""

import gc
import json
import os
import select
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pkgutil import iter_modules
from socketserver import BaseRequestHandler, ForkingMixIn, UnixStreamServer
from tempfile import TemporaryDirectory

import lawsmith

ADDRESS_VARIABLE = "LAWSMITH_WARM_START"
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def start_server(adam: bool) -> subprocess.Popen[bytes]:
    """Serve the jobs of this process for as long as it holds on to the result."""
    line, pipe = [sys.executable, "-m", __name__, *["adam"] * adam], subprocess.PIPE
    server = subprocess.Popen(
        line, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=os.environ | ONE_THREAD
    )
    assert server.stdout
    os.environ[ADDRESS_VARIABLE] = server.stdout.readline().decode().strip()
    return server


def submit(words: Sequence[str]) -> int | None:
    """Have the server run a job. Returns its exit status, or None if no server took it."""
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(os.environ[ADDRESS_VARIABLE])
            socket.send_fds(connection, [b"."], [sys.stdout.fileno(), sys.stderr.fileno()])
            connection.sendall(json.dumps(words).encode() + b"\n")
            if not connection.recv(1):
                return None
        except (KeyError, OSError):
            return None
        if status := connection.recv(1):
            return status[0]
    print("The job was killed, perhaps for lack of memory.", file=sys.stderr)
    return 1


class _Server(ForkingMixIn, UnixStreamServer):
    max_children = request_queue_size = socket.SOMAXCONN  # Snakemake sets the real limit.


class _Job(BaseRequestHandler):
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
    # The folder is private to the user, so nobody else can submit a job.
    with TemporaryDirectory(dir="/tmp") as folder, _Server(f"{folder}/jobs", _Job) as server:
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
