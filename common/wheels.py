"""Files out of pinned wheels, fetched by pip and unpacked unmodified."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

from conan import ConanFile

downloads = globals()["use"]("downloads")

PLATFORMS = {
    "Linux": ("manylinux_2_28_x86_64", "manylinux2014_x86_64", "manylinux1_x86_64"),
    "Windows": ("win_amd64",),
}
# Intel's wheels hold an installation prefix, in conda's layout on Windows.
PREFIX = re.compile(r"^[^/]+\.data/data/(Library/)?")
LICENCES = {"*.dist-info/LICENSE*": "licenses", "share/doc/*": "licenses"}


def intel_host(recipe: ConanFile) -> bool:
    """Whether Intel has binaries for the host."""
    return str(recipe.settings.os) in PLATFORMS and recipe.settings.arch == "x86_64"


def glibc_rule(recipe: ConanFile) -> tuple[bool, str]:
    """Conan has no setting for the C library, so this asks the host's compiler, if it is there."""
    named = recipe.conf.get("tools.build:compiler_executables", default={})
    compiler = (
        named.get("c") or recipe.buildenv.vars(recipe).get("CC") or os.environ.get("CC", "cc")
    )
    macros = ""
    if recipe.settings.os == "Linux" and shutil.which(compiler):
        ask = (compiler, "-E", "-dM", "-include", "stdio.h", "-xc", os.devnull)
        macros = subprocess.run(ask, capture_output=True, encoding="latin-1", check=False).stdout
    return (
        "__linux__" in macros and "__GLIBC__" not in macros,
        f"Intel's binaries need glibc, and {compiler} builds for another C library, such as musl. "
        "Use a compiler for glibc, or do without them (for the core, -o 'mxnet-core/*:with_mkl="
        "False' and -o 'mxnet-core/*:onednn_version=3.7.2').",
    )


def runtime_rule(recipe: ConanFile) -> tuple[bool, str]:
    if intel_host(recipe):
        return glibc_rule(recipe)
    return (
        True,
        f"Intel has no build of this runtime for {recipe.settings.os} on {recipe.settings.arch}. "
        "Set -o '*:threading=...' to the compiler's own OpenMP, or to sequential.",
    )


def download(requirement: str, system: str, folder: Path) -> None:
    platforms = [f"--platform={platform}" for platform in PLATFORMS[system]]
    arguments = ["download", "--no-deps", "--only-binary=:all:", "--no-cache-dir", *platforms]
    downloads.client("pip", *arguments, f"--dest={folder}", requirement)


def fetch(recipe: ConanFile, name: str, system: str) -> Path:
    """One wheel of the recipe's conandata.yml; `release` there is the wheels' own version."""
    requirement = f"{name}=={recipe.pinned.get('release', recipe.version)}"
    wheel: Path = downloads.fetch(
        recipe,
        f"{requirement} for {system}",
        recipe.pinned[system][name],
        lambda folder: download(requirement, system, folder),
    )
    return wheel


def destination(path: str, wanted: Mapping[str, str]) -> PurePosixPath | None:
    """Where a file goes: `wanted` maps a pattern to the folder that replaces the pattern's own."""
    for pattern, folder in wanted.items():
        if fnmatchcase(path, pattern):
            kept = PurePosixPath(path).parts[pattern.count("/") :]
            return PurePosixPath(folder, *(kept[-1:] if folder == "licenses" else kept))
    return None


def unpack(
    recipe: ConanFile,
    names: Iterable[str],
    wanted: Mapping[str, str],
    system: str | None = None,
    to: Path | None = None,
) -> None:
    """Write the wanted files of these wheels and their licences into the package, or into `to`."""
    for name in names:
        with ZipFile(fetch(recipe, name, system or str(recipe.settings.os))) as wheel:
            for member in wheel.infolist():
                path = destination(PREFIX.sub("", member.filename), {**wanted, **LICENCES})
                if path and not member.is_dir():
                    file = Path(to or recipe.package_folder, path)
                    file.parent.mkdir(parents=True, exist_ok=True)
                    with wheel.open(member) as source, file.open("wb") as target:
                        shutil.copyfileobj(source, target, 1 << 20)


def link_name(recipe: ConanFile, soname: str) -> None:
    """Add the name that linkers look for. Wheels store it as one more copy of the library."""
    Path(recipe.package_folder, "lib", soname.rpartition(".")[0]).symlink_to(soname)
