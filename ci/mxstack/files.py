"""File locks and atomic writes."""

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
def locked(lock_file: Path, what: object, *, keep: bool = True) -> Iterator[None]:
    """Hold an exclusive lock, which the system releases if the process is killed.

    `what` names the locked resource in the message that is shown while waiting.
    """
    lock = FileLock(lock_file, is_singleton=True)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print(f"mxstack: waiting for another command that is using {what}", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        # Unlink before releasing, so that a waiting process sees that the file is gone. On Windows,
        # filelock removes it.
        if not keep and os.name != "nt" and lock.lock_counter == 1:
            lock_file.unlink(missing_ok=True)
        lock.release()


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """Yield a temporary path, which then replaces `file` atomically and keeps its mode."""
    if file.exists() and not file.is_file():
        # A device or a pipe, such as /dev/stdout, must be written directly.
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
    """Remove temporary files left by a killed `replacing`. The caller must hold the lock."""
    for partial in folder.glob(f"{PARTIAL}*"):
        partial.unlink()


def is_blank(file: Path) -> bool:
    """Whether the file is missing or empty, as it is after a write to a full disk."""
    return not os.path.lexists(file) or (file.is_file() and not file.stat().st_size)
