"""The files that a process would have, in the order in which its symbols are looked up."""

import os
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from mxstack.errors import Failure
from mxstack.inspection import elf, pe
from mxstack.inspection.binary import Binary
from mxstack.inspection.search import LinuxSearch, WindowsSearch


@dataclass(frozen=True)
class Problem:
    kind: str
    file: str
    message: str
    cure: str


@dataclass(frozen=True)
class Library:
    """`path` is None for a library that is not on this machine."""

    name: str
    needed_by: str
    path: str | None
    from_system: bool = False


def opened(path: Path) -> Binary | None:
    """None unless it is a linked ELF or PE file."""
    with path.open("rb") as file:
        start = file.read(len(elf.MAGIC))
    if start == elf.MAGIC:
        binary = elf.Elf(path)
        return binary if binary.is_linked else None
    return pe.Pe(path) if start.startswith(pe.MAGIC) else None


class Process:
    def __init__(self, path: Path, environment: Mapping[str, str]) -> None:
        root = opened(path.absolute())
        if root is None:
            raise Failure(f"{path} is not a program or a shared library, in ELF or PE format.")
        if root.is_program:
            # The kernel follows links to a program, so $ORIGIN is the folder of the real file.
            root.path = root.path.resolve()
        self.root, self.environment = root, environment
        self.is_windows = isinstance(root, pe.Pe)
        self.search = (WindowsSearch if self.is_windows else LinuxSearch)(root, environment)
        self.files = [root]
        self.libraries: list[Library] = []
        self.problems: list[Problem] = []
        self._by_name: dict[str, Binary | None] = {root.soname: root}
        self._loaders: dict[Binary, list[Binary]] = {root: [root]}
        self._pending = deque((name, root) for name in (*self.search.preloaded, *root.needed))
        self._load_pending()

    def loader_of(self, file: Binary) -> Binary:
        """The file that first needed this one."""
        return self._loaders[file][:2][-1]

    def find(self, name: str, needer: Binary, first: Iterable[Path] = ()) -> Binary | None:
        """The library that `needer` would get, after a look into the folders `first`."""
        usual = self.search.candidates(name, self._loaders[needer])
        for path in filter(os.path.isfile, chain((folder / name for folder in first), usual)):
            same = (file for file in self.files if file.path.samefile(path))
            found = next(same, None) or opened(Path(os.path.abspath(path)))  # noqa: PTH100
            if found is None:
                # The loader stops here too. A linker script is the usual case.
                message = f"{needer.path.name} would load {path}, which is not a shared library."
                cure = "Replace it with the library itself, or take its folder off the search path."
                self.problems.append(Problem("missing library", str(path), message, cure))
            elif (found.format, found.arch) == (self.root.format, self.root.arch):
                return found
        return None

    def load(self, name: str, needer: Binary, first: Iterable[Path] = ()) -> Binary | None:
        """Load a library with all that it needs, as dlopen does."""
        loaded = self._load(name, needer, first)
        self._load_pending()
        return loaded

    def _load_pending(self) -> None:
        while self._pending:
            self._load(*self._pending.popleft())

    def _load(self, name: str, needer: Binary, first: Iterable[Path] = ()) -> Binary | None:
        key = name.lower() if self.is_windows else name
        if key in self._by_name:
            return self._by_name[key]
        # Windows's own DLLs lead to hundreds of others, which are of no interest.
        is_skipped = self.is_windows and self.search.is_the_systems(name)
        found = self._by_name[key] = None if is_skipped else self.find(name, needer, first)
        if found in self.files:
            return found
        from_system = found is None and self.search.is_the_systems(name)
        path = str(found.path) if found else None
        self.libraries.append(Library(name, str(needer.path), path, from_system))
        if found:
            self.files.append(found)
            self._by_name.setdefault(found.soname, found)
            self._loaders[found] = [found, *self._loaders[needer]]
            self._pending.extend((each, found) for each in found.needed)
        elif not from_system:
            message = f"{name} will not be found. {needer.path.name} needs it."
            cure = self.search.how_to_find
            self.problems.append(Problem("missing library", str(needer.path), message, cure))
        return found
