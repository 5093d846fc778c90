"""Finds and locks the Conan home, whose cache is not safe for concurrent use."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mxstack import files
from mxstack.conan import Conan
from mxstack.errors import Failure

# Lists the locks that are held, so that an mxstack started by a hook or a recipe does not deadlock.
HELD = "MXSTACK_HELD_LOCKS"
RELATIVE = ("./", ".\\", "..")
# Conan writes these on its first run. If one is left empty, Conan keeps it as a user's edit.
GENERATED = (
    "settings.yml",
    "extensions/plugins/profile.py",
    "extensions/plugins/compatibility/compatibility.py",
)


def location() -> Path:
    """Find the home by Conan's documented rules.

    Conan's API cannot be asked, because it would write to the home before we have locked it.
    """
    named = os.environ.get("CONAN_HOME", "~/.conan2")
    files_above = (folder / ".conanrc" for folder in (Path.cwd(), *Path.cwd().parents))
    if nearest := next(filter(Path.is_file, files_above), None):
        for line in nearest.read_text("utf-8", "replace").splitlines():
            key, _, value = line.partition("=")
            if key == "conan_home":
                named = str(nearest.parent / value) if value.startswith(RELATIVE) else value
    if not (home := Path(named).expanduser()).is_absolute():
        raise Failure(f"the Conan home must be an absolute path, and '{named}' is not.")
    return home


def storage(home: Path) -> Path:
    try:
        return Conan().storage
    except OSError:
        raise
    # global.conf is a template, and Conan lets the errors of Jinja, Python and SQLite through.
    except Exception as error:
        raise Failure(f"cannot use the Conan home {home} or its global.conf: {error}") from error


@contextmanager
def holding(lock_file: Path) -> Iterator[None]:
    lock_file, before = lock_file.resolve(), os.environ.get(HELD, "[]")
    if str(lock_file) in json.loads(before):
        yield
        return
    lock_file.parent.mkdir(parents=True, exist_ok=True)
    with files.locked(lock_file, lock_file.parent):
        os.environ[HELD] = json.dumps([*json.loads(before), str(lock_file)])
        try:
            yield
        finally:
            os.environ[HELD] = before


def undo_failed_first_run(home: Path) -> None:
    if files.is_blank(home / "version.txt"):
        for file in filter(files.is_blank, map(home.joinpath, GENERATED)):
            file.unlink(missing_ok=True)


def require_writable(home: Path) -> None:
    with suppress(OSError):
        home.mkdir(parents=True, exist_ok=True)
    if not (home.is_dir() and os.access(home, os.W_OK)):
        raise Failure(f"cannot write to the Conan home {home}. Set CONAN_HOME to another folder.")


@contextmanager
def locked() -> Iterator[None]:
    """Lock the Conan home, and its package storage, which another home may share."""
    home = location()
    require_writable(home)
    with holding(home / "mxstack.lock"):
        undo_failed_first_run(home)
        with holding(storage(home) / "mxstack-packages.lock"):
            yield
