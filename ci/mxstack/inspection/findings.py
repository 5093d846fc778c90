"""Everything that `mxstack inspect FILE` finds, and its text form."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from mxstack import table
from mxstack.inspection import blas, kernels, mkl, mkl_layers, onednn, openmp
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
    mkl_layers.load_layers(process)
    mkls, onednns, runtimes = mkl.copies(process), onednn.copies(process), openmp.runtimes(process)
    problems = [
        *mkl_layers.missing_layers(process),
        *mkl.problems(process),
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


def verdict(found: Findings) -> str:
    kinds = dict.fromkeys(problem.kind for problem in found.problems)
    return f"{found.file} has problems: {', '.join(kinds)}."


def rows_of(found: Findings) -> Iterator[list[str]]:
    absent = " ".join(each.name.lower() for each in found.libraries if not each.path)
    for each in found.mkl:
        yield ["MKL", f"{each.release}, {each.linkage}", each.file]
        yield ["  integers", each.interface, ""]
        yield ["  calling convention", each.convention, ""]
        yield ["  threading", each.threading, ""]
    if not found.mkl:
        yield ["MKL", "not found" if "mkl_" in absent else "none", ""]
    for copy in found.onednn:
        yield ["oneDNN", f"{copy.version}, {copy.linkage}", copy.file]
        yield ["  threading", copy.threading, ""]
    if not found.onednn:
        yield ["oneDNN", "not found" if "dnnl" in absent else "none", ""]
    yield from [["OpenMP", one.runtime, one.file] for one in found.openmp] or [
        ["OpenMP", "none", ""]
    ]
    yield from (["Other BLAS", "", file] for file in found.other_blas)


def render(found: Findings) -> str:
    lines = [f"{found.file}: {found.format}, {found.arch}", ""]
    lines += [table.render(["library", "found", "file"], rows_of(found)), ""]
    if system := [library.name for library in found.libraries if library.from_system]:
        lines.append(f"Expected from the system: {', '.join(system)}.")
    reported = " ".join(problem.message for problem in found.problems)
    for copy in found.onednn:
        unreached = (fault for fault in copy.known_faults if fault not in reported)
        lines += [
            f"This oneDNN has a known fault, in a function that nothing here calls: {f}"
            for f in unreached
        ]
    for problem in found.problems:
        lines += [f"PROBLEM, {problem.kind}: {problem.message}", f"  Cure: {problem.cure}"]
    return "\n".join(lines if found.problems else [*lines, "No problems found."])
