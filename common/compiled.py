"""Inspects the libraries that we compile, for any system. Repackaged ones need none of this."""

from __future__ import annotations

import re
from pathlib import Path

from . import binaries, check, mach_o

binaries.OTHER_FORMATS.append(mach_o.FORMAT)


def lacks_parallel_regions(file: Path) -> bool:
    """Whether it calls OpenMP but has no parallel region.

    False for a DLL that imports by ordinal.
    """
    expected = binaries.symbols(file, undefined=True)
    return "omp_get_max_threads" in expected and not binaries.matching(
        binaries.RUNTIME_SYMBOLS, expected
    )


def vcomp(file: Path) -> dict[str, str]:
    """Which of Microsoft's OpenMP runtimes the file needs, if any. `threading` calls both msvc."""
    found = binaries.matching(
        {"release": r"vcomp\d+\.", "debug": r"vcomp\d+d\."}, " ".join(binaries.needed(file))
    )
    return {"vcomp": "+".join(found)} if found else {}


def position_independent(library: Path) -> str:
    """`fPIC`: whether the code is free of the relocations that a shared library cannot hold."""
    if binaries.is_shared(library):
        return "True"
    if binaries.target(library)["os"] != "Linux":
        return check.UNSEEN
    sections = binaries.run("readelf", "--relocs", "--wide", library).split("Relocation section ")
    code = "".join(text for text in sections if text.startswith("'.rela.text"))
    absolute = re.search(r"R_X86_64_(32S?|TPOFF32) |R_AARCH64_TLSLE", code)
    # Most compilers default to -fPIE. Its only trace may be a PC-relative relocation against a
    # symbol that another library could interpose.
    relative = re.findall(r"R_(?:X86_64_PC32|AARCH64_ADR_PREL_PG_HI21) +\w+ (\S+)", code)
    return str(not absolute and replaceable(library).isdisjoint(relative))


def replaceable(archive: Path) -> set[str]:
    """The interposable symbols of an ELF archive: those that no member makes local or hidden."""
    table = binaries.run("readelf", "--syms", "--wide", archive)
    visible = re.findall(r"(?m) (?:GLOBAL|WEAK|UNIQUE) +DEFAULT +\w+ (\S+)$", table)
    private = re.findall(r"(?m) (?:LOCAL +DEFAULT|HIDDEN|PROTECTED|INTERNAL) +\w+ (\S+)$", table)
    # Skip the toolchain's symbols, such as libgcc's __cpu_model: every library gets its own copy.
    return {name for name in visible if not name.startswith(("__", "_GLOBAL_"))} - set(private)
