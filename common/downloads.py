"""Downloads through the machine's package managers, into a cache that all Conan homes share.

A file is stored as `<cache>/<sha256>/<file name>`.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from conan import ConanFile
from conan.errors import ConanException


def cache_folder(recipe: ConanFile) -> Path:
    caches = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    default = Path(caches, "mxstack", "downloads")
    return Path(recipe.conf.get("user.mxstack:download_cache", default=default)).expanduser()


def sha256_of(file: Path) -> str:
    digest = hashlib.sha256()
    with file.open("rb") as stream:
        for block in iter(lambda: stream.read(1 << 20), b""):
            digest.update(block)
    return digest.hexdigest()


def cached(recipe: ConanFile, sha256: str) -> Path | None:
    """The cached file with this hash. It is hashed again on every hit, to catch corruption."""
    for file in (cache_folder(recipe) / sha256).glob("*"):
        if sha256_of(file) == sha256:
            return file
        recipe.output.warning(f"Ignoring {file}: it does not match its pinned sha256")
    return None


def fetch(recipe: ConanFile, what: str, sha256: str, get: Callable[[Path], object]) -> Path:
    """The file with this hash; on a miss, `get` downloads it into an empty folder."""
    hit = cached(recipe, sha256)
    if hit:
        return hit
    entry = cache_folder(recipe) / sha256
    recipe.output.info(f"Downloading {what}")
    entry.parent.mkdir(parents=True, exist_ok=True)
    # Verify, then rename into the cache, so that an interrupted run leaves no partial file there.
    with TemporaryDirectory(dir=entry.parent, prefix="partial-") as folder:
        get(Path(folder))
        found = {sha256_of(file): file for file in Path(folder).iterdir() if file.is_file()}
        if sha256 not in found:
            got = ", ".join(f"{file.name} with {digest}" for digest, file in found.items())
            raise ConanException(
                f"The download of {what} has the wrong sha256: expected {sha256}, got "
                f"{got or 'no file'}. It was discarded. Check the package index or its proxy."
            )
        entry.mkdir(exist_ok=True)
        file = entry / found[sha256].name
        found[sha256].replace(file)
        return file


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
