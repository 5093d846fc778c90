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
from mxstack.errors import Failure
from mxstack.items import Item
from mxstack.project import ROOT, default_reference, is_ours, package_names
from mxstack.release import exports, pins
from mxstack.release.pins import Pins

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


def with_version(item: Item) -> Item:
    """Fill in the default version for one of our packages."""
    plain, namespace = pins.plain(item.reference), pins.namespace_of(item.reference)
    name, _, version = plain.partition("/")
    if name not in package_names():
        return item
    listed = f"{name}/{version}" if version else default_reference(name)
    return Item(listed + namespace, item.revision)


class Caches:
    def __init__(
        self,
        users: Conan,
        servers: Sequence[str],
        *,
        prefer_servers: bool,
        pinned: Pins = pins.NONE,
    ) -> None:
        """With `prefer_servers`, the servers' revisions of our recipes win over the checkout's."""
        # Conan's output is captured, so a password prompt would be invisible.
        confs = {"core:non_interactive": True} if servers else {}
        self.users, self._servers = Conan(users.home, confs), servers
        storage = (users.home / OWN_CACHE).as_posix()
        self.own = Conan(users.home, {**confs, STORAGE_CONF: storage})
        self.recipes = exports.export_all(self.own, pinned.namespace)
        self._ours = noted(users.home / LEDGER, (each.item for each in self.recipes.values()))
        self._borrowed: dict[str, bool] = {}
        self._displaced: dict[Item, Item | None] = {}
        self._is_apart = False
        self.notify: Callable[[str], None] = partial(print, file=sys.stderr)
        self.namespace, self.pinned = pinned.namespace, list(map(with_version, pinned.recipes))
        self._choose(pinned, prefer_servers)

    def _on_a_server(self, reference: str) -> tuple[str, Item] | None:
        """The first server that has the recipe, and its latest revision, as Conan looks for it."""
        latest = ((name, self.own.latest(reference, name)) for name in self._servers)
        return next(((name, item) for name, item in latest if item), None)

    def _preferred(self, reference: str, namespace: str) -> Item | None:
        """The team's own latest revision. Under a user and channel, that in its cache counts."""
        cached = self.users.latest(reference) if namespace else None
        if cached:
            return None if str(cached) in self._ours else cached
        served = self._on_a_server(reference)
        return served and served[1]

    def require_known_namespace(self) -> None:
        """A misspelt user or channel would otherwise get the checkout's recipes, not the team's."""
        pattern = f"*{self.namespace}#*"
        served = (self.own.recipes(pattern, server) for server in self._servers)
        if self.namespace and not (self.users.recipes(pattern) or any(served)):
            where = ", ".join(["the Conan cache", *self._servers])
            raise Failure(
                f"no recipe under {self.namespace} is in any of: {where}. Check the spelling. To "
                "give that name to this checkout's recipes, run `mxstack build` with it first."
            )

    def _copy(self, item: Item, *, binaries: bool = False) -> None:
        """From the user's cache into the private one."""
        with TemporaryDirectory() as scratch:
            archive, pattern = Path(scratch, "packages.tgz"), str(item) + ":*" * binaries
            self.users.run("cache", "save", pattern, "--no-source", f"--file={archive}")
            self.own.run("cache", "restore", archive)

    def _fetch(self, item: Item, *, present: bool) -> None:
        """Bring a recipe revision that is not the checkout's into the private cache."""
        if item in self.users.recipes(f"{item.reference}#*"):
            return None if present else self._copy(item)
        for server in self._servers:
            if item in self.own.recipes(f"{item.reference}#*", server):
                if not present:
                    self.own.run("download", item, "--only-recipe", f"--remote={server}")
                return None
        where = ", ".join(["this checkout", "the Conan cache", *self._servers])
        raise Failure(
            f"{item} is in none of: {where}. Add the remote that it was published to, or check "
            "out the commit that it came from."
        )

    def _choose(self, pinned: Pins, prefer_servers: bool) -> None:
        """Keep one revision of each recipe in the private cache, so that all graphs agree."""
        checkout = {name: each.item for name, each in self.recipes.items()}
        wanted = dict(checkout)
        unlisted = (each.reference for each in self.pinned if not each.revision)
        for reference in {*wanted, *unlisted} if prefer_servers else ():
            if preferred := self._preferred(reference, pinned.namespace):
                wanted[reference] = preferred
        # Of two revisions of one reference, the first is the one typed, or a lockfile's newest.
        exact = (each for each in self.pinned[::-1] if each.revision and is_ours(each.reference))
        wanted |= {each.reference: each for each in exact}
        self.available = set(wanted)
        present = self.own.recipes("*#*")
        for item in wanted.values():
            if item != checkout.get(item.reference):
                self._fetch(item, present=item in present)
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
            locked = [item for item in others(self.users, f"{name}/*#*") if item in self.pinned]
            theirs = locked or others(self.users, f"{name}/*#latest")
            for item in others(self.own, f"{name}/*#*") if theirs else ():
                self.own.run("remove", item, "--confirm")
            for item in theirs:
                self._copy(item, binaries=binaries)
                copied = True
        return copied

    def _would_displace(self, item: Item) -> Item | None:
        """The revision from elsewhere that exporting `item` would supersede, if there is one."""
        if item not in self._displaced:
            cached = self.users.recipes(f"{item.reference}#*")
            served = None if cached else self._on_a_server(item.reference)
            latest = served[1] if served else self.users.latest(item.reference)
            # This checkout's revision may replace its earlier ones, but a pinned one may not.
            is_older = item in self.pinned and item != self.recipes[item.reference].item
            replaceable = str(latest) in self._ours and not is_older
            harmless = item in cached or latest == item or replaceable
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
