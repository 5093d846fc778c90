"""What the rest of this package needs to know about an ELF or PE file."""

import mmap
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mxstack.errors import Failure

UNKNOWN = "unknown"


def mapped(path: Path) -> mmap.mmap:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


class Binary(ABC):
    format: str
    arch: str
    is_program: bool
    # The name that the file gives itself, or else its file name.
    soname: str
    needed: list[str]

    def __init__(self, path: Path) -> None:
        self.path = path
        self.data = mapped(path)

    @contextmanager
    def parsing(self) -> Iterator[None]:
        """Neither parser keeps to its own exception types on a damaged file."""
        try:
            yield
        except Exception as error:
            raise Failure(f"{self.path} is a damaged {self.format} file: {error}") from error

    @property
    @abstractmethod
    def imports(self) -> set[str]:
        """The symbols that it takes from other files."""

    @abstractmethod
    def export(self, name: str) -> int | None:
        """The address of a symbol that it offers to other files."""

    @abstractmethod
    def symbol(self, name: str) -> int | None:
        """The address of a symbol, exported or not, unless it has been stripped."""

    @abstractmethod
    def read(self, address: int, size: int) -> bytes:
        """The bytes at a virtual address."""

    def exports(self, name: str) -> bool:
        return self.export(name) is not None

    def contains(self, text: bytes) -> bool:
        return self.data.find(text, 0) >= 0

    def search(self, pattern: bytes) -> str | None:
        """The last group of the first match. Start the pattern with a literal, which is faster."""
        found = re.search(pattern, self.data, re.DOTALL)
        return found[found.lastindex or 0].decode("latin-1") if found else None
