"""Where a model's two files are: at two paths, in memory, or to be found from one path."""

import errno
import operator
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, TypeVar

from mxnet_core import _binding as binding

File = str | os.PathLike[str]
T = TypeVar("T")
# How many levels of a folder are searched.
DEEPEST = 4
PART = re.compile(r"(?is)(.*?)(?:(?:^|-|(?<=/))symbol\.json|-([0-9]{4,9})\.params)")


class Contents(NamedTuple):
    are_paths: bool
    symbol: bytes
    params: bytes
    # What to call the two in an error, if the core does not know.
    names: dict[str, str] | None = None


class Source:
    """It can be read again, as long as its files have not changed."""

    def __init__(self, read: Callable[[bool], Contents], files: Iterable[File] = ()) -> None:
        """`read` is told whether it is called again, when the working directory may differ."""
        self._read = read
        self.files = [Path(file).absolute() for file in files]
        self._stamps = self._stamps_now()

    def read(self) -> Contents:
        return self._read(False)

    def read_again(self) -> Contents:
        if self._stamps_now() != self._stamps:
            names = " or ".join(map(str, self.files))
            raise ValueError(f"{names} has changed since the model was loaded")
        return self._read(True)

    def _stamps_now(self) -> list[tuple[int, int] | None]:
        stats = (file.stat() if file.exists() else None for file in self.files)
        return [stat and (stat.st_size, stat.st_mtime_ns) for stat in stats]


def in_memory(symbol: bytes, params: bytes) -> Source:
    return Source(lambda _: Contents(False, symbol, params))


def at_paths(symbol: File, params: File | None) -> Source:
    def read(again: bool) -> Contents:
        first, *second = whole if again else files
        return Contents(True, binding.encoded(first), binding.encoded(second[0] if second else ""))

    files = [symbol, params] if params else [symbol]
    whole = [Path(file).absolute() for file in files]
    return Source(read, files)


class Listing:
    """The models among some file names, each of which has a symbol and any number of epochs."""

    def __init__(self, name: str | None, epoch: int | None) -> None:
        self.name, self.epoch = name, epoch
        self.symbols: dict[str, str] = {}
        self.epochs: dict[str, dict[int, str]] = {}

    def add(self, file: str) -> bool:
        """Returns whether the file may be one of those that are chosen."""
        found = PART.fullmatch(file.replace("\\", "/").removeprefix("./"))
        # macOS adds a file named ._NAME to an archive for each file.
        if not found or found[1].rpartition("/")[2].startswith("._"):
            return False
        model = found[1]
        if found[2] is None:
            self.symbols[model] = file
            return self.is_named(model)
        epochs = self.epochs.setdefault(model, {})
        epochs[int(found[2])] = file
        is_only = len(epochs) == 1 if self.epoch is None else int(found[2]) == self.epoch
        return self.is_named(model) and is_only

    def is_named(self, model: str) -> bool:
        return self.name in (None, model, model.rpartition("/")[2])

    def chosen(self, needs_params: bool) -> tuple[str, str | None]:
        models = sorted(filter(self.is_named, self.symbols))
        known = ", ".join(sorted(self.symbols))
        if not self.symbols:
            raise ValueError("it has no file named NAME-symbol.json")
        if not models:
            raise ValueError(f"it has no model named {self.name}, only {known}")
        if len(models) > 1:
            raise ValueError(f"it has several models. Choose a name of: {', '.join(models)}")
        symbol, epochs = self.symbols[models[0]], self.epochs.get(models[0], {})
        listed = ", ".join(map(str, sorted(epochs)))
        if not epochs and not needs_params:
            return symbol, None
        if not epochs:
            raise ValueError(f"it has {symbol}, but no file such as {models[0]}-0000.params")
        if self.epoch is None and len(epochs) > 1:
            raise ValueError(f"it has several epochs. Choose an epoch of: {listed}")
        if self.epoch is not None and self.epoch not in epochs:
            raise ValueError(f"it has no epoch {self.epoch}, only {listed}")
        return symbol, epochs[min(epochs) if self.epoch is None else self.epoch]


def in_archive(path: Path, name: str | None, epoch: int | None, needs_params: bool) -> Source:
    # Few programs need this, and it takes longer to import than the rest of the package.
    from mxnet_core._archives import read_members

    def read(_: bool) -> Contents:
        listing = Listing(name, epoch)
        try:
            contents = read_members(whole, listing.add)
            symbol, params = listing.chosen(needs_params)
            if params and not contents[params]:
                raise ValueError(f"{params}: the file is empty")
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
        names = {"the symbol": f"{path}: {symbol}", "the parameters": f"{path}: {params}"}
        return Contents(False, contents[symbol], contents[params] if params else b"", names)

    whole = path.absolute()
    return Source(read, [path])


def agreed(path: Path, what: str, asked: T | None, found: T) -> T:
    if asked not in (None, found):
        raise ValueError(f"{path} has the {what} {found}, not {asked}")
    return found


def found_at(given: File, name: str | None, epoch: int | None, needs_params: bool = True) -> Source:
    """`given` is a folder, an archive, a prefix, or either of the two files."""
    path = folder = Path(given)
    part = PART.fullmatch(path.name)
    is_prefix = Path(f"{os.fspath(given)}-symbol.json").is_file()
    epoch = None if epoch is None else operator.index(epoch)
    if is_prefix:
        folder, name = path.parent, agreed(path, "name", name, path.name)
    elif part and path.is_file():
        folder, name = path.parent, agreed(path, "name", name, part[1])
        epoch = agreed(path, "epoch", epoch, int(part[2])) if part[2] else epoch
    elif path.is_file() and path.suffix.lower() in (".params", ".json"):
        raise ValueError(f"{path} is not named like net-symbol.json or net-0000.params")
    elif path.is_file():
        return in_archive(path, name, epoch, needs_params)
    elif not path.is_dir():
        raise FileNotFoundError(errno.ENOENT, "No such file, folder or prefix", os.fspath(given))
    listing, level = Listing(name, epoch), [folder]
    for _ in range(DEEPEST if folder == path else 1):
        files = [file for parent in level for file in parent.iterdir()]
        for file in files:
            listing.add(file.relative_to(folder).as_posix())
        if listing.symbols:
            break
        level = [file for file in files if os.access(file, os.R_OK | os.X_OK) and file.is_dir()]
    try:
        symbol, params = listing.chosen(needs_params)
    except ValueError as error:
        raise ValueError(f"{folder}: {error}") from None
    return at_paths(folder / symbol, folder / params if params else None)
