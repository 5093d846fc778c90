"""Stage 1: from what was asked for to Conan's graph, or to the reason why there is none."""

import argparse
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from conan.tools.build import can_run

from mxstack import graph, request
from mxstack.conan import Conan, ConanFailed, quietly
from mxstack.errors import Failure, Refused
from mxstack.graph import Graph
from mxstack.release import inputs
from mxstack.release.catalogue import Catalogue
from mxstack.release.configuration import Configuration

MAX_PROFILE_BYTES = inputs.MIB
# With a bare "missing", Conan would take a binary of another C++ standard instead.
MISSING = "--build=missing:*"
# As if everything were built, which asks no remote about any binary.
EVERYTHING = "--build=*"


@dataclass(frozen=True)
class Resolved:
    configuration: Configuration
    graph: Graph
    # The host profile, as `conan profile show` gives it, without the options that were typed.
    host: Mapping[str, Any]
    can_run: bool
    lockfile: bytes


class Resolver:
    def __init__(self, conan: Conan, remotes: Sequence[str] = ()) -> None:
        self.conan, self.catalogue = conan, Catalogue(conan)
        self.remotes = [f"--remote={name}" for name in remotes] or ["--no-remote"]
        if any("://" in conan.api.remotes.get(name).url for name in remotes):
            # Nobody would see Conan ask for a password.
            self.remotes.append("--core-conf=core:non_interactive=True")
        self._hosts: dict[Configuration, Any] = {}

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

    def resolve(self, wanted: Configuration, build: str = EVERYTHING) -> Resolved:
        """Raises Refused if there is no graph. One that has invalid packages is returned."""
        machine = replace(wanted, reference="", options=(), beside=())
        if machine not in self._hosts:
            self._hosts[machine] = self.profile(wanted).serialize()
        with TemporaryDirectory() as scratch:
            lockfile = Path(scratch, "conan.lock")
            answer = self.conan.run(
                *("graph", "info", *wanted.requires(), *wanted.arguments(), build, *self.remotes),
                *("--lockfile=", f"--lockfile-out={lockfile}"),
            )
            if answer["conan_error"]:
                raise Refused(" ".join(str(answer["conan_error"]).split()))
            found, runs = answer["graph"].serialize(), can_run(answer["graph"].root.conanfile)
            host = self._hosts[machine]
            return Resolved(wanted, graph.read(found), host, runs, lockfile.read_bytes())

    def accepted(self, wanted: Configuration, build: str = EVERYTHING) -> Resolved:
        resolved = self.resolve(wanted, build)
        if reasons := resolved.graph.refusals(building=build == MISSING):
            raise Refused(*reasons)
        return resolved

    def best(self, wanted: Configuration, build: str) -> Resolved:
        """For a NAME with no version, the first that is not refused, or else the default."""
        default, *others = self.catalogue.candidates(wanted.reference)
        resolved = self.resolve(replace(wanted, reference=default), build)
        for other in others if resolved.graph.refusals(building=build == MISSING) else ():
            with suppress(Refused, ConanFailed):
                return self.accepted(replace(wanted, reference=other), build)
        return resolved


def typed(args: argparse.Namespace) -> list[Configuration]:
    """One for each REF, which may still lack its version."""
    return [
        Configuration(
            text.rstrip("/"),
            tuple(args.profile),
            request.scoped(args.options, text.partition("/")[0]),
            tuple(args.settings),
            tuple(args.conf),
        )
        for text in dict.fromkeys(args.references or ["mxnet-core"])
    ]


def require_accepted(results: Sequence[Resolved], *, building: bool) -> None:
    options = (option for each in results for option in each.configuration.options)
    graphs = [each.graph for each in results]
    request.require_accepted(results[0].host, options, graphs, building=building)


def to_build(resolver: Resolver, asked: Sequence[Configuration]) -> list[Resolved]:
    """Each by itself, in the best version that can be had here."""
    results = [resolver.best(wanted, MISSING) for wanted in asked]
    require_accepted(results, building=True)
    return results


def to_release(resolver: Resolver, asked: Sequence[Configuration]) -> list[Resolved]:
    """Each by itself, in a version that is the same on every machine."""
    default = resolver.catalogue.reference
    results = [resolver.resolve(replace(each, reference=default(each.reference))) for each in asked]
    require_accepted(results, building=False)
    return results


def together(resolver: Resolver, asked: Sequence[Configuration]) -> Resolved:
    """All in one graph. A NAME that another package brings stays in the version that it brings."""
    options = tuple(dict.fromkeys(option for wanted in asked for option in wanted.options))
    alone = {each: resolver.best(replace(each, options=options), MISSING) for each in asked}
    brought = {package.name for each in alone.values() for package in each.graph.packages[1:]}
    kept = [resolved for wanted, resolved in alone.items() if wanted.reference not in brought]
    # Conan takes a version that it has already met for each later range.
    whole, *others = sorted(kept, key=lambda each: len(each.graph.packages))
    if others:
        beside = tuple(each.configuration.reference for each in others)
        whole = resolver.resolve(replace(whole.configuration, beside=beside), MISSING)
    require_accepted([whole], building=True)
    return whole
