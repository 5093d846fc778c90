"""Build what is missing, then write a self-contained folder that can be moved anywhere."""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mxstack.errors import Failure
from mxstack.release import checks, configuration, package_files, parcels, plan, system_needs
from mxstack.release.catalogue import Catalogue
from mxstack.release.configuration import Graphs
from mxstack.release.folder import Content, Folder, Link, content_of
from mxstack.release.remote import log_in_to_sources
from mxstack.release.session import Session, conan_errors

OPENCL_DRIVER = "lib/libintelocl.so"
# The device code and the settings that the SYCL runtime and that driver open beside themselves.
READ_BY_SYCL = r"lib/([^/]+\.(spv|rtl)|cllibrary\w+\.o|cl\.cfg)"


def arguments(parser: argparse.ArgumentParser) -> None:
    configuration.add_arguments(parser)
    add = parser.add_argument
    add("--to", required=True, type=Path, metavar="DIR", help="a new, empty or deployed folder")
    text = "also put oneDNN's headers in include/mkldnn, as MXNet's own packaging does"
    only = parser.add_mutually_exclusive_group().add_argument
    only("--mxnet-layout", action="store_true", help=text)
    text = "write only the shared libraries and the licences, to ship with a program"
    only("--runtime", action="store_true", help=text)


def places(node: Any, *, mxnet_layout: bool) -> Iterator[tuple[str, Content]]:
    """Where a package's files go. All libraries share a folder, where MKL looks for its kernels."""
    package = Path(node.conanfile.package_folder)
    for file in sorted(package.glob("*/**/*")):
        if file.is_dir():
            continue
        top, _, rest = file.relative_to(package).as_posix().partition("/")
        folder = f"licenses/{node.ref.name}" if top == "licenses" else top
        yield f"{folder}/{rest}", content_of(file)
        if mxnet_layout and (node.ref.name, top) == ("onednn", "include"):
            yield f"include/mkldnn/{rest}", file


def needed_to_run(name: str, content: Content) -> bool:
    if isinstance(content, Link):
        # A versioned link is a name that the loader asks for.
        versioned = re.fullmatch(r"lib/[^/]+\.(so\.[\d.]+|\d+\.dylib)", name)
        return bool(versioned) or name == OPENCL_DRIVER
    kept = name.startswith("licenses/") or re.fullmatch(READ_BY_SYCL, name)
    return bool(kept) or system_needs.is_shared_library(name, content)


@conan_errors()
def run(args: argparse.Namespace) -> None:
    if len(args.references) > 1:
        raise Failure("deploy takes one REF, and writes it with all that it needs.")
    folder = Folder(args.to, "deploy")
    session = Session()
    log_in_to_sources(session, args.remote)
    [wanted] = configuration.requested(args, Catalogue(session))
    graphs = Graphs(session, session.remotes(args.remote))
    names = {package.ref.name for package in plan.of_request(graphs, [wanted]).jobs}
    if args.mxnet_layout and "onednn" not in names:
        raise Failure(f"--mxnet-layout needs oneDNN, and {wanted} does not have it.")

    graph, _ = checks.install(graphs, wanted)
    checks.asked_against_built(graph)
    files: dict[str, Content] = {}
    nodes = [node for node in graph.nodes[1:] if node.context == "host"]
    for node in nodes:
        for name, content in places(node, mxnet_layout=args.mxnet_layout):
            if files.setdefault(name, content) != content:
                raise Failure(f"{node.ref} and another package both have {name}.")
    needs = system_needs.describe(files, [node.conanfile for node in nodes])
    if args.runtime:
        files = {name: content for name, content in files.items() if needed_to_run(name, content)}
    else:
        files[checks.SBOM] = checks.sbom(graph)
        files[checks.LOCKFILE] = session.api.lockfile.update_lockfile(None, graph).dumps().encode()
        files |= package_files.of_graph(session, graph)
    folder.write(files)
    size = parcels.megabytes(sum(f.stat().st_size for f in files.values() if isinstance(f, Path)))
    print(f"{folder.path} has {', '.join(sorted(names))}: {len(files)} files, {size}.")
    print(f"From the system it needs: {needs}.")
    if OPENCL_DRIVER in files:
        print(f"For SYCL on the processor, set OCL_ICD_FILENAMES to the path of {OPENCL_DRIVER}.")
