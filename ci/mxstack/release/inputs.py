"""Reads untrusted files and JSON, with limits on size, depth and time."""

import json
import threading
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from mxstack.errors import Failure

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
# The limit for anything that is parsed: a server's response, a manifest, a signature or a record.
MAX_TEXT_BYTES = 16 * MIB
MAX_DEPTH = 32
PIPE_SECONDS = 10


def amount(size: int) -> str:
    unit, name = max(pair for pair in ((KIB, "KiB"), (MIB, "MiB"), (GIB, "GiB")) if pair[0] <= size)
    return f"{size // unit} {name}"


def read(file: Path, limit: int = MAX_TEXT_BYTES) -> bytes:
    """Read a file, or a pipe such as `<(git show ...)`, which must end within PIPE_SECONDS."""
    result: Future[bytes] = Future()

    def fetch() -> None:
        try:
            # Unbuffered, because Python cannot exit while a thread is blocked in a buffered read.
            with file.open("rb", buffering=0) as stream:
                data = bytearray()
                while chunk := stream.read(limit + 1 - len(data)):
                    data += chunk
            result.set_result(bytes(data))
        except OSError as error:
            result.set_exception(Failure(f"cannot read {file}: {error.strerror}."))

    seconds = None if file.is_file() else PIPE_SECONDS
    # A daemon thread, because an executor would wait for its thread at exit.
    threading.Thread(target=fetch, daemon=True).start()
    try:
        data = result.result(seconds)
    except TimeoutError:
        raise Failure(f"{file} did not end within the limit of {PIPE_SECONDS} s.") from None
    if len(data) > limit:
        raise Failure(f"{file} is larger than the limit of {amount(limit)}.")
    return data


def json_object(data: bytes) -> dict[str, Any]:
    """Parse a JSON object. Raise ValueError for other content, or for too deep a nesting."""
    too_deep = ValueError(f"it is nested deeper than the limit of {MAX_DEPTH} levels")
    try:
        parsed = json.loads(data)
    except RecursionError:
        raise too_deep from None
    if not isinstance(parsed, dict):
        raise ValueError("it is not a JSON object")
    level: list[Any] = [parsed]
    for _ in range(MAX_DEPTH):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        level = [value for values in inner for value in values if isinstance(value, dict | list)]
    if level:
        raise too_deep
    return parsed
