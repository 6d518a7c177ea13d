"""Start each local job as a fork of a process that has the libraries loaded.

Importing scikit-learn, SymPy and Numba takes two seconds, and most jobs work for a fraction of
one. A job is still a process of its own, writes to its own log, and ends with its command.
"""

import json
import os
import socket
import subprocess
import sys
from collections.abc import Sequence

ADDRESS_VARIABLE = "LAWSMITH_WARM_START"
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def start_server(adam: bool) -> subprocess.Popen[bytes]:
    """Serve the jobs of this process for as long as it holds on to the result."""
    line = [sys.executable, "-m", f"{__package__}.warm_server", *["adam"] * adam]
    pipe = subprocess.PIPE
    server = subprocess.Popen(
        line, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=os.environ | ONE_THREAD
    )
    assert server.stdout
    os.environ[ADDRESS_VARIABLE] = server.stdout.readline().decode().strip()
    return server


def submit(words: Sequence[str]) -> int | None:
    """Have the server run a job. Returns its exit status, or None if no server took it."""
    if ADDRESS_VARIABLE not in os.environ:
        return None
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(os.environ[ADDRESS_VARIABLE])
            socket.send_fds(connection, [b"."], [sys.stdout.fileno(), sys.stderr.fileno()])
            connection.sendall(json.dumps(words).encode() + b"\n")
            if not connection.recv(1):
                return None
        except OSError:
            return None
        if status := connection.recv(1):
            return status[0]
    print("The job was killed, perhaps for lack of memory.", file=sys.stderr)
    return 1
