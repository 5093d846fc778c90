"""What the libraries of a deployed folder need from the system that runs them."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from conan.tools.scm import Version

from mxstack.graph import Package
from mxstack.helpers import binaries
from mxstack.inspection.binary import Binary
from mxstack.release.folder import Content

# Sonames of the system libraries that a package makes its consumers link. Its own libraries have no
# DT_NEEDED entry for them.
SONAMES = {"gomp": "libgomp.so.1", "m": "libm.so.6", "stdc++": "libstdc++.so.6"}
# The prefixes of versioned symbols, and how to describe each to the user.
VERSIONED = {"GLIBC": "glibc", "GLIBCXX": "libstdc++ with GLIBCXX"}
# From the manylinux tag of Intel's wheels, since their libraries use few versioned symbols.
INTELS_GLIBC = "2.28"
ELF = b"\x7fELF"


def starts_with(file: Path, *prefixes: bytes) -> bool:
    with file.open("rb") as stream:
        return stream.read(8).startswith(prefixes)


def is_shared_library(name: str, content: Content) -> bool:
    """Whether it is a real shared library, and not a linker script such as libmkl.so."""
    if not (isinstance(content, Path) and re.fullmatch(r"(lib|bin)/[^/]+", name)):
        return False
    return binaries.is_shared(content) and not starts_with(content, b"INPUT(", b"ASSERT")


def unnamed(package: Package) -> Iterable[str]:
    for component in package.json["cpp_info"].values():
        yield from (SONAMES[name] for name in component["system_libs"] or () if name in SONAMES)
    if package.name == "mkl" and package.options["threading"] == "gnu":
        yield SONAMES["gomp"]
    if package.options.get("mpi") == "openmpi":
        yield "libmpi.so.40"
    if package.name == "intel-mpi":
        yield "libfabric.so.1"


def has_intels(packages: list[Package]) -> bool:
    return any(
        p.name.startswith(("mkl", "intel-")) and p.settings.get("os") == "Linux" for p in packages
    )


def highest_versions(libraries: list[Path], with_intels: bool) -> dict[str, str]:
    """The highest symbol version that the libraries need, for each prefix in VERSIONED."""
    elf = (file for file in libraries if starts_with(file, ELF))
    versions = "".join(binaries.run("objdump", "-p", file) for file in elf)
    versions += f" GLIBC_{INTELS_GLIBC}" * with_intels
    found = {prefix: re.findall(rf"\b{prefix}_([\d.]+)", versions) for prefix in VERSIONED}
    return {prefix: max(named, key=Version) for prefix, named in found.items() if named}


def describe(
    files: Mapping[str, Content], packages: list[Package], programs: Iterable[Binary] = ()
) -> str:
    libraries = [Path(str(file)) for name, file in files.items() if is_shared_library(name, file)]
    needed = {name.rpartition("/")[2] for file in libraries for name in binaries.needed(file)}
    for program in programs:
        libraries.append(program.path)
        needed.update(program.needed)
    needed |= {name for package in packages for name in unnamed(package)}
    intels = has_intels(packages)
    needed |= {"libc.so.6"} if intels else set()
    ours = {Path(name).name.lower() for name in files}
    # DLL names are case-insensitive.
    spellings = {name.lower(): name for name in sorted(needed)}
    names = sorted(name for key, name in spellings.items() if key not in ours)
    for prefix, version in highest_versions(libraries, intels).items():
        names.append(f"{VERSIONED[prefix]} {version} or later")
    return ", ".join(names) or "nothing"
