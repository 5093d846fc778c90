"""Finds the programs and libraries that a build made, and runs `inspect` on them."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from mxstack import toolchain
from mxstack.errors import Failure
from mxstack.graph import Package
from mxstack.inspection import findings, mkl_files, process
from mxstack.inspection.binary import Binary
from mxstack.release.folder import LEDGER

# The build systems' trial programs.
NOT_RESULTS = ("CMakeFiles", "meson-private")
# Files that mark a folder as something else: a virtual environment, a deployed folder, a Conan
# home, or another build.
OTHER_FOLDERS = ("pyvenv.cfg", LEDGER, "remotes.json", "CMakeCache.txt")
MINGW_RUNTIME = ("libgcc_s_seh-1.dll", "libwinpthread-1.dll")


def files_under(top: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(top):
        if Path(parent) != top and set(names) & set(OTHER_FOLDERS):
            folders.clear()
            continue
        folders[:] = sorted(n for n in folders if n not in NOT_RESULTS and not n.startswith("."))
        yield from (Path(parent, name) for name in sorted(names))


def binaries(files: Iterable[Path]) -> list[Binary]:
    real = (file for file in files if file.is_file() and not file.is_symlink())
    return [binary for binary in map(process.opened, real) if binary]


def folders_of(package: Package, kind: str) -> list[Path]:
    """Its `libdirs` or `bindirs`. A package for a system's library may name the system's."""
    named = (name for info in package.json["cpp_info"].values() for name in info[kind] or ())
    folders = dict.fromkeys(map(package.folder.joinpath, named))
    return [each for each in folders if each.is_dir() and each.is_relative_to(package.folder)]


def mingw_folders(host: Mapping[str, Any]) -> list[Path]:
    """Where MinGW has the DLLs of its runtime, which Windows lacks."""
    if (host["settings"]["os"], host["settings"].get("compiler")) != ("Windows", "gcc"):
        return []
    files = (toolchain.runtime_library(host, name) for name in MINGW_RUNTIME)
    return [file.resolve().parent for file in files if file]


def windows_path(folders: Iterable[Path]) -> dict[str, str]:
    return {"PATH" if os.name == "nt" else "WINEPATH": ";".join(map(str, folders))}


def run_environment(packages: list[Package], host: Mapping[str, Any]) -> dict[str, str]:
    """The search paths that Conan's run environment sets."""
    if host["settings"]["os"] == "Windows":
        folders = (folder for each in packages for folder in folders_of(each, "bindirs"))
        return windows_path([*folders, *mingw_folders(host)])
    folders = (folder for each in packages for folder in folders_of(each, "libdirs"))
    return {"LD_LIBRARY_PATH": ":".join(map(str, folders))}


def examine(made: list[Binary], environment: Mapping[str, str]) -> list[findings.Findings]:
    """Each program, and each library that none of them loads."""
    found: list[findings.Findings] = []
    loaded: set[Path] = set()
    for binary in sorted(made, key=lambda each: not each.is_program):
        # MKL's libraries are parts, which only a caller's link line brings together.
        if binary.path.resolve() not in loaded and not mkl_files.component(binary):
            found.append(findings.examine(binary.path, environment))
            loaded |= {Path(each.path).resolve() for each in found[-1].libraries if each.path}
    return found


def show(found: Iterable[findings.Findings]) -> None:
    """Print those that have one of our libraries, or a problem."""
    for each in found:
        if each.mkl or each.onednn or each.problems:
            print(f"{findings.render(each)}\n")


def require_right(found: Iterable[findings.Findings]) -> None:
    if wrong := [findings.verdict(each) for each in found if each.problems]:
        raise Failure(" ".join(wrong))
