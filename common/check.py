"""Checks that a package's files match the settings and options that Conan resolved."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from conan import ConanFile
from conan.errors import ConanException

# The value that a `read` function reports for an option which leaves no trace in the files.
UNSEEN = "no file shows it"
# This file marks a package as a stand-in (see stand_in.py), and names the toolchain that built it.
STAND_IN = "stand-in.txt"
# Part of every mangled name in the libc++ that profiles/from-linux/msvc configures.
STAND_IN_ABI = "@__stand_in@std@@"
VERSIONS = ("version", "onednn_version")


def only(folder: Path, *patterns: str) -> Path:
    """The one regular file of the package that these patterns match."""
    files = {file for pattern in patterns for file in folder.glob(pattern) if not file.is_symlink()}
    if len(files) != 1:
        found = ", ".join(sorted(file.name for file in files)) or "none"
        raise ConanException(f"Expected one file like {' or '.join(patterns)}, found {found}.")
    return files.pop()


def macros(header: Path) -> dict[str, str]:
    text = header.read_text(encoding="latin-1")
    return dict(re.findall(r"(?m)^#\s*define[ \t]+(\w+)[ \t]*(\S*)", text))


def stand_in(folder: Path, code: bytes) -> str:
    """Whether the package is a stand-in. One for MSVC also shows in `code`; Zig's does not."""
    return str((folder / STAND_IN).exists() or STAND_IN_ABI.encode() in code)


def upstream(version: str) -> str:
    """A version without a fork's label, which no binary shows."""
    return ".".join(re.split(r"[-.]", version)[:3])


def request(
    version: str, settings: Mapping[str, str], options: Mapping[str, str]
) -> dict[str, str]:
    release = ".".join(version.split(".")[:2])
    # Intel's binaries use the release build of Microsoft's OpenMP, so every package must.
    asked = {"version": version, "release": release, "vcomp": "release", **settings, **options}
    return {name: upstream(text) if name in VERSIONS else text for name, text in asked.items()}


def differences(asked: Mapping[str, str], built: dict[str, str]) -> list[str]:
    """The settings and options for which the files contradict the request."""
    # fPIC=False allows position-dependent code; a toolchain that never makes any is not wrong.
    demanded = {name: value for name, value in asked.items() if (name, value) != ("fPIC", "False")}
    shown = [name for name in demanded if built.get(name, UNSEEN) != UNSEEN]
    return [name for name in shown if asked[name] not in built[name].split("|")]


def verify(recipe: ConanFile, read: Callable[[Path], dict[str, str]], **respelt: str) -> None:
    """Fail the package unless `read` finds in it the settings and options that were asked for."""
    folder = Path(recipe.package_folder)
    options = {**dict(recipe.options.items()), **respelt}
    asked = request(str(recipe.version), dict(recipe.settings.items()), options)
    if recipe.options.get_safe("stand_in"):
        (folder / STAND_IN).write_text(recipe.conf.get("user.mxstack:stand_in"), "utf-8")
    built = read(folder)
    faults = [
        f"{name}: asked {asked[name]}, built {built[name]}" for name in differences(asked, built)
    ]
    faults += [f"nothing checks the option {name}" for name in options if name not in built]
    faults += [
        f"{header.relative_to(folder)} is a link"
        for header in folder.glob("include/**/*")
        if header.is_symlink()
    ]
    if not any(folder.glob("licenses/*")):
        faults.append("it has no licence")
    if faults:
        raise ConanException(f"The package is not what was asked for: {'; '.join(faults)}.")
    recipe.output.info(f"Asked = built: {', '.join(f'{k}={v}' for k, v in built.items())}")
