"""Verifies an item's files against its manifest, without extracting them or running a recipe."""

import hashlib
import io
import lzma
import re
import tarfile
import zlib
from collections.abc import Iterator
from typing import Any

from mxstack import items
from mxstack.errors import Failure
from mxstack.release import inputs
from mxstack.release.stages.pack import Packed

MAX_UNPACKED_BYTES = 16 * inputs.GIB
MAX_MEMBERS = 100_000
MAX_HEADER_BYTES = 16 * inputs.KIB
# Each archive, and the prefix that its members have in the manifest.
ARCHIVES = {"conan_package": "", "conan_export": "", "conan_sources": "export_source/"}
ARCHIVE = re.compile(rf"({'|'.join(ARCHIVES)})\.t(gz|xz|zst)")


class TooLarge(Exception):
    pass


class Member(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        """Limit a header's size before tarfile reads it, with any long name, into memory."""
        if self.type == tarfile.GNUTYPE_SPARSE or (
            not self.isreg() and not 0 <= self.size <= MAX_HEADER_BYTES
        ):
            raise TooLarge(f"a header over the limit of {inputs.amount(MAX_HEADER_BYTES)}")
        return super()._proc_member(archive)  # type: ignore[misc]


def md5(stream: Any) -> str:
    digest = hashlib.md5(usedforsecurity=False)
    while chunk := stream.read(inputs.MIB):
        digest.update(chunk)
    return digest.hexdigest()


def members(archive: tarfile.TarFile) -> Iterator[tuple[tarfile.TarInfo, str]]:
    """Each member that is not a folder, with its hash as a Conan manifest computes it."""
    hashes: dict[str, str] = {}
    size = 0
    for number, member in enumerate(archive, 1):
        size += abs(member.size)
        if size > MAX_UNPACKED_BYTES or number > MAX_MEMBERS:
            limit = f"{inputs.amount(MAX_UNPACKED_BYTES)} in {MAX_MEMBERS} files"
            raise TooLarge(f"an archive that unpacks to more than the limit of {limit}")
        if not items.is_inside(member.name) or member.isdev():
            raise ValueError(f"it holds {member.name[:200]!r}")
        if member.isdir():
            continue
        if member.islnk():
            hashes[member.name] = hashes.get(member.linkname, "")
        elif member.issym():
            hashes[member.name] = md5(io.BytesIO(member.linkname.encode()))
        else:
            hashes[member.name] = md5(archive.extractfile(member))
        yield member, hashes[member.name]


def differences(packed: Packed) -> list[str]:
    lines = inputs.read(packed.files[items.MANIFEST]).decode().split("\n")[1:]
    listed = dict(line.rsplit(": ", 1) for line in lines if line)
    found = {}
    for name, file in packed.files.items():
        if name in ("conanfile.py", "conaninfo.txt"):
            with file.open("rb") as stream:
                found[name] = md5(stream)
        elif kind := ARCHIVE.fullmatch(name):
            with tarfile.open(file, tarinfo=Member) as archive:
                for member, digest in members(archive):
                    path = ARCHIVES[kind[1]] + member.name
                    # A manifest leaves out links to folders, and files named as archives.
                    if path in listed or not (member.issym() or ARCHIVE.fullmatch(path)):
                        found[path] = digest
    return sorted({name for name, _ in listed.items() ^ found.items()})


def require_sound(packed: Packed, origin: str) -> None:
    download = f"the download of {packed.item.label} from {origin}"
    broken = (tarfile.TarError, zlib.error, lzma.LZMAError, OSError, EOFError, RecursionError)
    try:
        if names := differences(packed):
            raise ValueError(f"{names[0][:200]!r} does not match its manifest")
    except TooLarge as error:
        raise Failure(f"{download} has {error}.") from error
    except (ValueError, KeyError, *broken) as error:
        raise Failure(f"{download} is corrupt: {' '.join(str(error).split())}.") from error
