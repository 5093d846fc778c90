"""Inspects libraries and object files with objdump, nm, readelf or dumpbin."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from conan.errors import ConanException

from . import check

SYSTEMS = {"Linux": r"format elf", "Windows": r"format (pe|coff)|machine \("}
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


class Format(NamedTuple):
    """A file format besides ELF and PE."""

    matches: Callable[[Path], bool]
    needs_llvm: bool
    target: Callable[[Path], dict[str, str]]


# A recipe that may meet another format imports its module, which adds it here.
OTHER_FORMATS: list[Format] = []


def other_format(file: Path) -> Format | None:
    return next((each for each in OTHER_FORMATS if file.is_file() and each.matches(file)), None)


def run(program: str, *arguments: object) -> str:
    """Run a program on the file that is its last argument."""
    names = [program, f"llvm-{program}", f"llvm-{program}-19"]
    other = other_format(Path(str(arguments[-1])))
    foreign = bool(other and other.needs_llvm)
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
    other, tool = other_format(file), dumpbin()
    if other:
        return other.target(file)
    text = run(tool, "/HEADERS", file) if tool else run("objdump", "-f", file)
    text = "\n".join(re.findall(r"file format .*|machine \(.*", text))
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
