"""Conan's commands: quick ones through its Python API, and builds in a process of their own."""

import io
import json
import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from conan.api.conan_api import ConanAPI
from conan.api.model import ListPattern, RecipeReference
from conan.cli.cli import Cli
from conan.errors import ConanException

from mxstack.errors import Failure
from mxstack.items import Item

COMMAND = (sys.executable, "-P", "-m", "conans.conan")
# Causes that Conan reports deep inside a build log.
HINTS = {
    "No space left on device": "The disk is full. Free some space, for instance with "
    "`conan cache clean`, and run this again.",
}


class ConanFailed(Failure):
    pass


class NotFound(ConanFailed):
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
            # Conan has no public class for it.
            kind = NotFound if re.match("Recipe .*not found", str(error)) else ConanFailed
            raise kind(f"{error}{hint(str(error))}") from error


class Conan:
    """A plan asks about hundreds of graphs, and a process of Conan takes half a second to start."""

    def __init__(self, home: Path | None = None, confs: Mapping[str, object] | None = None) -> None:
        """`confs` are Conan's own, and hold for this object alone."""
        with quietly():
            self.api: Any = ConanAPI(str(home) if home else None)
        self.home = Path(self.api.home_folder)
        self._has_commands = False
        # For a process of Conan that is to work on the same cache.
        self.arguments = [f"--core-conf={name}={value}" for name, value in (confs or {}).items()]
        if confs:
            self.run("config", "home", *self.arguments)
        self.storage = Path(self.conf("core.cache:storage_path") or self.home / "p")

    def conf(self, name: str, default: object = None, kind: type | None = None) -> Any:
        """One of Conan's own confs."""
        with quietly():
            return self.api.config.get(name, default=default, check_type=kind)

    def run(self, *arguments: object) -> Any:
        """What the command returns. An error that does not stop it is under "conan_error"."""
        with quietly():
            if not self._has_commands:
                Cli(self.api).add_commands()
                self._has_commands = True
            return self.api.command.run(list(map(str, arguments)), raise_on_errors=False)

    def recipes(self, pattern: str) -> list[Item]:
        """The revisions in the cache that a pattern of `conan list` matches."""
        with suppress(NotFound), quietly():
            found = self.api.list.select(ListPattern(pattern))
            return [Item(str(ref), ref.revision) for ref, _ in found.items()]
        return []

    def latest(self, reference: str, remote: str | None = None) -> Item | None:
        """A recipe's latest revision, in the cache or on a remote."""
        with suppress(NotFound), quietly():
            server = self.api.remotes.get(remote) if remote else None
            ref = self.api.list.latest_recipe_revision(RecipeReference.loads(reference), server)
            return Item(reference, ref.revision) if ref else None
        return None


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
