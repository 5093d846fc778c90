"""The two Conan caches: a private one for resolving graphs, and the user's.

The private cache has all of the checkout's recipes. A recipe is exported to the user's cache only
for a build, and only if it would not supersede a revision from elsewhere. Conan treats the most
recently added revision as the latest, and cannot insert an older one.
"""

import json
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from mxstack import files
from mxstack.conan import STORAGE_CONF, Conan
from mxstack.items import Item
from mxstack.project import ROOT, is_ours
from mxstack.release import exports

# Both are in the Conan home. The ledger lists every revision that each checkout has exported.
OWN_CACHE, LEDGER = "mxstack-cache", "mxstack-revisions.json"


def noted(ledger: Path, current: Iterable[Item]) -> set[str]:
    """Record the checkout's current revisions in the ledger, and return all that it has had."""
    checkouts: dict[str, list[str]] = {}
    with suppress(OSError, ValueError, TypeError):
        checkouts = dict(json.loads(ledger.read_bytes()))
    before = set(checkouts.get(str(ROOT), ()))
    if (every := before | set(map(str, current))) != before:
        files.write(ledger, json.dumps({**checkouts, str(ROOT): sorted(every)}).encode())
    return every


class Caches:
    def __init__(self, users: Conan, servers: Sequence[str], *, prefer_servers: bool) -> None:
        """With `prefer_servers`, the servers' revisions of our recipes win over the checkout's."""
        # Conan's output is captured, so a password prompt would be invisible.
        confs = {"core:non_interactive": True} if servers else {}
        self.users, self._servers = Conan(users.home, confs), servers
        storage = (users.home / OWN_CACHE).as_posix()
        self.own = Conan(users.home, {**confs, STORAGE_CONF: storage})
        self.recipes = exports.export_all(self.own)
        self._ours = noted(users.home / LEDGER, (each.item for each in self.recipes.values()))
        self._borrowed: dict[str, bool] = {}
        self._displaced: dict[Item, Item | None] = {}
        self._is_apart = False
        self.notify: Callable[[str], None] = partial(print, file=sys.stderr)
        self._keep_only({name: each.item for name, each in self.recipes.items()}, prefer_servers)

    def _on_a_server(self, reference: str) -> tuple[str, Item] | None:
        """The first server that has the recipe, and its latest revision, as Conan looks for it."""
        latest = ((name, self.own.latest(reference, name)) for name in self._servers)
        return next(((name, item) for name, item in latest if item), None)

    def _keep_only(self, wanted: dict[str, Item], prefer_servers: bool) -> None:
        """Keep one revision of each recipe in the private cache, so that all graphs agree."""
        present = self.own.recipes("*#*")
        for reference in wanted if prefer_servers else ():
            if found := self._on_a_server(reference):
                server, wanted[reference] = found
                if found[1] not in present:
                    self.own.run("download", found[1], "--only-recipe", f"--remote={server}")
        for item in present:
            if is_ours(item.reference) and item != wanted.get(item.reference):
                self.own.run("remove", item, "--confirm")

    def borrow(self, names: Iterable[str], *, binaries: bool = False) -> bool:
        """Copy third-party packages, such as a profile's tools, into the private cache.

        Return whether anything new was copied from the user's cache.
        """

        def others(conan: Conan, pattern: str) -> list[Item]:
            return [item for item in conan.recipes(pattern) if not is_ours(item.reference)]

        copied = False
        for name in names:
            if name in self._borrowed and self._borrowed[name] >= binaries:
                continue
            self._borrowed[name] = binaries
            theirs = others(self.users, f"{name}/*#latest")
            for item in others(self.own, f"{name}/*#*") if theirs else ():
                self.own.run("remove", item, "--confirm")
            for item in theirs:
                with TemporaryDirectory() as scratch:
                    archive, pattern = Path(scratch, "packages.tgz"), str(item) + ":*" * binaries
                    self.users.run("cache", "save", pattern, "--no-source", f"--file={archive}")
                    self.own.run("cache", "restore", archive)
                copied = True
        return copied

    def _would_displace(self, item: Item) -> Item | None:
        """The revision from elsewhere that exporting `item` would supersede, if there is one."""
        if item not in self._displaced:
            cached = self.users.recipes(f"{item.reference}#*")
            served = None if cached else self._on_a_server(item.reference)
            latest = served[1] if served else self.users.latest(item.reference)
            harmless = item in cached or latest == item or str(latest) in self._ours
            self._displaced[item] = None if harmless else latest
            if latest and not harmless:
                self.notify(
                    f"Plain Conan takes {latest.label} from "
                    f"{served[0] if served else 'the cache'}, so {item.label} is built in a "
                    f"separate cache, {self.own.storage}."
                )
        return self._displaced[item]

    def _only_ours(self, recipes: Iterable[Item]) -> list[Item]:
        return [item for item in dict.fromkeys(recipes) if item.reference in self.recipes]

    def _displaces_any(self, recipes: Iterable[Item]) -> bool:
        """Check every recipe, without short-circuiting, so that the user is told of each."""
        return any(list(map(self._would_displace, self._only_ours(recipes))))

    def build_together(self, recipes: Iterable[Item]) -> None:
        """Choose one cache for all later builds whose graphs use only these recipes."""
        self._is_apart = self._displaces_any(recipes)

    def to_build(self, recipes: Collection[Item]) -> Conan:
        """Choose the cache in which to build these recipes, and export ours into it."""
        if self._is_apart or self._displaces_any(recipes):
            self.borrow((item.name for item in recipes), binaries=True)
            return self.own
        ours = self._only_ours(recipes)
        for recipe in (self.recipes[item.reference] for item in ours):
            if recipe.item not in ours:
                continue  # This revision is on a server, and Conan downloads it.
            latest = self.users.latest(recipe.item.reference)
            if latest != recipe.item and (not latest or str(latest) in self._ours):
                exports.export(self.users, recipe.folder, recipe.item.reference)
            exports.require_sources(self.users, recipe)
        return self.users
