"""Running Conan's own command line."""

import json
import subprocess
import sys
from contextlib import suppress
from typing import Any

from mxstack.errors import Failure

COMMAND = (sys.executable, "-P", "-m", "conans.conan")
# Causes that Conan reports deep inside a build log.
HINTS = {
    "No space left on device": "The disk is full. Free some space, for instance with "
    "`conan cache clean`, and run this again.",
}


def hint(log: str) -> str:
    return "".join(f"\n{advice}" for sign, advice in HINTS.items() if sign in log)


def capture(*arguments: object) -> str:
    """Run a quick command silently and return its output; on failure, raise Conan's error."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        # For an error of the system's, Conan prints a traceback and then the message.
        last = done.stderr.rpartition("Traceback (most recent call last):")[2]
        message = last.partition("ERROR: ")[2] or done.stderr
        raise Failure(message.strip() + hint(done.stderr))
    return done.stdout


def query(*arguments: object) -> Any:
    return json.loads(capture(*arguments, "--format=json"))


def stream(*arguments: object) -> None:
    """Run a long command with its log on our standard error as it goes."""
    advice = ""
    with subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        try:
            for line in process.stdout or ():
                sys.stderr.write(line)
                advice = advice or hint(line)
        except BaseException:
            # Conan must have left the home before our turn on it ends.
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout=5)
            process.kill()
            raise
    if process.returncode:
        raise Failure(f"`conan {arguments[0]}` failed; its error is above.{advice}")
