"""What the user asks of Conan (-pr, -o, -s, -c, -r), and whether Conan can honour it."""

import argparse
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from conan.api.model import RecipeReference

from mxstack import conan
from mxstack.errors import Failure
from mxstack.project import RECIPES

CORE = RECIPES / "mxnet-core"
CONAN_CENTER = "conancenter"
PASSED_ON = {
    "profile": ("-pr", "a host profile; several add up"),
    "options": ("-o", "an option, such as 'mkl/*:interface=ilp64'"),
    "settings": ("-s", "a setting, such as build_type=Debug"),
    "conf": ("-c", "a conf, such as user.mxstack:compiler_launcher=ccache"),
}
Node = Mapping[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for name, (flag, text) in PASSED_ON.items():
        parser.add_argument(flag, f"--{name}", action="append", default=[], help=text)
    text = "use only these remotes (default: all but conancenter, which has none of our packages)"
    parser.add_argument("-r", "--remote", action="append", default=[], help=text)


def profile_arguments(args: argparse.Namespace, own: str = "mxnet-core") -> list[str]:
    """The request as Conan arguments. An option with no package before it is that of `own`."""
    asked = {name: getattr(args, name) for name in PASSED_ON}
    asked["options"] = [
        option if ":" in option.partition("=")[0] else f"{own}/*:{option}"
        for option in args.options
    ]
    return [f"--{name}={value}" for name, values in asked.items() for value in values]


def remote_arguments(names: Sequence[str] = ()) -> list[str]:
    if not names:
        remotes = conan.query("remote", "list")
        names = [r["name"] for r in remotes if r["enabled"] and r["name"] != CONAN_CENTER]
    return [f"--remote={name}" for name in names]


def misspelt(options: Mapping[str, str], nodes: Sequence[Node]) -> Iterable[str]:
    """Conan says nothing of an option behind a pattern that no matching package has."""
    for option in options:
        pattern, _, name = option.rpartition(":")
        known = {
            known
            for node in nodes
            if node["name"]
            and RecipeReference.loads(node["ref"]).matches(pattern or "&", node["id"] == "0")
            for known in node["options_definitions"]
        }
        if name not in known:
            nearest = get_close_matches(name, known, n=1)
            cure = (
                f"Did you mean '{nearest[0]}'?"
                if nearest
                else f"It has {', '.join(sorted(known))}."
            )
            yield (
                f"{pattern} has no option '{name}'. {cure}"
                if known
                else f"No package of this graph takes the option '{option}'. Correct or drop it."
            )


def refusals(nodes: Iterable[Node]) -> list[str]:
    return [
        f"{node['label'].partition('#')[0]}: {node['info_invalid'] or node['invalid_build']}"
        for node in nodes
        # The root of the graph has no binary status, so Conan does not say that it is invalid.
        if node["binary"] == "Invalid"
        or node["info_invalid"]
        or (node["id"] == "0" and node["invalid_build"])
    ]


def graph_of(recipe: Sequence[object], arguments: Sequence[str]) -> list[Node]:
    """`recipe` is a folder, and perhaps a --version."""
    # Without --update, Conan would keep the cached recipes after the checkout has changed.
    graph = conan.query("graph", "info", *recipe, "--update", "--build=missing", *arguments)
    return list(graph["graph"]["nodes"].values())


def require_accepted(host: Node, arguments: Sequence[str], nodes: Sequence[Node]) -> None:
    """Refuse a graph that cannot be built as asked."""
    # A shared profile may well have options for packages that are not in this graph.
    typed = {a.split("=")[1] for a in arguments if a.startswith("--options=")}
    ours = {node["name"] for node in nodes}
    options = {
        o: v for o, v in host["options"].items() if o in typed or o.partition("/")[0] in ours
    }
    if reasons := [*misspelt(options, nodes), *refusals(nodes)]:
        raise Failure("refused.\n" + "\n".join(reasons))
