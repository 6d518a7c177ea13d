"""Start each local job as a fork of a process that has the libraries loaded.

Importing scikit-learn, SymPy and Numba takes two seconds, and most jobs work for a fraction of
one. A job is still a process of its own, writes to its own log, and ends with its command.
"""

import gc
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from lawsmith.pipeline.jobs import run_job

ADDRESS_VARIABLE = "LAWSMITH_WARM_START"


def start_server(adam: bool) -> subprocess.Popen[bytes]:
    """Serve the jobs of this process for as long as it holds on to the result."""
    # The folder is private to the user, so nobody else can submit a job.
    address = f"{tempfile.mkdtemp(prefix='lawsmith-', dir='/tmp')}/jobs"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen(socket.SOMAXCONN)  # Jobs queue here while the server loads.
        one_thread = dict.fromkeys(
            ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"
        )
        server = subprocess.Popen(
            [sys.executable, "-m", __name__, str(listener.fileno()), *["adam"] * adam],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            env=os.environ | one_thread,
        )
    os.environ[ADDRESS_VARIABLE] = address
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


def _serve(listener: socket.socket, adam: bool) -> None:
    try:
        for module in ("pipeline.draw", "pipeline.study", "ensemble", "pursuit.estimator"):
            import_module(f"lawsmith.{module}")
        import_module("lawsmith.pipeline.fit").load_kernels(adam)
        gc.freeze()  # Or each job's collector would copy every shared page.
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        # Standard input closes when Snakemake ends, however it ends.
        while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
            with listener.accept()[0] as connection:
                if os.fork() == 0:
                    try:
                        listener.close()
                        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                        _work(connection)
                    finally:
                        os._exit(0)
    finally:
        shutil.rmtree(Path(listener.getsockname()).parent)


def _work(connection: socket.socket) -> None:
    def end_with_the_command() -> None:
        connection.recv(1)
        os._exit(1)

    for stream, descriptor in enumerate(socket.recv_fds(connection, 1, 2)[1], start=1):
        os.dup2(descriptor, stream)
    words = json.loads(connection.makefile("rb").readline())
    connection.sendall(b".")
    threading.Thread(target=end_with_the_command, daemon=True).start()
    failed = False
    try:
        run_job(words)
    except SystemExit:  # It has said why.
        failed = True
    except BaseException:
        traceback.print_exc()
        failed = True
    sys.stdout.flush()
    sys.stderr.flush()
    connection.sendall(bytes([failed]))


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])), "adam" in sys.argv)
