"""One package for one host with one set of options, and its graph."""

import argparse
import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mxstack import request
from mxstack.errors import Failure
from mxstack.release import inputs
from mxstack.release.catalogue import Catalogue
from mxstack.release.session import Session

# A release needs the binaries that a consumer of the top package alone could do without.
EVERY_BINARY = "tools.graph:skip_binaries=False"
MAX_PROFILE_BYTES = inputs.MIB


@dataclass(frozen=True)
class Configuration:
    reference: str
    profiles: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    conf: tuple[str, ...] = ()

    def __str__(self) -> str:
        own = f"{self.reference.partition('/')[0]}/*:"
        options = (option.removeprefix(own) for option in self.options)
        return " ".join((self.reference, *self.profiles, *self.settings, *options))

    @property
    def key(self) -> str:
        """The same on every machine, unlike a package id, which follows the compiler found."""
        text = json.dumps([self.reference, self.profiles, sorted(self.options)])
        return hashlib.sha256(text.encode()).hexdigest()[:12]

    def arguments(self) -> list[str]:
        asked = {"profile": self.profiles, "options": self.options, "settings": self.settings}
        asked["conf"] = (*self.conf, EVERY_BINARY)
        return [f"--{name}={value}" for name, values in asked.items() for value in values]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    text = "NAME or NAME/VERSION, each with all that it needs (default: mxnet-core)"
    parser.add_argument("references", metavar="REF", nargs="*", help=text)
    request.add_arguments(parser)


def requested(args: argparse.Namespace, catalogue: Catalogue) -> list[Configuration]:
    """One for each REF. An option with no package before it is that REF's own."""
    configurations = []
    for reference in map(catalogue.reference, args.references or ["mxnet-core"]):
        own = f"{reference.partition('/')[0]}/*:"
        options = (o if ":" in o.partition("=")[0] else own + o for o in args.options)
        rest = map(tuple, (args.profile, options, args.settings, args.conf))
        configurations.append(Configuration(reference, *rest))
    return configurations


class Graphs:
    def __init__(self, session: Session, remotes: Sequence[Any] = ()) -> None:
        self.session, self.remotes = session, list(remotes)
        profiles = session.api.profiles
        self._build = profiles.get_profile([profiles.get_default_build()], context="build")

    def load(self, wanted: Configuration) -> tuple[Any, Any]:
        """The graph, not yet analysed, and its host profile."""
        api = self.session.api
        profiles = list(wanted.profiles) or [api.profiles.get_default_host()]
        for name in profiles:
            if (file := Path(api.profiles.get_path(name))).stat().st_size > MAX_PROFILE_BYTES:
                limit = inputs.amount(MAX_PROFILE_BYTES)
                raise Failure(f"{file} is larger than the limit of {limit} for a profile.")
        host = api.profiles.get_profile(
            profiles,
            list(wanted.settings),
            list(wanted.options),
            [*wanted.conf, EVERY_BINARY],
            context="host",
        )
        graph = api.graph.load_graph_requires(
            [wanted.reference], None, host, self._build, None, self.remotes, False
        )
        return graph, host
