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
REFERENCE = "NAME[/VERSION][@USER/CHANNEL][#REVISION]"
CONTEXTS = ("host", "build", "all")
PASSED_ON = {
    "profile": ("-pr", "a host profile; repeat it to combine several"),
    "options": ("-o", "an option, such as 'mkl/*:interface=ilp64'"),
    "settings": ("-s", "a setting, such as build_type=Debug"),
    "conf": ("-c", "a conf, such as user.mxstack:compiler_launcher=ccache"),
}


class InContext(argparse.Action):
    """-pr:b, -pr:a and their like. `for_build` gets the arguments for the build machine."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        args: argparse.Namespace,
        value: object,
        option: str | None = None,
    ) -> None:
        context = str(option).partition(":")[2][0]
        if context in "ha":
            setattr(args, self.dest, [*getattr(args, self.dest), value])
        if context in "ba":
            args.for_build = [*args.for_build, f"--{self.dest}:build={value}"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(for_build=[])
    for name, (flag, text) in PASSED_ON.items():
        text += f"; {flag}:b is for the build machine, and {flag}:a for both"
        parser.add_argument(flag, f"--{name}", action="append", default=[], help=text)
        forms = (form for each in CONTEXTS for form in (f"{flag}:{each[0]}", f"--{name}:{each}"))
        parser.add_argument(*forms, dest=name, action=InContext, help=argparse.SUPPRESS)
    text = (
        "use only these remotes, and prefer their recipes to ours (default: all for a project, "
        "and otherwise all but conancenter)"
    )
    parser.add_argument("-r", "--remote", action="append", default=[], help=text)


def add_lockfile(parser: argparse.ArgumentParser) -> None:
    text = "take the versions and revisions that this Conan lockfile pins; empty for none"
    parser.add_argument("-l", "--lockfile", metavar="FILE", help=text)


def add_references(parser: argparse.ArgumentParser) -> None:
    text = f"{REFERENCE}, each with its dependencies (default: mxnet-core)"
    parser.add_argument("references", metavar="REF", nargs="*", help=text)
    add_arguments(parser)


def add_references_or_path(parser: argparse.ArgumentParser, default: str) -> None:
    text = f"our packages as {REFERENCE}, or the path of a Conan project (default: {default})"
    parser.add_argument("references", metavar="REF|PATH", nargs="*", help=text)
    add_arguments(parser)
    add_lockfile(parser)
    text = "for a project, look in the remotes for newer versions and revisions"
    parser.add_argument("-u", "--update", action="store_true", help=text)


def scoped(options: Iterable[str], own: str | None) -> tuple[str, ...]:
    """Give each option without a package pattern to the package `own`, or else to the consumer."""
    pattern = f"{own}/*" if own else "&"
    return tuple(o if ":" in o.partition("=")[0] else f"{pattern}:{o}" for o in options)


def profile_arguments(args: argparse.Namespace, own: str | None) -> list[str]:
    asked = {name: getattr(args, name) for name in PASSED_ON}
    asked["options"] = scoped(args.options, own)
    for_host = (f"--{name}={value}" for name, values in asked.items() for value in values)
    return [*for_host, *args.for_build]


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
