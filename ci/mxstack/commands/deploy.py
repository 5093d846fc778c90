"""Build what is missing, then write a self-contained folder that can be moved anywhere."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mxstack.errors import Failure
from mxstack.project import helper
from mxstack.release import checks, configuration, parcels, plan
from mxstack.release.catalogue import Catalogue
from mxstack.release.configuration import Graphs
from mxstack.release.folder import Content, Folder, content_of
from mxstack.release.remote import log_in_to_sources
from mxstack.release.session import Session, conan_errors, quietly


def arguments(parser: argparse.ArgumentParser) -> None:
    configuration.add_arguments(parser)
    add = parser.add_argument
    add("--to", required=True, type=Path, metavar="DIR", help="a new, empty or deployed folder")
    text = "also put oneDNN's headers in include/mkldnn, as MXNet's own packaging does"
    add("--mxnet-layout", action="store_true", help=text)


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


def cmake_files(session: Session, graph: Any) -> dict[str, Content]:
    """Conan's own package files for CMake, which it makes relative for a deployed graph."""
    with TemporaryDirectory() as name, quietly():
        scratch = Path(name).resolve()
        consumer = graph.root.conanfile
        consumer.folders.generators = "cmake"
        for dependency in consumer.dependencies.host.values():
            dependency.set_deploy_folder(str(scratch))
        session.api.install.install_consumer(
            graph, ["CMakeDeps"], str(scratch), str(scratch), envs_generation="false"
        )
        return {f"cmake/{file.name}": file.read_bytes() for file in scratch.glob("cmake/*.cmake")}


def system_libraries(files: dict[str, Content]) -> list[str]:
    binaries = helper("binaries")
    ours = {Path(name).name.lower() for name in files}
    needed = {
        library.rpartition("/")[2]
        for name, file in files.items()
        # The unversioned libmkl.so and the like are linker scripts.
        if name.startswith(("lib/", "bin/"))
        and isinstance(file, Path)
        and file.stat().st_size > 999
        for library in binaries.needed(file)
    }
    return sorted(library for library in needed if library.lower() not in ours)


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
    for node in (node for node in graph.nodes[1:] if node.context == "host"):
        for name, content in places(node, mxnet_layout=args.mxnet_layout):
            if files.setdefault(name, content) != content:
                raise Failure(f"{node.ref} and another package both have {name}.")
    files[checks.SBOM] = checks.sbom(graph)
    files[checks.LOCKFILE] = session.api.lockfile.update_lockfile(None, graph).dumps().encode()
    files |= cmake_files(session, graph)
    folder.write(files)
    size = parcels.megabytes(sum(f.stat().st_size for f in files.values() if isinstance(f, Path)))
    print(f"{folder.path} has {', '.join(sorted(names))}: {len(files)} files, {size}.")
    print(f"From the system it needs: {', '.join(system_libraries(files)) or 'nothing'}.")
