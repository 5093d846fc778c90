import shutil
import struct
from pathlib import Path
from runpy import run_path

from conan.errors import ConanException
from conan.tools.files import rmdir, save
from conan.tools.scm import Version

required_conan_version = ">=2.2.0"

COMMON = next(up / "common" for up in Path(__file__).parents if (up / "common").is_dir())
with run_path(str(COMMON / "__init__.py"))["helpers"]():
    from common import binaries, conda
    from common.onednn_prebuilt import Prebuilt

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
    """A second libstdc++ would not do: a process keeps the first that it loads, as Python does."""
    edits = [(b"\0%s\0" % a, b"\0%s\0" % b.ljust(len(a), b"\0")) for a, b in zip(NEWER, OLDER)]
    for old, new in (*edits, (version_entry(NEWER[1]), version_entry(OLDER[1]))):
        if code.count(old) != 1:
            raise ConanException(f"libdnnl has {old!r} {code.count(old)} times, not once.")
        code = code.replace(old, new)
    return code


class OneDnnFromCondaForge(Prebuilt):
    description = "oneAPI Deep Neural Network Library for CPUs, as conda-forge builds it"
    maker = "conda-forge"

    def fetch(self, name: str, sha256: str, system: str) -> Path:
        return conda.fetch(self, name, sha256)

    def package(self) -> None:
        package, prefix = Path(self.package_folder), Path(self.build_folder, "prefix")
        rmdir(self, str(prefix))
        conda.unpack(self, self.chosen["files"], prefix)
        shutil.move(str(prefix / "include"), str(package / "include"))
        shutil.move(str(prefix / "share/doc/dnnl"), str(package / "licenses"))
        library = package / "lib" / f"libdnnl.so.{Version(self.version).major}"
        library.parent.mkdir()
        library.write_bytes(for_older_libstdcxx((prefix / "lib" / library.name).read_bytes()))
        library.with_suffix("").symlink_to(library.name)
        notice = NOTICE.format(*(name.decode() for name in (*NEWER, *OLDER)))
        save(self, str(package / "licenses/CHANGES"), notice)
        rmdir(self, str(prefix))
        self._check_libstdcxx(library)
        self.finish_package()

    def _check_libstdcxx(self, library: Path) -> None:
        stated = self.chosen["libstdc++"]["symbols"]
        imports = binaries.symbols(library, undefined=True).split()
        needed = [name.partition("@")[2] for name in imports if "@GLIBCXX_" in name]
        newest = max(needed, key=lambda name: Version(name.partition("_")[2]))
        if newest != stated:
            raise ConanException(f"libdnnl needs {newest}, but conandata.yml says {stated}.")
