"""Downloads through the machine's package managers, into a cache that all Conan homes share.

A file is stored as `<cache>/<sha256>/<file name>`.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from conan import ConanFile
from conan.errors import ConanException
from conan.tools.files import chdir, download

CACHE_CONF = "user.mxstack:download_cache"
PARTIAL = "partial-"


class Pin(NamedTuple):
    what: str
    sha256: str
    # A file name that is the same on every machine, for Conan's backup of sources.
    name: str


def caches() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "mxstack")


def cache_folder(recipe: ConanFile) -> Path:
    return Path(recipe.conf.get(CACHE_CONF, default=caches() / "downloads")).expanduser()


def blocks(file: Path) -> Iterator[bytes]:
    with file.open("rb") as stream:
        yield from iter(lambda: stream.read(1 << 20), b"")


def sha256_of(file: Path) -> str:
    digest = hashlib.sha256()
    for block in blocks(file):
        digest.update(block)
    return digest.hexdigest()


def by_hash(files: Iterable[Path]) -> dict[str, Path]:
    regular = [file for file in files if file.is_file()]
    with ThreadPoolExecutor() as threads:
        return dict(zip(threads.map(sha256_of, regular), regular))


def cached(recipe: ConanFile, *hashes: str) -> dict[str, Path]:
    """The cached files with these hashes. They are hashed on every hit, to catch corruption."""
    present = [file for each in hashes for file in (cache_folder(recipe) / each).glob("*")]
    hits = {each: file for each, file in by_hash(present).items() if file.parent.name == each}
    for file in present:
        if file.parent.name not in hits:
            recipe.output.warning(f"Ignoring {file}: it does not match its pinned sha256")
    return hits


@contextmanager
def scratch(recipe: ConanFile) -> Iterator[Path]:
    """An empty folder, from which a file can be renamed into the cache."""
    cache = cache_folder(recipe)
    try:
        cache.mkdir(parents=True, exist_ok=True)
        folder = TemporaryDirectory(dir=cache, prefix=PARTIAL)
    except OSError as error:
        raise ConanException(
            f"Cannot write to the download cache {cache}: {error.strerror}. Name a writable folder "
            f"with -c {CACHE_CONF}=FOLDER, or set XDG_CACHE_HOME."
        ) from None
    with folder as name:
        yield Path(name).absolute()


def ask_backup(recipe: ConanFile, pin: Pin, folder: Path) -> Path | None:
    """Get a file from Conan's backup of sources. If that lacks it, add it from `folder`.

    Conan offers the backup only through `download`, which needs the same URL on every machine, so
    this one is relative. A recipe cannot ask whether there is a backup. But without one, Conan
    refuses a folder as the target before it copies anything.
    """
    target = folder / pin.sha256
    target.mkdir()
    with chdir(recipe, str(folder)), suppress(OSError):
        try:
            download(recipe, f"file:{pin.name}", str(target), sha256=pin.sha256)
        except ConanException as error:
            recipe.output.warning(f"Conan's backup of sources did not serve {pin.what}: {error}")
    return next(target.iterdir(), None)


def from_backup(recipe: ConanFile, pins: Sequence[Pin], folder: Path) -> None:
    for pin in pins:
        found = ask_backup(recipe, pin, folder)
        if found:
            found.rename(folder / pin.name)


def back_up(recipe: ConanFile, pin: Pin, file: Path) -> None:
    # A read-only cache, such as a mirror's, is a backup itself.
    with suppress(OSError, ConanException), scratch(recipe) as folder:
        os.link(file, folder / pin.name)
        ask_backup(recipe, pin, folder)


def fetch_all(
    recipe: ConanFile, pins: Sequence[Pin], *ways: Callable[[list[Pin], Path], object]
) -> list[Path]:
    """The pinned files. Each of `ways` in turn downloads those still missing into a folder."""
    files = cached(recipe, *(pin.sha256 for pin in pins))
    missing = [pin for pin in pins if pin.sha256 not in files]
    if missing:
        recipe.output.info(f"Downloading {', '.join(pin.what for pin in missing)}")
    for way in (lambda lacked, folder: from_backup(recipe, lacked, folder), *ways):
        if not missing:
            break
        # Verify, then rename into the cache, so that an interrupted run leaves no partial file.
        with scratch(recipe) as folder:
            way(missing, folder)
            found = by_hash(folder.iterdir())
            for sha256 in found.keys() & {pin.sha256 for pin in missing}:
                entry = folder.parent / sha256
                entry.mkdir(exist_ok=True)
                files[sha256] = found[sha256].replace(entry / found[sha256].name)
        missing = [pin for pin in missing if pin.sha256 not in files]
    if missing:
        got = ", ".join(f"{f.name} with {each}" for each, f in found.items() if each not in files)
        raise ConanException(
            f"The download of {missing[0].what} has the wrong sha256: expected "
            f"{missing[0].sha256}, got {got or 'no file'}. It was discarded. Check the package "
            "index or its proxy."
        )
    for pin in pins:
        back_up(recipe, pin, files[pin.sha256])
    return [files[pin.sha256] for pin in pins]


def client(program: str, *arguments: str, cwd: Path | None = None, feed: str = "") -> str:
    """Run a package client as the machine has it configured, and return what it prints."""
    path = shutil.which(program)
    if not path:
        raise ConanException(f"The download needs `{program}` on the PATH.")
    done = subprocess.run(
        [path, *arguments],
        cwd=cwd,
        input=feed,
        capture_output=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        reason = "\n".join(done.stderr.strip().splitlines()[-3:])
        raise ConanException(f"The download through {program} failed:\n{reason}")
    return done.stdout
