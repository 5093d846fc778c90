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

# In the cache: what the last export gave. Exporting every recipe takes seconds.
NOTE = "mxstack-exports.json"


@dataclass(frozen=True)
class Recipe:
    item: Item
    folder: Path
    test_package: Path
    has_sources: bool


def fingerprint() -> str:
    """Of all that an export reads. It also refuses untracked code, so names count."""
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
    """Conan's reference, and the loaded recipe."""
    name, version = reference.split("/")
    with quietly():
        ref, conanfile = conan.api.export.export(str(folder / "conanfile.py"), name, version)
    return ref, conanfile


def require_sources(conan: Conan, recipe: Recipe) -> None:
    """A revision that once came from a remote has no sources, and an export leaves it so."""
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


def export_all(conan: Conan) -> dict[str, Recipe]:
    checkout, earlier = fingerprint(), {}
    with suppress(OSError, ValueError, KeyError, TypeError):
        earlier = json.loads((conan.storage / NOTE).read_bytes())[checkout]
    recipes, note = {}, {}
    for name in package_names():
        for version, folder in index.folders(name).items():
            reference = f"{name}/{version}"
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
