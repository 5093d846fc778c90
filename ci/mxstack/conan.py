"""Conan's commands: quick ones through its Python API, and builds in a process of their own."""

import io
import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from conan import conan_version
from conan.api.conan_api import ConanAPI
from conan.cli.cli import Cli
from conan.errors import ConanException

from mxstack.errors import Failure

COMMAND = (sys.executable, "-P", "-m", "conans.conan")
# Before this version, a command always left its result's error to the caller.
KEEP_ERRORS = {"raise_on_errors": False} if conan_version >= "2.32" else {}
# Causes that Conan reports deep inside a build log.
HINTS = {
    "No space left on device": "The disk is full. Free some space, for instance with "
    "`conan cache clean`, and run this again.",
}


class ConanFailed(Failure):
    pass


def hint(log: str) -> str:
    return "".join(f"\n{advice}" for sign, advice in HINTS.items() if sign in log)


@contextmanager
def quietly() -> Iterator[None]:
    """For calls of Conan's API, which prints as it goes."""
    with redirect_stderr(io.StringIO()), redirect_stdout(io.StringIO()):
        try:
            yield
        except ConanException as error:
            raise ConanFailed(f"{error}{hint(str(error))}") from error


class Conan:
    """A plan asks about hundreds of graphs, and a process of Conan takes half a second to start."""

    def __init__(self, home: Path | None = None) -> None:
        with quietly():
            self.api: Any = ConanAPI(str(home) if home else None)
        self.home = Path(self.api.home_folder)
        self.storage = Path(self.conf("core.cache:storage_path") or self.home / "p")
        self._has_commands = False

    def conf(self, name: str, default: object = None, kind: type | None = None) -> Any:
        """One of Conan's own confs. To a Conan from before it came, it is an error to ask."""
        if name not in self.api.config.conf_list():
            return default
        with quietly():
            return self.api.config.get(name, default=default, check_type=kind)

    def run(self, *arguments: object) -> Any:
        """What the command returns. An error that does not stop it is under "conan_error"."""
        with quietly():
            if not self._has_commands:
                Cli(self.api).add_commands()
                self._has_commands = True
            return self.api.command.run(list(map(str, arguments)), **KEEP_ERRORS)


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
        raise ConanFailed(message.strip() + hint(done.stderr))
    return done.stdout


def query(*arguments: object) -> Any:
    return json.loads(capture(*arguments, "--format=json"))


def succeeds(*arguments: object, on_line: Callable[[str], object]) -> bool:
    """Run a long command, and hand over each line of its log as it comes."""
    with subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        try:
            for line in process.stdout or ():
                on_line(line)
        except BaseException:
            # Conan must have left the home before our turn on it ends.
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout=5)
            process.kill()
            raise
    return process.returncode == 0


def stream(*arguments: object) -> None:
    """Run a long command with its log on our standard error as it goes."""
    advice = set()

    def show(line: str) -> None:
        sys.stderr.write(line)
        advice.add(hint(line))

    if not succeeds(*arguments, on_line=show):
        raise ConanFailed(f"`conan {arguments[0]}` failed; its error is above.{''.join(advice)}")
