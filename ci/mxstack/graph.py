"""A dependency graph, read from Conan's JSON."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from conan.api.model import RecipeReference

from mxstack.items import Item


@dataclass(frozen=True, eq=False)
class Package:
    item: Item
    for_host: bool
    # Conan's binary status: Cache, Download, Build, Missing, Invalid or Skip.
    binary: str | None
    settings: Mapping[str, str]
    options: Mapping[str, str]
    # The errors from validate() and from validate_build(); empty if there are none.
    invalid: str
    unbuildable: str
    requires: tuple["Package", ...]
    json: Mapping[str, Any]

    @property
    def name(self) -> str:
        return self.item.name

    @property
    def folder(self) -> Path:
        return Path(self.json["package_folder"])

    @property
    def is_compiled(self) -> bool:
        """Whether the package id depends on the compiler. That of a repackaged binary does not."""
        return "compiler" in self.json["info"].get("settings", {})

    @property
    def is_stand_in(self) -> bool:
        return self.options.get("stand_in") == "True"

    def with_needs(self) -> list["Package"]:
        """Its transitive host dependencies in build order, followed by the package itself."""
        needs = (each for need in self.requires if need.for_host for each in need.with_needs())
        return [*dict.fromkeys(needs), self]


@dataclass(frozen=True)
class Graph:
    # The packages that were requested directly.
    tops: tuple[Package, ...]
    every: tuple[Package, ...]

    @property
    def top(self) -> Package:
        return self.tops[0]

    @property
    def packages(self) -> list[Package]:
        """The packages in the host context, with the requested ones first."""
        return [package for package in self.every if package.for_host]

    def in_build_order(self) -> list[Package]:
        return list(dict.fromkeys(each for top in self.tops for each in top.with_needs()))

    def refusals(self, *, building: bool) -> list[str]:
        """Why packages are invalid. With `building`, also why missing ones cannot be built."""
        reasons = []
        for package in self.every:
            # A recipe that is the graph's root has no binary status.
            stuck = building and package.binary in ("Invalid", None) and package.unbuildable
            if reason := package.invalid or stuck:
                reasons.append(f"{package.item.reference}: {reason}")
        return reasons


def read(serialized: Mapping[str, Any]) -> Graph:
    nodes = serialized["nodes"]
    made: dict[str, Package] = {}

    def requires(key: str) -> tuple[Package, ...]:
        return tuple(package(k) for k, edge in nodes[key]["dependencies"].items() if edge["direct"])

    def package(key: str) -> Package:
        if key not in made:
            node = nodes[key]
            revision, package_id, build = (node[k] or "" for k in ("rrev", "package_id", "prev"))
            made[key] = Package(
                Item(node["ref"].partition("#")[0], revision, package_id, build),
                node["context"] == "host",
                node["binary"],
                node.get("settings", {}),
                {name: value for name, value in node["options"].items() if value is not None},
                node["info_invalid"] or "",
                node["invalid_build"] or "",
                requires(key),
                node,
            )
        return made[key]

    tops = (package("0"),) if nodes["0"]["name"] else requires("0")
    every = dict.fromkeys([*tops, *(package(key) for key in nodes if nodes[key]["name"])])
    return Graph(tuple(top for top in tops if top.for_host), tuple(every))


def names_in(serialized: Mapping[str, Any]) -> list[str]:
    """The names of the graph's packages, including one that Conan could not find."""
    names = [node["name"] for node in serialized["nodes"].values() if node["name"]]
    error = serialized.get("error") or {}
    return names + (
        [error["require"]["ref"].partition("/")[0]] if error.get("type") == "missing" else []
    )


def misspelt(options: list[str], graphs: list[Graph]) -> Iterator[str]:
    """Report options that no matching package has. Conan ignores them after a pattern."""
    for option in options:
        pattern, _, name = option.rpartition(":")
        known = {
            known
            for graph in graphs
            for each in graph.every
            if RecipeReference.loads(each.json["ref"]).matches(pattern or "&", each in graph.tops)
            for known in each.json["options_definitions"]
        }
        if not known:
            yield f"No package of this graph takes the option '{option}'. Correct or remove it."
        elif name not in known:
            nearest = get_close_matches(name, known, n=1)
            listed = f"It has {', '.join(sorted(known))}."
            cure = f"Did you mean '{nearest[0]}'?" if nearest else listed
            yield f"{pattern} has no option '{name}'. {cure}"
