"""Build a binary, test it, and keep the evidence among its metadata."""

import json
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from conan.tools.sbom import cyclonedx_1_6

from mxstack import conan, helpers, report, toolchain
from mxstack.errors import Failure
from mxstack.release import inputs, items, parcels
from mxstack.release.catalogue import Catalogue
from mxstack.release.configuration import Configuration, Graphs
from mxstack.release.items import Item
from mxstack.release.plan import Job
from mxstack.release.session import quietly

LOCKFILE, SBOM, RECEIPT = "conan.lock", "sbom.cdx.json", "check.json"


def install(graphs: Graphs, wanted: Configuration) -> tuple[Any, Any]:
    """Download or build the graph's binaries, and hold their files against their manifests."""
    api = graphs.session.api
    with quietly():
        graph, host = graphs.load(wanted)
        graph.report_graph_error()
        # With a bare "missing", Conan would take a binary of another C++ standard instead.
        api.graph.analyze_binaries(graph, ["missing:*"], remotes=graphs.remotes)
    nodes = graph.nodes[1:]
    if any(node.binary == "Build" for node in nodes):
        toolchain.require_for(host.serialize())
    with nullcontext() if any(node.binary != "Cache" for node in nodes) else quietly():
        api.install.install_binaries(graph, graphs.remotes)
    downloaded = {node.pref for node in nodes if node.binary == "Download"}
    faults = []
    for item in parcels.damaged(graphs.session, [node.pref for node in nodes]):
        if items.is_package(item) and item in downloaded:
            api.remove.package(item)
            faults.append(f"the download of {items.label(item)} is corrupt, and was discarded.")
        else:
            faults.append(
                f"{items.label(item)} has changed in the cache since it was made. "
                f"Remove it: `conan remove {item.repr_notime()}`."
            )
    if faults:
        raise Failure("\n".join(faults))
    return graph, host


def asked_against_built(graph: Any) -> list[report.Report]:
    reports = report.of_graph(graph.serialize()["nodes"].values())
    report.require_agreement(reports)
    return reports


def sbom(graph: Any) -> bytes:
    return json.dumps(cyclonedx_1_6(graph.nodes[1].conanfile), indent=2).encode()


def smoke_test(job: Job, catalogue: Catalogue, lockfile: Path) -> None:
    reference = job.configuration.reference
    with TemporaryDirectory() as scratch:
        try:
            conan.stream(
                *("test", catalogue.recipes[reference].test_package, reference),
                *("--build=never", "--no-remote", f"--lockfile={lockfile}"),
                *job.configuration.arguments(),
                f"--conf=tools.cmake.cmake_layout:test_folder={Path(scratch, 'smoke')}",
                # With this on, CTest is never started and the test seems to pass.
                "--conf=tools.build:skip_test=False",
            )
        except Failure as failure:
            raise Failure(f"{items.label(job.package)} failed its smoke test: {failure}") from None


def passed_before(receipt: Path, package: Item) -> bool:
    try:
        earlier = inputs.json_object(inputs.read(receipt))
    except (Failure, ValueError):
        return False
    return (earlier.get("package"), earlier.get("smoke_test")) == (package.repr_notime(), "passed")


def check(graphs: Graphs, catalogue: Catalogue, job: Job) -> Item:
    """The job's package revision, once it has passed all that can be run here."""
    api = graphs.session.api
    graph, host = install(graphs, job.configuration)
    package = graph.nodes[1].pref
    if package.package_id != job.package.package_id:
        raise Failure(f"{items.label(job.package)} has another package id when it is built alone.")
    own = asked_against_built(graph)[0]
    if (mark := Path(graph.nodes[1].conanfile.package_folder, helpers.check.STAND_IN)).exists():
        raise Failure(
            f"{items.label(job.package)} was built with {mark.read_text('utf-8')}, so it serves "
            "only to find errors. Publish from the target's own system."
        )
    folder = graphs.session.metadata(package) / "mxstack"
    if passed_before(folder / RECEIPT, package):
        return package
    folder.mkdir(parents=True, exist_ok=True)
    api.lockfile.update_lockfile(None, graph).save(str(folder / LOCKFILE))
    (folder / SBOM).write_bytes(sbom(graph))
    if job.can_run:
        toolchain.require_for(host.serialize())
        smoke_test(job, catalogue, folder / LOCKFILE)
    receipt = {
        "format": 1,
        "package": package.repr_notime(),
        "smoke_test": "passed" if job.can_run else "not run",
        **{name: asdict(own)[name] for name in ("asked", "built")},
    }
    (folder / RECEIPT).write_text(json.dumps(receipt, indent=2), "ascii")
    return package


def check_all(graphs: Graphs, catalogue: Catalogue, jobs: list[Job]) -> list[Item]:
    packages = []
    for number, job in enumerate(jobs, 1):
        print(f"[{number}/{len(jobs)}] Building and checking {items.label(job.package)}")
        packages.append(check(graphs, catalogue, job))
    return packages
