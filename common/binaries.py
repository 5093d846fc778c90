"""Inspects libraries and object files with objdump, nm, readelf or dumpbin."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from functools import lru_cache
from pathlib import Path

from conan.errors import ConanException

from . import check

SYSTEMS = {"Linux": r"format elf", "Windows": r"format (pe|coff)|machine \(", "Macos": "MH_MAGIC"}
ARCHITECTURES = {"x86_64": r"x86[-_]64|\(x64\)", "armv8": r"aarch64|arm64"}
RUNTIME_LIBRARIES = {
    "gnu": r"libgomp[.-]",
    "intel": r"libiomp5",
    "llvm": r"libomp[.\d]",
    "msvc": r"vcomp\d",
    "tbb": r"tbb(12)?\.",
}
# Intel's OpenMP also implements the other compilers' entry points, so an unlinked object could use
# either runtime.
RUNTIME_SYMBOLS = {
    "gnu|intel": r"\bGOMP_parallel",
    "intel|llvm": r"__kmpc_fork_call",
    "intel|msvc": r"_vcomp_fork",
    "tbb": r"_ZN3tbb|@tbb@@",
}


def is_mach_o(file: Path) -> bool:
    """Whether it is a Mach-O file, or an Apple archive, which starts with a __.SYMDEF member."""
    with file.open("rb") as stream:
        start = stream.read(80)
    return start.startswith(b"\xcf\xfa\xed\xfe") or b"__.SYMDEF" in start


def run(program: str, *arguments: object) -> str:
    """Run a program on the file that is its last argument."""
    file = Path(str(arguments[-1]))
    names = [program, f"llvm-{program}", f"llvm-{program}-19"]
    # GNU's programs do not read Apple's files.
    foreign = sys.platform != "darwin" and file.is_file() and is_mach_o(file)
    path = next(filter(None, map(shutil.which, names[foreign:])), None)
    if not path:
        package = "llvm" if foreign else "binutils"
        raise ConanException(f"Checking a package needs `{names[foreign]}`: install {package}.")
    done = subprocess.run(
        [path, *map(str, arguments)],
        env={**os.environ, "LC_ALL": "C"},
        capture_output=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        raise ConanException(f"{program} cannot read {arguments[-1]}: {done.stderr[-300:]}")
    # Remove the echoed path, since a folder's name could match one of our patterns.
    return done.stdout.replace(str(arguments[-1]), "")


@lru_cache
def dumpbin() -> str | None:
    """The path of Visual Studio's dumpbin, on a Windows machine that has no binutils."""
    if sys.platform != "win32" or shutil.which("objdump"):
        return None
    vswhere = Path(os.environ["PROGRAMFILES(X86)"], "Microsoft Visual Studio/Installer/vswhere.exe")
    found = shutil.which("dumpbin") or run(
        str(vswhere), "-find", "**/Hostx64/x64/dumpbin.exe", "-products", "*", "-latest"
    )
    return found.splitlines()[0] if found else None


def matching(patterns: dict[str, str], text: str) -> list[str]:
    return [name for name, pattern in patterns.items() if re.search(pattern, text, re.IGNORECASE)]


def is_shared(file: Path) -> bool:
    return bool({".so", ".dll", ".dylib"} & set(file.suffixes)) and file.suffix != ".a"


def target(file: Path) -> dict[str, str]:
    """The `os` and `arch` settings that the file was built for."""
    tool = dumpbin()
    if tool:
        text = run(tool, "/HEADERS", file)
    else:
        # LLVM's objdump, which is also Apple's, refuses -f for a Mach-O file.
        text = run(
            "objdump", *(["--macho", "--private-header"] if is_mach_o(file) else ["-f"]), file
        )
    text = "\n".join(re.findall(r"file format .*|machine \(.*|MH_MAGIC_64 +\w+", text))
    if "elf64-little" in text:
        # An objdump for another processor leaves the machine unnamed.
        text += "\n".join(re.findall(r"Machine:.*", run("readelf", "-h", file)))
    return {
        "os": "+".join(matching(SYSTEMS, text)) or "unknown",
        "arch": "+".join(matching(ARCHITECTURES, text)) or "unknown",
    }


def needed(file: Path) -> list[str]:
    """The shared libraries that the file depends on directly."""
    if not is_shared(file):
        return []
    tool = dumpbin()
    if tool:
        return re.findall(r"(?im)^ +(\S+\.dll)$", run(tool, "/DEPENDENTS", file))
    names = re.findall(r"(?m)^\s*(?:NEEDED|DLL Name:|name) +(\S+)", run("objdump", "-p", file))
    if file.suffix == ".dll" and file.name.startswith("mkl_"):
        # MKL's layers load their runtime by a delay import, which objdump does not list.
        code = file.read_bytes()
        names += [name for name in ("libiomp5md.dll", "tbb12.dll") if name.encode() in code]
    return names


def symbols(file: Path, *, undefined: bool = False) -> str:
    """The file's symbols, or only its undefined ones, one per line."""
    tool = dumpbin()
    if tool:
        lines = run(tool, "/IMPORTS" if is_shared(file) else "/SYMBOLS", file).splitlines()
        keep_all = is_shared(file) or not undefined
        return "\n".join(line for line in lines if keep_all or " UNDEF " in line)
    if file.suffix == ".dll":
        return run("objdump", "-p", file).partition("There is an export table")[0]
    return run("nm", *(["-u"] * undefined), *(["-D"] * (".so" in file.suffixes)), file)


def threading(file: Path) -> str:
    """The file's threading runtime. `a|b` means that either would work; `a+b` that it uses both."""
    found = matching(RUNTIME_LIBRARIES, " ".join(needed(file)))
    if not found:
        expected = symbols(file, undefined=True)
        if check.STAND_IN_ABI in expected:
            # The stand-in for MSVC forwards Clang's OpenMP calls to Microsoft's runtime.
            expected = expected.replace("__kmpc_fork_call", "_vcomp_fork")
        found = matching(RUNTIME_SYMBOLS, expected)
    return "+".join(found) or "sequential"


def lacks_parallel_regions(file: Path) -> bool:
    """Whether it calls OpenMP but has no parallel region.

    False for a DLL that imports by ordinal.
    """
    expected = symbols(file, undefined=True)
    return "omp_get_max_threads" in expected and not matching(RUNTIME_SYMBOLS, expected)


def vcomp(file: Path) -> dict[str, str]:
    """Which of Microsoft's OpenMP runtimes the file needs, if any. `threading` calls both msvc."""
    found = matching({"release": r"vcomp\d+\.", "debug": r"vcomp\d+d\."}, " ".join(needed(file)))
    return {"vcomp": "+".join(found)} if found else {}


def position_independent(library: Path) -> str:
    """`fPIC`: whether the code is free of the relocations that a shared library cannot hold."""
    if is_shared(library):
        return "True"
    if target(library)["os"] != "Linux":
        return check.UNSEEN
    sections = run("readelf", "--relocs", "--wide", library).split("Relocation section ")
    code = "".join(text for text in sections if text.startswith("'.rela.text"))
    absolute = re.search(r"R_X86_64_(32S?|TPOFF32) |R_AARCH64_TLSLE", code)
    # Most compilers default to -fPIE. Its only trace may be a PC-relative relocation against a
    # symbol that another library could interpose.
    relative = re.findall(r"R_(?:X86_64_PC32|AARCH64_ADR_PREL_PG_HI21) +\w+ (\S+)", code)
    return str(not absolute and replaceable(library).isdisjoint(relative))


def replaceable(archive: Path) -> set[str]:
    """The interposable symbols of an ELF archive: those that no member makes local or hidden."""
    table = run("readelf", "--syms", "--wide", archive)
    visible = re.findall(r"(?m) (?:GLOBAL|WEAK|UNIQUE) +DEFAULT +\w+ (\S+)$", table)
    private = re.findall(r"(?m) (?:LOCAL +DEFAULT|HIDDEN|PROTECTED|INTERNAL) +\w+ (\S+)$", table)
    # Skip the toolchain's symbols, such as libgcc's __cpu_model: every library gets its own copy.
    return {name for name in visible if not name.startswith(("__", "_GLOBAL_"))} - set(private)
