"""Where the recipes and profiles are, and what they list."""

from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from runpy import run_path

from mxstack import helpers
from mxstack.errors import Failure
from mxstack.helpers import index

ROOT = helpers.ROOT
RECIPES = ROOT / "recipes"
ENGINE = ROOT / "engine"
PROFILES = ROOT / "profiles"
VERSION: str = run_path(str(ENGINE / "python/mxnet_core/_version.py"))["__version__"]
CACHE = helpers.downloads.caches()
# The version suffix of an MKL release that has no static libraries.
SHARED_ONLY = "-shared"


def require_checkout(job: str) -> None:
    if ROOT == helpers.CARRIED:
        raise Failure(f"{job} needs the repository. Clone it, and run ./mxstack there.")


def shipped(folder: Path = ROOT) -> list[Path]:
    """The project's own files under a folder. Only these may be copied out of the checkout."""
    return helpers.shipped.files(ROOT, folder)


@cache
def package_names() -> list[str]:
    configs = (file for file in shipped(RECIPES) if file.name == "config.yml")
    return sorted(config.parent.name for config in configs if config.parents[1] == RECIPES)


def pattern(name: str) -> str:
    """The pattern for our references with this name.

    Where the name is another project's, such as openblas, ours have a version suffix.
    """
    label = helpers.replacement.LABEL
    return f"{name}/*{label}" if versions(name)[0].endswith(label) else f"{name}/*"


@cache
def patterns() -> list[str]:
    return [pattern(name) for name in package_names()]


def is_ours(reference: str) -> bool:
    return any(fnmatchcase(reference.partition("@")[0], each) for each in patterns())


def versions(name: str) -> list[str]:
    """The versions in the recipe index, oldest first."""
    return list(index.folders(name))


def listed_as(name: str, version: str) -> str:
    """The index's version for an upstream release number, which may add the suffix -shared."""
    return version + SHARED_ONLY if version + SHARED_ONLY in versions(name) else version


def default_reference(name: str) -> str:
    """The version that `conan create recipes/NAME` makes."""
    special = {"mkl": index.default_mkl, "onednn": index.source_onednn}
    return f"{name}/{special[name]() if name in special else versions(name)[-1]}"
