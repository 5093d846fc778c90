"""What each of our caches holds, and which of it no package uses."""

import os
import re
import shutil
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

from mxstack.conan import STORAGE_CONF, Conan, quietly
from mxstack.helpers import downloads, store
from mxstack.items import Item
from mxstack.project import CACHE, is_ours
from mxstack.release.caches import OWN_CACHE
from mxstack.release.folder import LEDGER

SHA256 = "[0-9a-f]{64}"
# A younger partial download may belong to a running build in another Conan home.
ABANDONED_SECONDS = 3600
# What the tests and the benchmarks keep in CACHE.
OTHERS = "clang-tidy oldest peers-* projects test-home* tools upstream wine"


@dataclass(frozen=True)
class Cache:
    name: str
    folder: Path
    # Only what we made, since a conf may name a folder that has other files too.
    entries: Sequence[Path]
    unused: Sequence[Path] = ()

    def remove(self, entries: Iterable[Path]) -> None:
        for entry in entries:
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            else:
                entry.unlink(missing_ok=True)
            with suppress(OSError):
                for parent in entry.relative_to(self.folder).parents[:-1]:
                    (self.folder / parent).rmdir()


def files_in(entry: Path) -> Iterator[Path]:
    if entry.is_dir() and not entry.is_symlink():
        yield from (Path(parent, name) for parent, _, names in os.walk(entry) for name in names)
    else:
        yield entry


def size(entries: Iterable[Path], *, unshared: bool = False) -> int:
    """The bytes on disk. With `unshared`, only of the files that have no other hard link."""
    sizes = {}
    for file in (file for entry in entries for file in files_in(entry)):
        with suppress(FileNotFoundError):
            found = file.lstat()
            sizes[found.st_ino] = 0 if unshared and found.st_nlink > 1 else found.st_size
    return sum(sizes.values())


def named_by_hash(folder: Path) -> list[Path]:
    present = sorted(folder.glob("*/"))
    return [each for each in present if re.fullmatch(SHA256, each.name) and not each.is_symlink()]


def pinned_hashes(conan: Conan) -> Iterator[str]:
    """Every download that is pinned by one of our recipes that has a binary in this cache."""
    listed = conan.run("list", "*#*:*")["results"]["Local Cache"]
    for reference in filter(is_ours, listed):
        for revision, entry in listed[reference]["revisions"].items():
            if entry["packages"]:
                with quietly():
                    folder = conan.api.cache.export_path(Item(reference, revision).for_conan())
                for data in Path(folder).glob("conandata.yml"):
                    yield from re.findall(SHA256, data.read_text("utf-8"))


def of_store(folder: Path) -> Cache:
    files = [file for wheel in named_by_hash(folder) for file in files_in(wheel)]
    return Cache("store", folder, files, [file for file in files if file.lstat().st_nlink == 1])


def of_downloads(folder: Path, used: set[str]) -> Cache:
    if (folder.parent / LEDGER).is_file():
        return Cache("downloads (a mirror's, left alone)", folder, ())
    partial = [each for each in folder.glob(f"{downloads.PARTIAL}*/") if not each.is_symlink()]
    old = [each for each in partial if time.time() - each.stat().st_mtime > ABANDONED_SECONDS]
    entries = named_by_hash(folder)
    unused = [entry for entry in entries if entry.name not in used]
    return Cache("downloads", folder, [*entries, *old], [*unused, *old])


def caches(conan: Conan, conf: Sequence[str]) -> list[Cache]:
    default = ["default"] * (conan.home / "profiles/default").is_file()
    with quietly():
        profile = conan.api.profiles.get_profile(default, conf=list(conf))
    recipe, apart = SimpleNamespace(conf=profile.conf), conan.home / OWN_CACHE
    used, found = set(pinned_hashes(conan)), []
    if apart.is_dir():
        used.update(pinned_hashes(Conan(conan.home, {STORAGE_CONF: apart.as_posix()})))
    if folder := store.folder(recipe):
        found.append(stored := of_store(folder))
        # Packages in other Conan homes show only as links.
        linked = set(stored.entries) - set(stored.unused)
        used.update(file.relative_to(folder).parts[0] for file in linked)
    others = [each for pattern in OTHERS.split() for each in CACHE.glob(pattern)]
    return [
        of_downloads(downloads.cache_folder(recipe), used),
        *found,
        Cache("private Conan cache", apart, sorted(apart.glob("*"))),
        Cache("toolchain for MSVC", CACHE / "msvc", sorted(CACHE.glob("msvc/*"))),
        Cache("tests and benchmarks", CACHE, others),
    ]
