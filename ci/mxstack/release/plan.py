"""From configurations to the binaries that they need, each once, in Conan's build order."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from conan.api.model import PkgReference
from conan.errors import ConanException
from conan.tools.build import can_run

from mxstack import request, table, toolchain
from mxstack.errors import Failure
from mxstack.project import ROOT
from mxstack.release import items, matrix_file
from mxstack.release.catalogue import Catalogue
from mxstack.release.configuration import Configuration, Graphs
from mxstack.release.items import Item
from mxstack.release.remote import Remote
from mxstack.release.session import quietly

MATRIX = ROOT / "ci" / "matrix.yml"
# Conan copies a command line's profile arguments into the order, and reads them from this.
NO_ARGUMENTS = {
    f"{kind}_{context}": None
    for kind in ("profile", "settings", "options", "conf")
    for context in ("host", "build")
}


@dataclass(frozen=True)
class Job:
    """One binary. `configuration` builds it alone; `origin` is the one that asked for it."""

    package: Item
    configuration: Configuration
    origin: Configuration
    depends: tuple[Item, ...]
    can_run: bool
    # Why this machine cannot build it, if it cannot.
    obstacle: str

    @property
    def name(self) -> str:
        return f"{self.origin.key}-{self.package.ref.name}"


@dataclass
class Plan:
    # By package, and each after all that it depends on.
    jobs: dict[Item, Job] = field(default_factory=dict)
    refused: dict[Configuration, str] = field(default_factory=dict)
    duplicates: int = 0

    def require_accepted(self) -> None:
        if self.refused:
            raise Failure("refused.\n" + "\n".join(self.refused.values()))


def missing_tools(host: Any) -> str:
    if stand_in := host.conf.get("user.mxstack:stand_in"):
        return f"here it would be built with {stand_in}. Build on the target's own system."
    try:
        toolchain.require_for(host.serialize())
    except Failure as failure:
        return str(failure)
    return ""


def refusal(graph: Any) -> str:
    if graph.error:
        return " ".join(str(graph.error).split())
    invalid = ((node.ref, node.conanfile.info.invalid) for node in graph.nodes[1:])
    return " ".join(f"{ref}: {reason}" for ref, reason in invalid if reason)


def resolved_options(node: Any) -> tuple[str, ...]:
    """All options of a package and of those beneath it, with nothing left to its consumer."""
    return tuple(
        f"{each.ref.name}/*:{name}={value}"
        for each in node.subgraph().nodes
        for name, value in each.conanfile.options.items()
    )


def jobs_of(graphs: Graphs, wanted: Configuration, graph: Any, host: Any) -> Iterator[Job]:
    nodes = {node.pref.repr_notime(): node for node in graph.nodes[1:] if node.context == "host"}
    tools = missing_tools(host)
    order = graphs.session.api.graph.build_order(
        graph, "configuration", profile_args=SimpleNamespace(**NO_ARGUMENTS)
    )
    for level in order.install_build_order()["order"]:
        for step in level:
            if node := nodes.get(step["pref"]):
                yield Job(
                    PkgReference(node.ref, node.package_id),
                    replace(wanted, reference=str(node.ref), options=resolved_options(node)),
                    wanted,
                    tuple(PkgReference.loads(pref) for pref in step["depends"] if pref in nodes),
                    can_run(graph.root.conanfile),
                    tools or node.conanfile.info.cant_build or "",
                )


def add(plan: Plan, graphs: Graphs, wanted: Configuration, *, typed: bool) -> None:
    """`typed` options come from the command line, and nothing has checked their names yet."""
    with quietly():
        graph, host = graphs.load(wanted)
        if not graph.error:
            # Building everything gives exact package ids, whatever is cached or compatible.
            graphs.session.api.graph.analyze_binaries(graph, ["*"], remotes=[])
    reasons = [refusal(graph)]
    if typed and not graph.error:
        options = {option.partition("=")[0]: "" for option in wanted.options}
        reasons += request.misspelt(options, list(graph.serialize()["nodes"].values()))
    if any(reasons):
        plan.refused[wanted] = " ".join(filter(None, reasons))
        return
    before = len(plan.jobs)
    for job in jobs_of(graphs, wanted, graph, host):
        plan.jobs.setdefault(job.package, job)
    plan.duplicates += len(plan.jobs) == before


def of_request(graphs: Graphs, configurations: Iterable[Configuration]) -> Plan:
    plan = Plan()
    for wanted in configurations:
        add(plan, graphs, wanted, typed=True)
    plan.require_accepted()
    return plan


def read_matrix(graphs: Graphs, catalogue: Catalogue, file: Path) -> matrix_file.Matrix:
    names = [Path(name).as_posix() for name in graphs.session.api.profiles.list()]
    return matrix_file.read(file, catalogue, [n for n in names if not n.startswith("from-linux/")])


def of_matrix(
    graphs: Graphs,
    matrix: matrix_file.Matrix,
    *,
    profiles: Collection[str] = (),
    conf: Sequence[str] = (),
    job: str | None = None,
) -> Plan:
    """The whole matrix, or its part for some profiles, or one job and what that depends on."""
    listed = {wanted.profiles[0] for wanted in matrix.lines}
    if unlisted := sorted(set(profiles) - listed):
        raise Failure(f"{matrix.file} builds nothing for {', '.join(unlisted)}.")
    key, _, name = (job or "").partition("-")
    plan = Plan(duplicates=matrix.repeated)
    for wanted, line in matrix.lines.items():
        if wanted.profiles[0] in (profiles or listed) and (job is None or wanted.key == key):
            try:
                add(plan, graphs, replace(wanted, conf=tuple(conf)), typed=False)
            except ConanException as error:
                raise Failure(f"{matrix.file}:{line}: {wanted}: {error}") from error
    if job is not None:
        plan.require_accepted()
        needed = {package for package in plan.jobs if package.ref.name == name}
        if not needed:
            raise Failure(f"{matrix.file} has no job '{job}'. Plan and build from one commit.")
        for package in reversed(plan.jobs):
            needed.update(plan.jobs[package].depends if package in needed else ())
        plan.jobs = {package: each for package, each in plan.jobs.items() if package in needed}
    return plan


def lacking(plan: Plan, remotes: Sequence[Remote]) -> list[Job]:
    return [job for job in plan.jobs.values() if not any(r.binary(job.package) for r in remotes)]


def stages(jobs: Iterable[Job]) -> dict[Item, int]:
    """Each job's stage, from 1. The jobs of one stage can run at the same time."""
    numbers: dict[Item, int] = {}
    for job in jobs:
        numbers[job.package] = 1 + max((numbers.get(each, 0) for each in job.depends), default=0)
    return numbers


def possible_here(jobs: Iterable[Job]) -> list[Job]:
    """The jobs that this machine can do. It prints why it leaves the others."""
    possible = []
    left: set[Item] = set()
    for job in jobs:
        waits = "it needs a package that is left too." if left.intersection(job.depends) else ""
        if reason := job.obstacle or waits:
            print(f"Left for another machine: {items.label(job.package)}: {reason}")
            left.add(job.package)
        else:
            possible.append(job)
    return possible


def render(jobs: Sequence[Job]) -> str:
    stage = stages(jobs)
    rows = [
        [str(stage[job.package]), items.label(job.package), str(job.origin)]
        for job in sorted(jobs, key=lambda job: stage[job.package])
    ]
    return table.render(["stage", "package", "first needed by"], rows)
