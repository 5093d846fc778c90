"""Lists the project's own files. Only these go into a recipe, wheel, mirror or Conan home.

The wheel's build hook runs this file too, so it must not import Conan.
"""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

CODE = {".c", ".cc", ".cmake", ".cpp", ".f90", ".h", ".hpp", ".in", ".map", ".py"}
OTHER_SUFFIXES = {".bazel", ".build", ".cmd", ".md", ".patch", ".sh", ".svg", ".toml", ".typed"}
NAMES = {"LICENSE", "conandata.yml", "conanfile.txt", "config.yml", "matrix.yml", "mxstack"}
FOLDERS = "ci common docs engine examples profiles recipes templates test_package"
NOT_SHIPPED = {"__pycache__", "build", "tests"}


def is_code(file: Path) -> bool:
    return file.suffix in CODE or file.name == "CMakeLists.txt"


def is_left_out(name: str) -> bool:
    """Whether a file or folder of this name is excluded, even if git tracks it."""
    return name in NOT_SHIPPED or (name.startswith(".") and name != ".conanignore")


def present(folder: Path) -> list[Path]:
    """Every file that lies under a folder and is not left out by its name."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_left_out(name)]
        found += [Path(parent, name) for name in names if not is_left_out(name)]
    return found


def looks_like_source(file: Path) -> bool:
    if file.parts[1:] and file.parts[0] not in FOLDERS.split():
        return False
    if file.parts[0] == "profiles" and not file.suffix:
        return True
    return is_code(file) or file.suffix in OTHER_SUFFIXES or file.name in {*NAMES, ".conanignore"}


def tracked(root: Path) -> list[Path]:
    # Drop the GIT_ variables, which a git hook sets for its own repository. safe.directory allows a
    # checkout with another owner, as in a container; we are already running its code.
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    command = ["git", "-c", f"safe.directory={root.as_posix()}", "-C", str(root), "ls-files", "-z"]
    try:
        names = subprocess.run(command, env=env, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise OSError(
            f"git could not list the files of the checkout {root}. Install git, and check that "
            "`git status` works there."
        ) from error
    return [Path(os.fsdecode(name)) for name in set(names.split(b"\0")) if name]


def files(root: Path, folder: Path | None = None) -> list[Path]:
    """The project's files under one of its folders, or all of them.

    In a checkout they are those that git tracks. A wheel, a mirror or a source archive has no git,
    and there a file counts if its name is that of a source file.
    """
    root, folder = root.resolve(), (folder or root).resolve()
    if not (root / ".git").exists():
        return sorted(f for f in present(folder) if looks_like_source(f.relative_to(root)))
    own = (root / file for file in tracked(root) if not any(map(is_left_out, file.parts)))
    return sorted(file for file in own if folder in file.parents and file.is_file())
