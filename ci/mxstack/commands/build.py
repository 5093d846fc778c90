"""Create the whole stack, or the packages named, run the smoke test, and print asked and built.

A NAME with no version is the default one, or if that cannot be built as asked, the newest that can.
"""

import argparse
import json
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from mxstack import conan, report, request, toolchain
from mxstack.commands.setup import set_up
from mxstack.errors import Failure
from mxstack.helpers import index
from mxstack.project import default_reference, package_names, versions
from mxstack.release.remote import log_in_to_sources
from mxstack.release.session import Session, conan_errors
from mxstack.request import Node


def arguments(parser: argparse.ArgumentParser) -> None:
    text = "NAME or NAME/VERSION, each with all that it needs (default: mxnet-core)"
    parser.add_argument("references", metavar="REF", nargs="*", help=text)
    request.add_arguments(parser)


def candidates(reference: str) -> list[str]:
    """The references that may serve, best first."""
    name, _, version = reference.rstrip("/").partition("/")
    if name not in package_names():
        raise Failure(f"'{reference}' is not one of our packages: {', '.join(package_names())}.")
    listed = versions(name)[::-1]
    if version and version not in listed:
        raise Failure(f"'{reference}' is not listed. {name} has {', '.join(listed)}.")
    if version:
        return [f"{name}/{version}"]
    if name != "onednn":
        return list(dict.fromkeys([default_reference(name), *(f"{name}/{v}" for v in listed)]))
    # Binaries come before a long build, and SYCL's gigabyte only where nothing else will do.
    plain = [build["version"] for build in index.cpu_onednn_builds()][::-1]
    order = [*plain, index.source_onednn(), *index.sycl_onednn()[::-1]]
    return [f"onednn/{version}" for version in dict.fromkeys(order)]


def recipe_of(reference: str) -> list[object]:
    name, _, version = reference.partition("/")
    return [index.folders(name)[version], f"--version={version}"]


def choose(references: Sequence[str], asked: Sequence[str]) -> tuple[str, list[Node]]:
    """The first that is not refused, or else the best, and its graph."""
    best = request.graph_of(recipe_of(references[0]), asked)
    for other in references[1:] if request.refusals(best) else ():
        try:
            nodes = request.graph_of(recipe_of(other), asked)
        except Failure:
            continue
        if not request.refusals(nodes):
            print(f"{references[0]} cannot be built as asked, so this takes {other}.")
            return other, nodes
    return references[0], best


def create(reference: str, asked: Sequence[str]) -> list[report.Report]:
    with TemporaryDirectory() as scratch:
        graph = Path(scratch, "graph.json")
        conan.stream(
            *("create", *recipe_of(reference), "--build=missing", *asked),
            f"--conf=tools.cmake.cmake_layout:test_folder={Path(scratch, 'smoke')}",
            *("--format=json", f"--out-file={graph}"),
        )
        return report.of_graph(json.loads(graph.read_bytes())["graph"]["nodes"].values())


def run(args: argparse.Namespace) -> None:
    start = time.monotonic()
    wanted = [candidates(reference) for reference in args.references or ["mxnet-core"]]
    print("[1/3] Setting up the Conan home")
    set_up()

    print("[2/3] Resolving the request")
    if args.remote:
        with conan_errors():
            log_in_to_sources(Session(), args.remote)
    remotes = request.remote_arguments(args.remote)
    typed = [request.profile_arguments(args, each[0].partition("/")[0]) for each in wanted]
    every = list(dict.fromkeys(argument for each in typed for argument in each))
    host = conan.query("profile", "show", *every)["host"]
    asked = [[*each, *remotes] for each in typed]
    chosen = list(map(choose, wanted, asked))
    request.require_accepted(host, every, [node for _, graph in chosen for node in graph])
    toolchain.require_for(host)

    print("[3/3] Building what is missing, then running the smoke test")
    made = (create(reference, each) for (reference, _), each in zip(chosen, asked, strict=True))
    reports = {(r.reference, r.package_id): r for graph in made for r in graph}.values()
    print(f"\n{report.render(reports)}\n")
    report.require_agreement(reports)
    print(f"Asked = built, in {time.monotonic() - start:.0f} s.")
