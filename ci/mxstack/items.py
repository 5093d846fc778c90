"""An `Item` is the unit that a cache or server stores: a recipe revision or a package revision."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from conan.api.model import PackagesList, PkgReference, RecipeReference

MANIFEST = "conanmanifest.txt"
# A revision or a package id.
HASH = re.compile(r"[A-Za-z0-9]{1,64}")
REFERENCE = re.compile(r"{0}/{0}(@{0}(/{0})?)?".format(r"\w[\w+.-]{0,100}"), re.ASCII)


@dataclass(frozen=True)
class Item:
    """With a package id but no package revision, it matches any revision of that binary."""

    reference: str
    revision: str
    package_id: str = ""
    package_revision: str = ""
    # The upload time, according to the server that listed it.
    time: float = field(default=0, compare=False)

    def __str__(self) -> str:
        binary = f":{self.package_id}#{self.package_revision}".rstrip(":#")
        return f"{self.reference}#{self.revision}{binary}"

    @property
    def label(self) -> str:
        return f"{self.reference}#{self.revision[:8]}:{self.package_id[:12]}".rstrip(":")

    @property
    def name(self) -> str:
        return self.reference.partition("/")[0]

    @property
    def version(self) -> str:
        return self.path[1]

    @property
    def path(self) -> tuple[str, str, str, str]:
        """The name, version, user and channel, as servers write them."""
        name, version, user, channel, *_ = [*re.split("[/@]", self.reference), "_", "_"]
        return name, version, user, channel

    @property
    def is_package(self) -> bool:
        return bool(self.package_id)

    @property
    def recipe(self) -> "Item":
        return Item(self.reference, self.revision)

    @property
    def any_build(self) -> "Item":
        return Item(self.reference, self.revision, self.package_id)

    def for_conan(self) -> Any:
        return (PkgReference if self.is_package else RecipeReference).loads(str(self))


def package_list(items: Iterable[Item]) -> Any:
    listed = PackagesList()
    for item in items:
        listed.add_ref(item.recipe.for_conan())
        if item.is_package:
            listed.add_pref(item.for_conan())
    return listed


def is_inside(name: str) -> bool:
    """Whether a file name from a server is free of path traversal."""
    parts = set(re.split(r"[/\\]", name))
    return len(name) <= 4096 and "\0" not in name and name[1:2] != ":" and not parts & {"", ".."}


def in_safe_order(names: Iterable[str]) -> list[str]:
    """Sort files for upload. The manifest goes last, because it makes the revision visible."""
    return sorted(
        names, key=lambda name: (name == MANIFEST, not name.startswith("metadata/"), name)
    )
