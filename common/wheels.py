"""Downloads pinned wheels with pip, and extracts files from them unmodified."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

from conan import ConanFile

from . import downloads
from .recipe import Recipe

PLATFORMS = {
    "Linux": ("manylinux_2_28_x86_64", "manylinux2014_x86_64", "manylinux1_x86_64"),
    "Windows": ("win_amd64",),
}
# Intel's wheels hold an installation prefix, in conda's layout on Windows.
PREFIX = re.compile(r"^[^/]+\.data/data/(Library/)?")
LICENCES = ("*.dist-info/LICENSE*", "share/doc/*")


def download(requirement: str, system: str, folder: Path) -> None:
    platforms = [f"--platform={platform}" for platform in PLATFORMS[system]]
    arguments = ["download", "--no-deps", "--only-binary=:all:", "--no-cache-dir", *platforms]
    downloads.client("pip", *arguments, f"--dest={folder}", requirement)


def fetch(recipe: Recipe, name: str, sha256: str, system: str) -> Path:
    """Download a wheel.

    Its version comes from `name`, `release` in conandata.yml, or the recipe.
    """
    release = recipe.pinned.get("release", str(recipe.version).partition("-")[0])
    requirement = name if "==" in name else f"{name}=={release}"
    return downloads.fetch(
        recipe,
        f"{requirement} for {system}",
        sha256,
        lambda folder: download(requirement, system, folder),
    )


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
    for name, sha256 in pins.items():
        with ZipFile(str(fetch(recipe, name, sha256, system or str(recipe.settings.os)))) as wheel:
            for member in wheel.infolist():
                path = destination(PREFIX.sub("", member.filename), wanted)
                if path and not member.is_dir():
                    file = Path(to or recipe.package_folder, path)
                    file.parent.mkdir(parents=True, exist_ok=True)
                    with wheel.open(member) as source, file.open("wb") as target:
                        shutil.copyfileobj(source, target, 1 << 20)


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
            for name, sha256 in self.pinned.get(system, {}).items():
                yield fetch(self, name, sha256, system)
