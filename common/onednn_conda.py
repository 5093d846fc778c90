"""Repackages conda-forge's build of oneDNN."""

import shutil
import struct
from pathlib import Path
from typing import Any

from conan import ConanFile
from conan.errors import ConanException
from conan.tools.files import rmdir, save
from conan.tools.scm import Version

from . import binaries, conda

# GCC 14 ends a program through this function when an exception leaves a noexcept function. Older
# GCCs call std::terminate, which differs only in that its message does not name the exception.
NEWER = (b"__cxa_call_terminate", b"CXXABI_1.3.15")
OLDER = (b"_ZSt9terminatev", b"GLIBCXX_3.4")
NOTICE = (
    "mxstack changed one import of conda-forge's libdnnl, so that it loads on the libstdc++ of "
    "older GCCs: {0}@{1} is now {2}@{3}.\n"
)


def version_entry(name: bytes) -> bytes:
    """How an ELF file's entry for a needed symbol version starts: the name's hash, and no flags."""
    value = 0
    for letter in name:
        value = (value << 4) + letter
        value = (value ^ (value >> 24) & 0xF0) & 0x0FFFFFFF
    return struct.pack("<IH", value, 0)


def for_older_libstdcxx(code: bytes) -> bytes:
    """Patch one import so that the library loads with an older libstdc++.

    Bundling a newer one would not work: a process, such as Python, keeps the first libstdc++ that
    it loads.
    """
    edits = [(b"\0%s\0" % a, b"\0%s\0" % b.ljust(len(a), b"\0")) for a, b in zip(NEWER, OLDER)]
    for old, new in (*edits, (version_entry(NEWER[1]), version_entry(OLDER[1]))):
        if code.count(old) != 1:
            raise ConanException(f"libdnnl has {old!r} {code.count(old)} times, not once.")
        code = code.replace(old, new)
    return code


def check_libstdcxx(library: Path, stated: str) -> None:
    imports = binaries.symbols(library, undefined=True).split()
    needed = [name.partition("@")[2] for name in imports if "@GLIBCXX_" in name]
    newest = max(needed, key=lambda name: Version(name.partition("_")[2]))
    if newest != stated:
        raise ConanException(f"libdnnl needs {newest}, but conandata.yml says {stated}.")


def package(recipe: ConanFile, build: Any) -> None:
    folder, prefix = Path(recipe.package_folder), Path(recipe.build_folder, "prefix")
    rmdir(recipe, str(prefix))
    conda.unpack(recipe, build["files"], prefix)
    shutil.move(str(prefix / "include"), str(folder / "include"))
    shutil.move(str(prefix / "share/doc/dnnl"), str(folder / "licenses"))
    library = folder / "lib" / f"libdnnl.so.{Version(recipe.version).major}"
    library.parent.mkdir()
    library.write_bytes(for_older_libstdcxx((prefix / "lib" / library.name).read_bytes()))
    library.with_suffix("").symlink_to(library.name)
    notice = NOTICE.format(*(name.decode() for name in (*NEWER, *OLDER)))
    save(recipe, str(folder / "licenses/CHANGES"), notice)
    rmdir(recipe, str(prefix))
    check_libstdcxx(library, build["libstdc++"]["symbols"])
