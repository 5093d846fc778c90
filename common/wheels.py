"""Downloads pinned wheels with pip, and extracts files from them unmodified.

A pin's name is `NAME` or `NAME==VERSION` for a wheel, and `NAME:PATH` for one file of a wheel.
"""

from __future__ import annotations

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

from conan import ConanFile
from conan.errors import ConanException

from . import downloads, parallel_pip, store
from .downloads import Pin
from .recipe import Recipe

PLATFORMS = {
    "Linux": ("manylinux_2_28_x86_64", "manylinux2014_x86_64", "manylinux1_x86_64"),
    "Windows": ("win_amd64",),
}
# Intel's wheels hold an installation prefix, in conda's layout on Windows.
PREFIX = re.compile(r"^[^/]+\.data/data/(Library/)?")
LICENCES = ("*.dist-info/LICENSE*", "share/doc/*")


def pip_arguments(system: str) -> list[str]:
    platforms = [f"--platform={platform}" for platform in PLATFORMS[system]]
    return ["--no-deps", "--only-binary=:all:", "--no-cache-dir", *platforms]


def download(requirements: Sequence[str], system: str, folder: Path) -> None:
    downloads.client("pip", "download", *pip_arguments(system), f"--dest={folder}", *requirements)


def download_in_parallel(wanted: Sequence[tuple[str, str]], system: str, folder: Path) -> None:
    """Download what parallel_pip can. `wanted` has each requirement, with a path in it or ""."""
    pip = shutil.which("pip")
    # Another Python would have another environment's pip.conf.
    pythons = (shutil.which(str(Path(pip).with_name(n))) for n in ("python3", "python") if pip)
    python = next(filter(None, pythons), None)
    request = {"arguments": pip_arguments(system), "folder": str(folder), "wanted": wanted}
    if python:
        with suppress(ConanException):
            downloads.client(python, parallel_pip.__file__, feed=json.dumps(request))


def fetch(recipe: Recipe, pins: Mapping[str, str], system: str) -> list[Path]:
    """Download wheels, or files of them.

    A wheel's version comes from its pin's name, `release` in conandata.yml, or the recipe.
    """
    release = recipe.pinned.get("release", str(recipe.version).partition("-")[0])
    wanted: dict[Pin, tuple[str, str]] = {}
    for key, sha256 in pins.items():
        name, _, path = key.partition(":")
        requirement = name if "==" in name else f"{name}=={release}"
        what = f"{path} of " * bool(path) + f"{requirement} for {system}"
        file = PurePosixPath(path).name or f"{requirement.replace('==', '-')}-{system}.whl"
        wanted[Pin(what, sha256, file)] = (requirement, path)

    def extract(missing: list[Pin], wheels: list[Path], folder: Path) -> None:
        for path in filter(None, (wanted[pin][1] for pin in missing)):
            for file in wheels:
                with ZipFile(file) as wheel:
                    parallel_pip.extract(wheel, path, folder)

    def from_cached_wheels(missing: list[Pin], folder: Path) -> None:
        names = {wanted[pin][0].partition("==")[0] for pin in missing if wanted[pin][1]}
        whole = downloads.cached(recipe, *(recipe.pinned[system][name] for name in names))
        extract(missing, list(whole.values()), folder)

    def in_parallel(missing: list[Pin], folder: Path) -> None:
        download_in_parallel([wanted[pin] for pin in missing], system, folder)

    def in_turn(missing: list[Pin], folder: Path) -> None:
        download(sorted({wanted[pin][0] for pin in missing}), system, folder)
        extract(missing, list(folder.iterdir()), folder)

    return downloads.fetch_all(recipe, list(wanted), from_cached_wheels, in_parallel, in_turn)


def destination(path: str, wanted: Mapping[str, str]) -> PurePosixPath | None:
    """Where a file goes: `wanted` maps a pattern to the folder that replaces the pattern's own."""
    for pattern, folder in wanted.items():
        if fnmatchcase(path, pattern):
            kept = PurePosixPath(path).parts[pattern.count("/") :]
            return PurePosixPath(folder, *(kept[-1:] if folder.startswith("licenses") else kept))
    return None


def unpack(
    recipe: Recipe,
    pins: Mapping[str, str],
    wanted: Mapping[str, str],
    system: str | None = None,
    to: Path | None = None,
    licences: str = "licenses",
) -> None:
    """Write the wanted files of these wheels and their licences into the package, or into `to`."""
    wanted = {**wanted, **dict.fromkeys(LICENCES, licences)}
    root = Path(to or recipe.package_folder)

    def place(name: str) -> Path | None:
        path = destination(PREFIX.sub("", name), wanted)
        if not path:
            return None
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        # Where several wheels have the same file, the last one's is taken.
        (root / path).unlink(missing_ok=True)
        return root / path

    large = {}
    for key, file in zip(pins, fetch(recipe, pins, system or str(recipe.settings.os))):
        if ":" in key:
            shutil.copyfile(file, str(place(key.partition(":")[2])))
            continue
        with ZipFile(file) as wheel:
            for member in wheel.infolist():
                target = None if member.is_dir() else place(member.filename)
                if target and member.file_size >= store.LARGE:
                    large[target] = (file, member)
                elif target:
                    large.pop(target, None)
                    store.extract(wheel, member, target)
    # The largest first, so that the threads finish together.
    order = sorted(large, key=lambda target: -large[target][1].file_size)
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        list(threads.map(lambda target: store.unpack(recipe, *large[target], target), order))


def link_name(recipe: ConanFile, soname: str) -> None:
    """Add the unversioned symbolic link. Wheels store that name as a second copy of the library."""
    Path(recipe.package_folder, "lib", soname.rpartition(".")[0]).symlink_to(soname)


class FromWheels(Recipe):
    """A recipe that repackages wheels.

    Its conandata.yml has their sha256, by version and system.
    """

    build_policy = "missing"

    @property
    def wheels(self) -> dict[str, str]:
        return dict(self.pinned[str(self.settings.os)])

    def inputs(self, systems: list[str]) -> Iterator[Path]:
        for system in systems:
            yield from fetch(self, self.pinned.get(system, {}), system)

    def package_info(self) -> None:
        store.require_unchanged(self)
