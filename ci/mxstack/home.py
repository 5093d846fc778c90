"""The Conan home, whose cache is not safe for two processes."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Conan's public API writes to the home before it tells where that is.
from conan.internal.model.conf import load_global_conf
from conan.internal.paths import get_conan_user_home

from mxstack import files
from mxstack.errors import Failure

# The locks that a command holds, for a command that it starts through a hook or a recipe.
HELD = "MXSTACK_HELD_LOCKS"
# Conan writes these on its first run, and takes any that is left empty for the user's.
GENERATED = (
    "settings.yml",
    "extensions/plugins/profile.py",
    "extensions/plugins/compatibility/compatibility.py",
)


def storage(home: Path) -> Path:
    try:
        return Path(load_global_conf(str(home)).get("core.cache:storage_path") or home / "p")
    except OSError:
        raise
    # The file is a template, and Conan lets the errors of Jinja and of Python through.
    except Exception as error:
        raise Failure(f"cannot use {home / 'global.conf'}: {error}") from error


@contextmanager
def holding(lock_file: Path) -> Iterator[None]:
    lock_file, before = lock_file.resolve(), os.environ.get(HELD, "[]")
    if str(lock_file) in json.loads(before):
        yield
        return
    lock_file.parent.mkdir(parents=True, exist_ok=True)
    with files.turn(lock_file, lock_file.parent):
        os.environ[HELD] = json.dumps([*json.loads(before), str(lock_file)])
        try:
            yield
        finally:
            os.environ[HELD] = before


def undo_failed_first_run(home: Path) -> None:
    if files.is_blank(home / "version.txt"):
        for file in filter(files.is_blank, map(home.joinpath, GENERATED)):
            file.unlink(missing_ok=True)


@contextmanager
def turn() -> Iterator[None]:
    """Have the home to ourselves, and its packages, which another home may share."""
    home = Path(get_conan_user_home())
    with holding(home / "mxstack.lock"):
        undo_failed_first_run(home)
        with holding(storage(home) / "mxstack-packages.lock"):
            yield
