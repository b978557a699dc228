"""Runs pytest once for each line read, and prints its exit code. Runs in a library's environment.

Forking saves importing pytest for every mutant. The limit is on CPU time, so that a busy machine
finds the same survivors as an idle one.
"""

import os
import resource
import signal
import sys

import pytest

CPU_SECONDS = 12
WALL_SECONDS = 600
MEMORY_BYTES = 1 << 30


def run_suite() -> int:
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    signal.alarm(WALL_SECONDS)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nowhere, stream)
    return pytest.main(["-x", "-q", "--tb=no", "--failed-first", *sys.argv[1:]])


if __name__ == "__main__":
    for _ in sys.stdin:
        if not (child := os.fork()):
            os._exit(run_suite())
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
