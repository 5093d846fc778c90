"""The store: each large file of a wheel is unpacked once, and packages have hard links to it.

A file is stored as `<store>/<the wheel's sha256>/<its path in the wheel>`. Linked files are
read-only. Root can still write to one, and so change every package that has it. Each therefore has
a date in the 1990s, which any write replaces, and `require_unchanged` looks at the dates.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import stat
import zlib
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile, ZipInfo

from conan import ConanFile
from conan.errors import ConanException

from . import downloads

CONF = "user.mxstack:store"
# Smaller files, which are most of the headers, are private to each package and writable.
LARGE = 1 << 20
# From 1990 to 1998.
DATES = range(631152000, 631152000 + (1 << 28))
WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def folder(recipe: ConanFile) -> Path | None:
    named = recipe.conf.get(CONF, default=downloads.caches() / "store")
    # Windows cannot delete a link to a DLL that is loaded, or a read-only file.
    return Path(named).expanduser() if named and os.name != "nt" else None


def set_date(file: Path, checksum: int) -> None:
    """Versions of a file need different dates, or `cmake --install` takes one for the other."""
    date = DATES[checksum % len(DATES)]
    os.utime(file, (date, date))


def crc32_of(file: Path) -> int:
    crc = 0
    for block in downloads.blocks(file):
        crc = zlib.crc32(block, crc)
    return crc


def link(recipe: ConanFile, entry: Path, member: ZipInfo, file: Path) -> bool:
    """Link a stored file into a package, unless it is missing, damaged or on another disk."""
    try:
        os.link(entry, file)
    except OSError:
        return False
    # Check the new link, since another process may replace the entry at any time.
    found = file.stat()
    sealed = int(found.st_mtime) in DATES and not found.st_mode & WRITABLE
    if sealed and (found.st_size, crc32_of(file)) == (member.file_size, member.CRC):
        return True
    recipe.output.warning(f"Replacing {entry}: it has changed since it was unpacked")
    file.unlink()
    with suppress(OSError):
        entry.unlink()
    return False


def add(file: Path, entry: Path) -> bool:
    """Make a finished file the store's entry. That is one atomic link, so a kill leaves no part."""
    mode = file.stat().st_mode
    file.chmod(mode & ~WRITABLE)
    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        os.link(file, entry)
    except OSError:
        file.chmod(mode)
        return False
    return True


def extract(wheel: ZipFile, member: ZipInfo, file: Path) -> None:
    with wheel.open(member) as source, file.open("xb") as target:
        shutil.copyfileobj(source, target, LARGE)


def unpack(recipe: ConanFile, download: Path, member: ZipInfo, file: Path) -> None:
    """Create a large file of a wheel that is in the download cache. Threads may do so at once."""
    store = folder(recipe)
    entry = store and store / download.parent.name / member.filename
    if entry and link(recipe, entry, member, file):
        return
    with ZipFile(download) as wheel:
        extract(wheel, member, file)
    set_date(file, member.CRC)
    # If another process was first, take its file. If links are impossible, keep our own copy.
    theirs = file.with_name(f"{file.name}.link")
    if entry and not add(file, entry) and link(recipe, entry, member, theirs):
        theirs.replace(file)


def md5_of(file: Path) -> str:
    digest = hashlib.new("md5", usedforsecurity=False)
    for block in downloads.blocks(file):
        digest.update(block)
    return digest.hexdigest()


def require_unchanged(recipe: ConanFile) -> None:
    """Fail if a file that may be shared with other packages differs from Conan's manifest."""
    package = Path(recipe.package_folder)
    manifests = package.glob("conanmanifest.txt")
    for line in (line for each in manifests for line in each.read_text("utf-8").splitlines()[1:]):
        name, _, md5 = line.rpartition(": ")
        file = package / name
        if file.is_symlink() or not file.exists():
            continue
        found = file.stat()
        if found.st_size < LARGE and found.st_nlink == 1:
            continue
        if int(found.st_mtime) not in DATES and md5_of(file) != md5:
            raise ConanException(
                f"{file} has changed since it was packaged, perhaps through another package that "
                f"shares it. Run `conan remove {recipe.ref}:{recipe.pref.package_id} -c`, and "
                "install it again."
            )
        # The file was only copied, as by a download. Spare the next check, and let it be replaced.
        with suppress(OSError):
            if int(found.st_mtime) not in DATES and found.st_size >= LARGE:
                set_date(file, int(md5, 16))
            if found.st_nlink == 1 and not found.st_mode & stat.S_IWUSR:
                file.chmod(found.st_mode | stat.S_IWUSR)
