"""What the user asks of Conan (-pr, -o, -s, -c, -r), and whether Conan can honour it."""

import argparse
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from mxstack import conan, graph
from mxstack.errors import Refused
from mxstack.graph import Graph
from mxstack.project import RECIPES

CORE = RECIPES / "mxnet-core"
CONAN_CENTER = "conancenter"
PASSED_ON = {
    "profile": ("-pr", "a host profile; repeat it to combine several"),
    "options": ("-o", "an option, such as 'mkl/*:interface=ilp64'"),
    "settings": ("-s", "a setting, such as build_type=Debug"),
    "conf": ("-c", "a conf, such as user.mxstack:compiler_launcher=ccache"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for name, (flag, text) in PASSED_ON.items():
        parser.add_argument(flag, f"--{name}", action="append", default=[], help=text)
    text = "use only these remotes, and prefer their recipes to ours (default: all but conancenter)"
    parser.add_argument("-r", "--remote", action="append", default=[], help=text)


def add_references(parser: argparse.ArgumentParser) -> None:
    text = "NAME or NAME/VERSION, each with its dependencies (default: mxnet-core)"
    parser.add_argument("references", metavar="REF", nargs="*", help=text)
    add_arguments(parser)


def scoped(options: Iterable[str], own: str) -> tuple[str, ...]:
    """Prefix each option that has no package pattern with that of the package `own`."""
    return tuple(o if ":" in o.partition("=")[0] else f"{own}/*:{o}" for o in options)


def profile_arguments(args: argparse.Namespace, own: str = "mxnet-core") -> list[str]:
    asked = {name: getattr(args, name) for name in PASSED_ON}
    asked["options"] = scoped(args.options, own)
    return [f"--{name}={value}" for name, values in asked.items() for value in values]


def remote_names(client: conan.Conan, names: Sequence[str] = ()) -> list[str]:
    """The remotes to take binaries from: those named, or all but ConanCenter."""
    with conan.quietly():
        remotes = client.api.remotes.list(list(names) or None)
    return [remote.name for remote in remotes if names or remote.name != CONAN_CENTER]


def remote_arguments(names: Sequence[str] = ()) -> list[str]:
    return [f"--remote={name}" for name in remote_names(conan.Conan(), names)] or ["--no-remote"]


def require_accepted(
    host: Mapping[str, Any], typed: Iterable[str], graphs: list[Graph], *, building: bool = True
) -> None:
    """Refuse invalid graphs, and unknown options in the profile or `typed` on the command line."""
    # A shared profile may well have options for packages that are not in these graphs.
    ours = {package.name for each in graphs for package in each.every}
    options = [option for option in host["options"] if option.partition("/")[0] in ours]
    options += (option.partition("=")[0] for option in typed)
    reasons = [*graph.misspelt(options, graphs)]
    reasons += (reason for each in graphs for reason in each.refusals(building=building))
    if reasons:
        raise Refused(*dict.fromkeys(reasons))


def host_for(recipe: Sequence[object], asked: Sequence[str], others: Sequence[str]) -> Any:
    """Check that the recipe can be built as asked, and return the host profile."""
    host = conan.query("profile", "show", *asked)["host"]
    # Without --update, Conan would keep the cached recipes after the checkout has changed.
    answer = conan.query("graph", "info", *recipe, "--update", "--build=missing", *asked, *others)
    typed = (each.partition("=")[2] for each in asked if each.startswith("--options="))
    require_accepted(host, typed, [graph.read(answer["graph"])])
    return host
