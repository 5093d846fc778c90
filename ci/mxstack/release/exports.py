"""The checkout's recipes, exported to a cache."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mxstack import files, helpers, items
from mxstack.conan import Conan, ConanFailed, quietly
from mxstack.helpers import index, onednn_source
from mxstack.items import Item
from mxstack.project import ENGINE, RECIPES, ROOT, package_names, shipped
from mxstack.release.scratch_home import scratch_home

# A file in the cache that records the last export, since exporting every recipe takes seconds.
NOTE = "mxstack-exports.json"


@dataclass(frozen=True)
class Recipe:
    item: Item
    folder: Path
    test_package: Path
    has_sources: bool


def fingerprint() -> str:
    """Hash everything that an export reads.

    The names of untracked files count too, because an export refuses untracked code.
    """
    digest = hashlib.sha256()
    exported = (
        *shipped(ROOT / "common"),
        *shipped(ENGINE),
        *shipped(RECIPES),
        *RECIPES.glob("*/patches/*.*"),
    )
    for file in (*exported, ROOT / "LICENSE", ROOT / onednn_source.DEBIAN_SCRIPT):
        digest.update(
            f"{file.relative_to(ROOT)} {file.stat().st_size}".encode() + file.read_bytes()
        )
    present = (*helpers.shipped.present(ENGINE), *helpers.shipped.present(RECIPES))
    digest.update(repr(sorted(file.relative_to(ROOT) for file in present)).encode())
    return digest.hexdigest()


def export(conan: Conan, folder: Path, reference: str) -> tuple[Any, Any]:
    """Export a recipe. Return its Conan reference and the loaded conanfile."""
    parts = (None if part == "_" else part for part in Item(reference, "").path)
    with quietly():
        ref, conanfile = conan.api.export.export(str(folder / "conanfile.py"), *parts)
    return ref, conanfile


def require_sources(conan: Conan, recipe: Recipe) -> None:
    """Make sure that the cache has the recipe's exported sources.

    A revision that was downloaded from a remote lacks them, and exporting it again does not add
    them.
    """
    try:
        with quietly():
            if recipe.has_sources:
                conan.api.cache.export_source_path(recipe.item.for_conan())
    except ConanFailed:
        with scratch_home({}) as empty, quietly():
            export(empty, recipe.folder, recipe.item.reference)
            archive = str(empty.home / "recipe.tgz")
            empty.api.cache.save(items.package_list([recipe.item]), archive)
            conan.api.cache.restore(archive)


def export_all(conan: Conan, namespace: str = "") -> dict[str, Recipe]:
    checkout, earlier = fingerprint(), {}
    with suppress(OSError, ValueError, KeyError, TypeError):
        earlier = json.loads((conan.storage / NOTE).read_bytes())[checkout]
    recipes, note = {}, {}
    for name in package_names():
        for version, folder in index.folders(name).items():
            reference = f"{name}/{version}{namespace}"
            entry = earlier.get(reference)
            if not (entry and conan.latest(reference) == Item(reference, entry["revision"])):
                ref, conanfile = export(conan, folder, reference)
                entry = {
                    "revision": ref.revision,
                    "tests": getattr(conanfile, "test_package_folder", None) or "test_package",
                    "sources": hasattr(conanfile, "export_sources"),
                }
            item, note[reference] = Item(reference, entry["revision"]), entry
            tests = (folder / entry["tests"]).resolve()
            recipes[reference] = Recipe(item, folder, tests, entry["sources"])
            require_sources(conan, recipes[reference])
    if note != earlier:
        files.write(conan.storage / NOTE, json.dumps({checkout: note}).encode())
    return recipes
