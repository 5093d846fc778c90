"""Compares cached packages with their settings and options, using the recipes' own checker."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from conan.errors import ConanException

from mxstack import helpers, table
from mxstack.errors import Failure
from mxstack.graph import Graph
from mxstack.helpers import check
from mxstack.project import is_ours

READERS = {
    "fftw": helpers.facts_replacement.read,
    "intel-compiler-rt": helpers.facts_runtime.read,
    "intel-dpcpp": helpers.facts_compiler.read,
    "intel-mpi": helpers.facts_runtime.read,
    "intel-opencl-rt": helpers.facts_runtime.read,
    "intel-sycl-rt": helpers.facts_runtime.read,
    "intel-openmp": helpers.facts_runtime.read,
    "intel-tbb": helpers.facts_runtime.read,
    "mkl": helpers.facts_mkl.read,
    "mkl-fftw": helpers.facts_replacement.read,
    "mkl-openblas": helpers.facts_replacement.read,
    "mxnet-core": helpers.facts_core.read,
    "mxnet-headers": helpers.facts_headers.read,
    "onednn": helpers.onednn.read,
    "openblas": helpers.facts_replacement.read,
}


@dataclass(frozen=True)
class Report:
    reference: str
    package_id: str
    asked: dict[str, str]
    built: dict[str, str]
    differences: list[str]
    known_faults: list[str]


def examine(reference: str, package_id: str, info: Mapping[str, Any], folder: Path) -> Report:
    """`info` has the package's settings and options, as `conan list` and graphs give them."""
    reference = reference.partition("#")[0]
    name, _, version = reference.partition("@")[0].partition("/")
    request = check.request(version, info.get("settings", {}), info.get("options", {}))
    try:
        built = READERS[name](folder)
    except ConanException as error:
        raise Failure(f"{reference}:{package_id} is damaged. {error}") from error
    asked = {key: request[key] for key in built if key in request}
    faults = [] if built.get("origin") == "source" else helpers.index.faults(name, version)
    return Report(reference, package_id, asked, built, check.differences(asked, built), faults)


def of_graph(graph: Graph) -> list[Report]:
    """A report on each of our packages that a graph has installed for the host."""
    return [
        examine(each.item.reference, each.item.package_id, each.json["info"], each.folder)
        for each in graph.packages
        if is_ours(each.item.reference)
    ]


def render(reports: Iterable[Report]) -> str:
    rows, notes = [], []
    for report in reports:
        notes += [f"Known fault of {report.reference}: {each}" for each in report.known_faults]
        labels = [report.reference, report.package_id[:12]]
        for key, built in report.built.items():
            mark = "  <- DIFFERS" if key in report.differences else ""
            label = labels.pop(0) if labels else ""
            rows.append([label, key, report.asked.get(key, "-"), built.replace("|", " or ") + mark])
    return "\n".join(
        [table.render(["package", "fact", "asked", "built"], rows), *dict.fromkeys(notes)]
    )


def require_agreement(reports: Iterable[Report]) -> None:
    wrong = [f"{r.reference} ({', '.join(r.differences)})" for r in reports if r.differences]
    if wrong:
        raise Failure(f"not what was asked for: {'; '.join(wrong)}.")
