"""Build a self-contained wheel of the Python package mxnet_core."""

import argparse
from dataclasses import replace
from pathlib import Path

from mxstack import request
from mxstack.errors import Failure
from mxstack.release import checks, configuration, parcels, plan, wheel_contents, wheel_file
from mxstack.release.catalogue import Catalogue
from mxstack.release.configuration import Graphs
from mxstack.release.remote import log_in_to_sources
from mxstack.release.session import Session, conan_errors

# The user's own come later, and so win. The core calls MKL only from within its own loops.
DEFAULTS = ("mkl/*:shared=False", "mkl/*:threading=sequential")
PACKAGE = "mxnet-core/*:python=True"


def arguments(parser: argparse.ArgumentParser) -> None:
    request.add_arguments(parser)
    parser.add_argument("--to", required=True, type=Path, metavar="DIR", help="the wheel's folder")
    parser.set_defaults(references=[])


@conan_errors()
def run(args: argparse.Namespace) -> None:
    session = Session()
    log_in_to_sources(session, args.remote)
    graphs = Graphs(session, session.remotes(args.remote))
    [asked] = configuration.requested(args, Catalogue(session))
    wanted = replace(asked, options=(PACKAGE, *asked.options))
    graph, host = graphs.load(wanted)
    if "mkl" in {node.name for node in graph.nodes}:
        wanted = replace(wanted, options=(*DEFAULTS, *wanted.options))
    plan.of_request(graphs, [wanted])
    if not graph.nodes[1].conanfile.options.python:
        raise Failure("a wheel needs the option python=True.")
    wheel_contents.require_wheels_for(host.settings)
    args.to.mkdir(parents=True, exist_ok=True)

    graph, host = checks.install(graphs, wanted)
    checks.asked_against_built(graph)
    packages = [node.conanfile for node in graph.nodes[1:] if node.context == "host"]
    contents = wheel_contents.gather(packages, host)
    wheel = wheel_file.write(args.to, packages[0], contents)
    print(f"{wheel}: {parcels.megabytes(wheel.stat().st_size)}")
