"""Everything that `mxstack inspect FILE` finds, and its text form."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from mxstack import table
from mxstack.inspection import blas, kernels, mkl, onednn, openmp
from mxstack.inspection.mkl import Mkl
from mxstack.inspection.onednn import OneDnn
from mxstack.inspection.openmp import OpenMp
from mxstack.inspection.process import Library, Problem, Process


@dataclass(frozen=True)
class Findings:
    file: str
    format: str
    arch: str
    mkl: list[Mkl]
    onednn: list[OneDnn]
    openmp: list[OpenMp]
    other_blas: list[str]
    libraries: list[Library]
    problems: list[Problem]


def examine(path: Path, environment: Mapping[str, str]) -> Findings:
    process = Process(path, environment)
    mkl.load_layers(process)
    mkls, onednns, runtimes = mkl.copies(process), onednn.copies(process), openmp.runtimes(process)
    problems = [
        *mkl.missing_layers(process),
        *kernels.problems(process),
        *blas.problems(process, mkls),
        *openmp.problems(process, runtimes),
        *onednn.problems(process, onednns),
    ]
    return Findings(
        file=str(process.root.path),
        format=process.root.format,
        arch=process.root.arch,
        mkl=mkls,
        onednn=list(onednns.values()),
        openmp=runtimes,
        other_blas=[str(file.path) for file in blas.others(process)],
        libraries=process.libraries,
        problems=list(dict.fromkeys([*process.problems, *problems])),
    )


def render(found: Findings) -> str:
    rows = []
    for each in found.mkl:
        rows += [
            ["MKL", f"{each.release}, {each.linkage}", each.file],
            ["  integers", each.interface, ""],
            ["  calling convention", each.convention, ""],
            ["  threading", each.threading, ""],
        ]
    for copy in found.onednn:
        rows += [
            ["oneDNN", f"{copy.version}, {copy.linkage}", copy.file],
            ["  threading", copy.threading, ""],
        ]
    rows += [["OpenMP", each.runtime, each.file] for each in found.openmp]
    rows += [["Other BLAS", "", file] for file in found.other_blas]
    kinds = {"MKL": found.mkl, "oneDNN": found.onednn, "OpenMP": found.openmp}
    rows += [[name, "none", ""] for name, present in kinds.items() if not present]

    lines = [f"{found.file}: {found.format}, {found.arch}", ""]
    lines += [table.render(["library", "found", "file"], rows), ""]
    if system := [library.name for library in found.libraries if library.from_system]:
        lines.append(f"Expected from the system: {', '.join(system)}.")
    reported = " ".join(problem.message for problem in found.problems)
    for copy in found.onednn:
        unreached = (fault for fault in copy.known_faults if fault not in reported)
        lines += [f"A known fault of oneDNN that this does not reach: {f}" for f in unreached]
    for problem in found.problems:
        lines += [f"PROBLEM, {problem.kind}: {problem.message}", f"  Cure: {problem.cure}"]
    return "\n".join(lines if found.problems else [*lines, "No problems found."])
