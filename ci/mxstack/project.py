"""Where the recipes, profiles and shared helpers are: in the checkout, or inside the wheel."""

import os
from functools import cache
from pathlib import Path
from runpy import run_path
from typing import Any

import yaml
from conan.tools.scm import Version

from mxstack.errors import Failure

CARRIED = Path(__file__).resolve().with_name("carried")
ROOT = CARRIED if CARRIED.is_dir() else CARRIED.parents[2]
RECIPES = ROOT / "recipes"
PROFILES = ROOT / "profiles"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "mxstack")


def require_checkout(job: str) -> None:
    if ROOT == CARRIED:
        raise Failure(f"{job} needs the repository. Clone it, and run ./mxstack there.")


def shipped(folder: Path = ROOT) -> list[Path]:
    """The files under a folder that shipped.txt lists."""
    return list(helper("recipe").shipped(folder))


def package_names() -> list[str]:
    configs = (file for file in shipped(RECIPES) if file.name == "config.yml")
    return sorted(config.parent.name for config in configs if config.parents[1] == RECIPES)


def versions(name: str) -> list[str]:
    """Those that the index lists, oldest first."""
    config = yaml.safe_load((RECIPES / name / "config.yml").read_bytes())
    return sorted(config["versions"], key=Version)


def default_reference(name: str) -> str:
    """The newest version, which for MKL must have every linkage."""
    return f"{name}/{helper('mkl_default').version() if name == 'mkl' else versions(name)[-1]}"


@cache
def helper(name: str) -> Any:
    """A module of common/, loaded as the recipes load it."""
    return run_path(str(ROOT / "common" / "recipe.py"))["use"](name)
