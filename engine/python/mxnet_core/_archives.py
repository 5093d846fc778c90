"""Reads the members of a zip or tar archive in memory, within limits."""

import bz2
import gzip
import lzma
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

MOST_MEMBERS = 100_000
# An archive may expand to this allowance, plus this many times its own size.
ALLOWANCE, RATIO = 64 << 20, 100
COMPRESSED: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
CORRUPT = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, struct.error),
    *(EOFError, OSError, OverflowError, RuntimeError, UnicodeError),
)

# A name, and a function that reads the contents. It works until the next member is taken.
Member = tuple[str, Callable[[], bytes]]


class Expansion:
    """Counts what is decompressed from one archive."""

    def __init__(self, size: int) -> None:
        self.limit, self.left = [ALLOWANCE + RATIO * size] * 2

    def check(self, count: int) -> None:
        if count > self.left:
            raise ValueError(f"it expands to more than {self.limit >> 20} MB. Unpack it first")

    def read(self, stream: IO[bytes], count: int) -> bytes:
        self.check(count)
        data = stream.read(count)
        self.left -= len(data)
        return data


def zip_members(file: IO[bytes], expansion: Expansion) -> Iterator[Member]:
    with zipfile.ZipFile(file) as archive:
        for entry in archive.infolist():

            def read(entry: zipfile.ZipInfo = entry) -> bytes:
                with archive.open(entry) as stream:
                    return expansion.read(stream, entry.file_size + 1)

            yield entry.filename, read


def tar_members(stream: IO[bytes], expansion: Expansion) -> Iterator[Member]:
    class Counted:
        def read(self, count: int) -> bytes:
            return expansion.read(stream, count)

    source: Any = Counted()
    with tarfile.open(fileobj=source, mode="r|", bufsize=1 << 20) as archive:
        for entry in archive:
            expansion.check(entry.size - (1 << 20))
            contents = archive.extractfile(entry) if entry.isreg() else None
            yield (entry.name, contents.read) if contents else ("", bytes)
    # The checksum is at the very end.
    while source.read(1 << 20):
        pass


def of_either_kind(file: IO[bytes], expansion: Expansion) -> Iterator[Member]:
    start = file.read(8)
    file.seek(0)
    if start == b"version ":
        raise ValueError("it is a Git LFS pointer, and not the file itself. Run `git lfs pull`")
    if start.startswith(b"PK"):
        return zip_members(file, expansion)
    opened = (unpack(file) for mark, unpack in COMPRESSED.items() if start.startswith(mark))
    return tar_members(next(opened, file), expansion)


def read_members(path: Path, wanted: Callable[[str], bool]) -> dict[str, bytes]:
    """The contents of each file whose name is `wanted`, which is asked once for each."""
    contents = {}
    with path.open("rb") as file:
        try:
            members = of_either_kind(file, Expansion(path.stat().st_size))
            for count, (name, read) in enumerate(members):
                if count == MOST_MEMBERS:
                    raise ValueError(f"it has more than {MOST_MEMBERS} members")
                if wanted(name):
                    contents[name] = read()
        except CORRUPT as error:
            raise ValueError(f"it is not a whole zip or tar archive ({error})") from None
    return contents
