"""Create the whole stack, run its smoke test, and print what was asked and what was built."""

import argparse
import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from mxstack import conan, report, request, toolchain
from mxstack.commands.setup import set_up
from mxstack.release.remote import log_in_to_sources
from mxstack.release.session import Session, conan_errors


def arguments(parser: argparse.ArgumentParser) -> None:
    request.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    start = time.monotonic()
    print("[1/3] Setting up the Conan home")
    set_up()

    print("[2/3] Resolving the request")
    if args.remote:
        with conan_errors():
            log_in_to_sources(Session(), args.remote)
    asked = request.profile_arguments(args)
    remotes = request.remote_arguments(args.remote)
    toolchain.require_for(request.resolve(asked, remotes))

    print("[3/3] Building what is missing, then running the smoke test")
    with TemporaryDirectory() as scratch:
        graph = Path(scratch, "graph.json")
        conan.stream(
            *("create", request.CORE, "--build=missing", *asked, *remotes),
            f"--conf=tools.cmake.cmake_layout:test_folder={Path(scratch, 'smoke')}",
            *("--format=json", f"--out-file={graph}"),
        )
        nodes = json.loads(graph.read_bytes())["graph"]["nodes"].values()

    reports = report.of_graph(nodes)
    print(f"\n{report.render(reports)}\n")
    report.require_agreement(reports)
    print(f"Asked = built, in {time.monotonic() - start:.0f} s.")
