"""Where the recipes and profiles are, and what they list."""

import os
from pathlib import Path

from mxstack import helpers
from mxstack.errors import Failure
from mxstack.helpers import index

ROOT = helpers.ROOT
RECIPES = ROOT / "recipes"
PROFILES = ROOT / "profiles"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "mxstack")


def require_checkout(job: str) -> None:
    if ROOT == helpers.CARRIED:
        raise Failure(f"{job} needs the repository. Clone it, and run ./mxstack there.")


def shipped(folder: Path = ROOT) -> list[Path]:
    """The files under a folder that shipped.txt lists."""
    return helpers.recipe.shipped(folder)


def package_names() -> list[str]:
    configs = (file for file in shipped(RECIPES) if file.name == "config.yml")
    return sorted(config.parent.name for config in configs if config.parents[1] == RECIPES)


def versions(name: str) -> list[str]:
    """Those that the index lists, oldest first."""
    return list(index.folders(name))


def default_reference(name: str) -> str:
    """The version that `conan create recipes/NAME` makes."""
    special = {"mkl": index.default_mkl, "onednn": index.source_onednn}
    return f"{name}/{special[name]() if name in special else versions(name)[-1]}"
