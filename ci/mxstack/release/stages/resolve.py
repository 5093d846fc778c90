"""Stage 1: resolve a request to a Conan graph, or explain why it is refused."""

import argparse
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from conan.tools.build import can_run

from mxstack import graph, helpers, request
from mxstack.conan import Conan, ConanFailed, quietly
from mxstack.errors import Failure, Refused
from mxstack.graph import Graph
from mxstack.home_setup import INDEX
from mxstack.release import inputs, pins
from mxstack.release.caches import Caches
from mxstack.release.catalogue import Catalogue
from mxstack.release.configuration import Configuration
from mxstack.release.pins import Pins
from mxstack.release.servers.remote import sources

MAX_PROFILE_BYTES = inputs.MIB
# With a bare "missing", Conan would take a binary of another C++ standard instead.
MISSING = "--build=missing:*"
# Resolves as if everything were built from source, so that no remote is asked for binaries.
EVERYTHING = "--build=*"
CORE, STANDARD = "mxnet-core", "compiler.cppstd"


@dataclass(frozen=True)
class Resolved:
    configuration: Configuration
    graph: Graph
    # The host profile as `conan profile show` gives it, without the command line's options.
    host: Mapping[str, Any]
    can_run: bool
    lockfile: bytes
    # The Conan instance whose cache has the graph's recipes, and in which it is built.
    conan: Conan

    @property
    def stand_in(self) -> str:
        """The substitute C++ toolchain that the profile builds with; empty if it has none."""
        return str(self.host["conf"].get(helpers.stand_in.CONF) or "")

    @property
    def stand_in_notice(self) -> str:
        names = " and ".join(each.name for each in self.graph.packages if each.is_stand_in)
        return names and f"A stand-in, for testing only: {names}, built with {self.stand_in}."

    @property
    def compiles_untested_source(self) -> bool:
        """Whether the graph compiles a oneDNN release that we have tested only as a binary."""
        with_binaries = {build["version"] for build in helpers.index.cpu_onednn_builds()}
        onednns = (package for package in self.graph.packages if package.name == "onednn")
        return any(each.is_compiled and each.item.version in with_binaries for each in onednns)


class Resolver:
    def __init__(
        self,
        conan: Conan,
        remotes: Sequence[str] = (),
        *,
        prefer_remotes: bool = False,
        pinned: Pins = pins.NONE,
    ) -> None:
        """With `prefer_remotes`, the remotes' revisions of our recipes win over the checkout's."""
        servers = [name for name in remotes if name != INDEX]
        self.caches = Caches(conan, servers, prefer_servers=prefer_remotes, pinned=pinned)
        self._lockfile = pinned.lockfile
        self.conan, self.catalogue = self.caches.own, Catalogue(self.caches)
        self.remotes = [f"--remote={name}" for name in servers] or ["--no-remote"]
        self._hosts: dict[Configuration, Any] = {}

    @classmethod
    def for_command(
        cls, conan: Conan, args: argparse.Namespace, *, log_in: bool = True
    ) -> "Resolver":
        """The recipes that -r or a user and channel lead to win over the checkout's."""
        named, pinned = args.remote, pins.of(args)
        remotes = sources(conan, named) if log_in else request.remote_names(conan, named)
        return cls(conan, remotes, prefer_remotes=bool(named or pinned.namespace), pinned=pinned)

    def profile(self, wanted: Configuration) -> Any:
        profiles = self.conan.api.profiles
        with quietly():
            names = list(wanted.profiles) or [profiles.get_default_host()]
            for file in map(Path, map(profiles.get_path, names)):
                if file.stat().st_size > MAX_PROFILE_BYTES:
                    limit = inputs.amount(MAX_PROFILE_BYTES)
                    raise Failure(f"{file} is larger than the limit of {limit} for a profile.")
            settings, conf = list(wanted.settings), list(wanted.conf)
            return profiles.get_profile(names, settings, conf=conf, context="host")

    def _host(self, wanted: Configuration) -> Any:
        machine = replace(wanted, reference="", options=(), beside=(), real=False)
        if machine not in self._hosts:
            self._hosts[machine] = self.profile(wanted).serialize()
        return self._hosts[machine]

    def _with_cpp17(self, wanted: Configuration) -> Configuration:
        """Raise the standard to C++17 for the core, unless the user chose one.

        `conan profile detect` writes the compiler's default standard, which may be older.
        """
        names = [reference.partition("/")[0] for reference in (wanted.reference, *wanted.beside)]
        asked = wanted.profiles or any(STANDARD in setting for setting in wanted.settings)
        standard = self._host(wanted)["settings"].get(STANDARD, "")
        if CORE not in names or asked or not standard.endswith(("98", "11", "14")):
            return wanted
        return replace(wanted, settings=(*wanted.settings, f"{STANDARD}={standard[:-2]}17"))

    def _graph(
        self, conan: Conan, wanted: Configuration, build: str, locked: bytes = b""
    ) -> Resolved:
        with TemporaryDirectory() as scratch:
            lockfile = Path(scratch, "conan.lock")
            lockfile.write_bytes(locked)
            answer = conan.run(
                *("graph", "info", *wanted.requires(), *wanted.arguments(), build, *self.remotes),
                *(f"--lockfile={lockfile if locked else ''}", f"--lockfile-out={lockfile}"),
            )
            found = answer["graph"].serialize()
            if build == EVERYTHING and self.caches.borrow(graph.names_in(found)):
                return self._graph(conan, wanted, build, locked)
            if answer["conan_error"]:
                raise Refused(" ".join(str(answer["conan_error"]).split()))
            runs, host = can_run(answer["graph"].root.conanfile), self._host(wanted)
            kept = self._lockfile or lockfile.read_bytes()
            return Resolved(wanted, graph.read(found), host, runs, kept, conan)

    def resolve(self, wanted: Configuration, build: str = EVERYTHING) -> Resolved:
        """Resolve a graph, which may have invalid packages. Raise Refused if there is no graph.

        With MISSING, this also prepares a cache for the build. Otherwise the user's is not touched.
        """
        wanted = self._with_cpp17(wanted)
        planned = self._graph(self.conan, wanted, EVERYTHING, self._lockfile)
        if build == EVERYTHING or planned.graph.refusals(building=False):
            return planned
        conan = self.caches.to_build([package.item.recipe for package in planned.graph.every])
        return self._graph(conan, wanted, build, planned.lockfile)

    def accepted(self, wanted: Configuration, build: str = EVERYTHING) -> Resolved:
        resolved = self.resolve(wanted, build)
        if reasons := resolved.graph.refusals(building=build == MISSING):
            raise Refused(*reasons)
        return resolved

    def _choices(self, wanted: Configuration) -> list[Configuration]:
        """The ways to fill in the versions that a request leaves open, best first."""
        references = self.catalogue.candidates(wanted.reference)
        choices = [replace(wanted, reference=reference) for reference in references]
        options = (*wanted.options, *self._host(wanted)["options"])
        if wanted.name == CORE and not any("onednn_version" in option for option in options):
            on_source = (f"{CORE}/*:onednn_version=source", *wanted.options)
            source = f"onednn/{helpers.index.source_onednn()}"
            is_locked = source in (pins.plain(each.reference) for each in self.caches.pinned)
            choices[0 if is_locked else 1 :] = [replace(choices[0], options=on_source)]
        return choices

    def best(self, wanted: Configuration, build: str) -> Resolved:
        """The first choice of versions that is valid and tested.

        Failing that, the first valid one, or else the default.
        """
        default, *others = self._choices(wanted)
        resolved = self.resolve(default, build)
        refused = resolved.graph.refusals(building=build == MISSING)
        # If the core is refused with a prebuilt oneDNN, report why instead of falling back to a
        # long source build.
        if not (resolved.compiles_untested_source or (refused and wanted.name != CORE)):
            return resolved
        valid = [] if refused else [resolved]
        for other in others:
            with suppress(Refused, ConanFailed):
                valid.append(self.accepted(other, build))
                if not valid[-1].compiles_untested_source:
                    return valid[-1]
        return valid[0] if valid else resolved


def typed(args: argparse.Namespace) -> list[Configuration]:
    """A configuration for each REF on the command line. It may still lack a version."""
    return [
        Configuration(
            text,
            tuple(args.profile),
            request.scoped(args.options, text.partition("/")[0]),
            tuple(args.settings),
            tuple(args.conf),
            tuple(args.for_build),
        )
        for text in dict.fromkeys(map(pins.plain, args.references or [CORE]))
    ]


def require_accepted(results: Sequence[Resolved], *, building: bool) -> None:
    options = (option for each in results for option in each.configuration.options)
    graphs = [each.graph for each in results]
    request.require_accepted(results[0].host, options, graphs, building=building)


def to_build(resolver: Resolver, asked: Sequence[Configuration]) -> list[Resolved]:
    """Resolve each request separately, in the best version that is available here."""
    results = [resolver.best(wanted, MISSING) for wanted in asked]
    require_accepted(results, building=True)
    return results


def to_release(resolver: Resolver, asked: Sequence[Configuration]) -> list[Resolved]:
    """Resolve each request separately, with no fallback version, so that all machines agree."""
    default = resolver.catalogue.reference
    exact = (replace(each, reference=default(each.reference), real=True) for each in asked)
    results = [resolver.resolve(each) for each in exact]
    require_accepted(results, building=False)
    return results


def together(resolver: Resolver, asked: Sequence[Configuration]) -> Resolved:
    """Resolve all requests as one graph.

    A NAME without a version that is also another request's dependency gets the version that the
    other request chose.
    """
    options = tuple(dict.fromkeys(option for wanted in asked for option in wanted.options))
    alone = {each: resolver.best(replace(each, options=options), MISSING) for each in asked}
    brought = {package.name for each in alone.values() for package in each.graph.packages[1:]}
    kept = [resolved for wanted, resolved in alone.items() if wanted.reference not in brought]
    # Dependencies first: Conan resolves a range to a version that is already in the graph.
    whole, *others = sorted(kept, key=lambda each: len(each.graph.packages))
    if others:
        beside = tuple(each.configuration.reference for each in others)
        # The choice of a version may have added an option.
        chosen = tuple(dict.fromkeys(o for each in kept for o in each.configuration.options))
        joint = replace(whole.configuration, beside=beside, options=chosen)
        whole = resolver.resolve(joint, MISSING)
    require_accepted([whole], building=True)
    return whole


def to_ship(resolver: Resolver, asked: Sequence[Configuration]) -> Resolved:
    """Resolve all requests as one graph, with stand-ins only if real binaries are unavailable."""
    resolved = together(resolver, asked)
    if any(package.is_stand_in for package in resolved.graph.packages):
        with suppress(Refused):
            return together(resolver, [replace(each, real=True) for each in asked])
    return resolved
