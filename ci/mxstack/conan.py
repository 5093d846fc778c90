"""Runs Conan: quick commands through its Python API, and builds in a subprocess."""

import io
import json
import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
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
STORAGE_CONF = "core.cache:storage_path"
# Advice for failures whose cause is buried in a build log.
HINTS = {
    "No space left on device": "The disk is full. Free some space, for instance with "
    "`conan cache clean`, and run this again.",
}


class ConanFailed(Failure):
    pass


class NotFound(ConanFailed):
    pass


def storage_argument(folder: Path) -> str:
    """The argument that makes a Conan subprocess keep its packages in this folder."""
    return f"--core-conf={STORAGE_CONF}={folder.as_posix()}"


def hint(log: str) -> str:
    return "".join(f"\n{advice}" for sign, advice in HINTS.items() if sign in log)


@contextmanager
def quietly() -> Iterator[None]:
    """Silence Conan's API, and turn its exceptions into ours."""
    with redirect_stderr(io.StringIO()), redirect_stdout(io.StringIO()):
        try:
            yield
        except ConanException as error:
            # Conan has no public exception class for a missing recipe.
            kind = NotFound if re.match("Recipe .*not found", str(error)) else ConanFailed
            raise kind(f"{error}{hint(str(error))}") from error


class Conan:
    """Conan in this process.

    A plan resolves hundreds of graphs, and starting a Conan subprocess takes half a second.
    """

    def __init__(self, home: Path | None = None, confs: Mapping[str, object] | None = None) -> None:
        """`confs` are core confs, and apply to this instance only."""
        with quietly():
            self.api: Any = ConanAPI(str(home) if home else None)
        self.home = Path(self.api.home_folder)
        self._has_commands = False
        # Pass these to a Conan subprocess so that it uses the same cache.
        self.arguments = [f"--core-conf={name}={value}" for name, value in (confs or {}).items()]
        if confs:
            self.run("config", "home", *self.arguments)
        self.storage = Path(self.conf(STORAGE_CONF) or self.home / "p")

    def conf(self, name: str, default: object = None, kind: type | None = None) -> Any:
        """The value of a conf from global.conf or from `confs`."""
        with quietly():
            return self.api.config.get(name, default=default, check_type=kind)

    def run(self, *arguments: object) -> Any:
        """Run a command and return its result. A non-fatal error is under "conan_error"."""
        with quietly():
            if not self._has_commands:
                Cli(self.api).add_commands()
                self._has_commands = True
            return self.api.command.run(list(map(str, arguments)), raise_on_errors=False)

    def metadata_folder(self, item: Item) -> Path:
        """The metadata folder of a recipe or package revision, created if it is missing."""
        cache, ref = self.api.cache, item.for_conan()
        with quietly():
            content = cache.package_path(ref) if item.is_package else cache.export_path(ref)
            # Conan returns this path only if it exists, and `conan cache clean` removes it.
            (Path(content).parent / "d/metadata").mkdir(parents=True, exist_ok=True)
            find = cache.package_metadata_path if item.is_package else cache.recipe_metadata_path
            return Path(find(ref))

    def recipes(self, pattern: str, remote: str | None = None) -> list[Item]:
        """The revisions that a pattern of `conan list` matches, in the cache or on a remote."""
        with suppress(NotFound), quietly():
            server = self.api.remotes.get(remote) if remote else None
            found = self.api.list.select(ListPattern(pattern), remote=server)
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
        # For an operating system error, Conan prints a traceback and then the message.
        last = done.stderr.rpartition("Traceback (most recent call last):")[2]
        message = last.partition("ERROR: ")[2] or done.stderr
        raise ConanFailed(message.strip() + hint(done.stderr))
    return done.stdout


def query(*arguments: object) -> Any:
    return json.loads(capture(*arguments, "--format=json"))


def succeeds(
    *arguments: object, on_line: Callable[[str], object], program: Sequence[str] = COMMAND
) -> bool:
    """Run a long command, and pass each line of its log to `on_line`."""
    with subprocess.Popen(
        [*program, *map(str, arguments)],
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
            # Conan must exit before we release the lock on the Conan home.
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout=5)
            process.kill()
            raise
    return process.returncode == 0


def stream(*arguments: object) -> None:
    """Run a long command, and stream its log to standard error."""
    advice = set()

    def show(line: str) -> None:
        sys.stderr.write(line)
        advice.add(hint(line))

    if not succeeds(*arguments, on_line=show):
        raise ConanFailed(f"`conan {arguments[0]}` failed; its error is above.{''.join(advice)}")
