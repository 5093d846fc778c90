"""An item is what a server stores as one: a recipe revision, or a package revision."""

import re
from collections.abc import Iterable
from typing import Any, TypeAlias

from conan.api.model import PackagesList, PkgReference

Item: TypeAlias = Any
MANIFEST = "conanmanifest.txt"
REVISION = re.compile(r"[A-Za-z0-9]{1,64}")


def is_package(item: Item) -> bool:
    return isinstance(item, PkgReference)


def recipe_of(item: Item) -> Any:
    return item.ref if is_package(item) else item


def label(item: Item) -> str:
    recipe = f"{recipe_of(item)}#{recipe_of(item).revision[:8]}"
    return f"{recipe}:{item.package_id[:12]}" if is_package(item) else recipe


def package_list(items: Iterable[Item]) -> Any:
    listed = PackagesList()
    for item in items:
        listed.add_ref(recipe_of(item))
        if is_package(item):
            listed.add_pref(item)
    return listed


def entry(listed: Any, item: Item) -> Any:
    return listed.package_dict(item) if is_package(item) else listed.recipe_dict(item)


def is_inside(name: str) -> bool:
    """Whether a name that a server gives stays within the item's folder."""
    parts = set(re.split(r"[/\\]", name))
    return len(name) <= 4096 and "\0" not in name and name[1:2] != ":" and not parts & {"", ".."}


def in_safe_order(names: Iterable[str]) -> list[str]:
    """Servers offer a revision once it has its manifest, so everything else goes before that."""
    return sorted(
        names, key=lambda name: (name == MANIFEST, not name.startswith("metadata/"), name)
    )
