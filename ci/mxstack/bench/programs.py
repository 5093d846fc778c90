"""Runs the programs that the benchmarks build and time."""

import os
import subprocess
from collections.abc import Mapping

from mxstack.errors import Failure

CORES = os.cpu_count() or 1
THREADS = sorted({1, CORES})


def run(*command: object, env: Mapping[str, str] | None = None) -> str:
    """Return the program's standard output. Its standard error is passed through."""
    done = subprocess.run(
        [str(part) for part in command],
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        raise Failure(f"{command[0]} ended with status {done.returncode}:\n{done.stdout[-2000:]}")
    return done.stdout
