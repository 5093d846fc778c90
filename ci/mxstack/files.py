"""Taking turns with other processes, and writing a file whole or not at all."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

PARTIAL = ".mxstack-partial-"


@contextmanager
def turn(lock_file: Path, what: object, *, keep: bool = True) -> Iterator[None]:
    """Have `what` to ourselves. The system frees the lock of a process that is killed."""
    lock = FileLock(lock_file, is_singleton=True)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print(f"mxstack: waiting for another command that is using {what}", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        # While it is held, so that a waiter sees that it has gone. On Windows, filelock does this.
        if not keep and os.name != "nt" and lock.lock_counter == 1:
            lock_file.unlink(missing_ok=True)
        lock.release()


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """A path to write, which then takes the place of `file`, and its mode if it exists."""
    if file.exists() and not file.is_file():
        # A device or a pipe, such as /dev/stdout, is not ours to replace.
        yield file
        return
    target = file.resolve()
    partial = target.with_name(f"{PARTIAL}{secrets.token_hex(4)}{file.suffix}")
    try:
        yield partial
        with partial.open("r+b") as stream:
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):
            raise OSError(error.errno, error.strerror, str(file)) from error
        raise
    finally:
        partial.unlink(missing_ok=True)


def write(file: Path, content: bytes) -> None:
    with replacing(file) as partial:
        partial.write_bytes(content)


def sweep(folder: Path) -> None:
    """Remove what `replacing` left when it was killed. It must be our turn on the folder."""
    for partial in folder.glob(f"{PARTIAL}*"):
        partial.unlink()


def is_blank(file: Path) -> bool:
    """Whether it is missing, or as empty as a plain write to a full disk leaves it."""
    return not os.path.lexists(file) or (file.is_file() and not file.stat().st_size)
