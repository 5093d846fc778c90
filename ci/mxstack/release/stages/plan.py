"""Stage 2: list the distinct binaries that the graphs need, and find those that are missing."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from mxstack import table, toolchain
from mxstack.conan import ConanFailed, quietly
from mxstack.errors import Failure, Refused
from mxstack.graph import Package
from mxstack.items import Item
from mxstack.project import ROOT
from mxstack.release import matrix_file
from mxstack.release.configuration import Configuration
from mxstack.release.servers.remote import Remote
from mxstack.release.stages.resolve import Resolved, Resolver

MATRIX = ROOT / "ci" / "matrix.yml"


@dataclass(frozen=True)
class Job:
    """One binary. `configuration` builds it alone; `origin` is the one that asked for it."""

    package: Item
    configuration: Configuration
    origin: Configuration
    depends: tuple[Item, ...]
    # The recipes that the build needs: its own, its dependencies' and those of the profile's tools.
    recipes: tuple[Item, ...]
    can_run: bool
    # Why this machine cannot build it, if it cannot.
    obstacle: str

    @property
    def name(self) -> str:
        return f"{self.origin.key}-{self.package.name}"


@dataclass
class Plan:
    # Keyed by package, in dependency order.
    jobs: dict[Item, Job] = field(default_factory=dict)
    refused: dict[Configuration, str] = field(default_factory=dict)
    duplicates: int = 0

    def add(self, resolved: Resolved) -> None:
        before, tools = len(self.jobs), missing_tools(resolved)
        for_building = [each for each in resolved.graph.every if not each.for_host]
        for package in resolved.graph.in_build_order():
            job = Job(
                package.item.any_build,
                alone(package, resolved.configuration),
                resolved.configuration,
                tuple(need.item.any_build for need in package.requires if need.for_host),
                tuple(each.item.recipe for each in (*package.with_needs(), *for_building)),
                resolved.can_run,
                package.unbuildable or tools,
            )
            self.jobs.setdefault(job.package, job)
        self.duplicates += len(self.jobs) == before

    def show_refused(self) -> None:
        for configuration, reason in self.refused.items():
            print(f"Refused: {configuration}\n  {reason}")


def missing_tools(resolved: Resolved) -> str:
    try:
        toolchain.require_for(resolved.host)
    except Failure as failure:
        return str(failure)
    return ""


def alone(package: Package, origin: Configuration) -> Configuration:
    """A configuration that builds only this package, with the same package id.

    It spells out every option of the package and its dependencies, since a consumer may have set
    some.
    """
    options = tuple(
        f"{each.name}/*:{name}={value}"
        for each in package.with_needs()
        for name, value in each.options.items()
    )
    return replace(origin, reference=package.item.reference, options=options, beside=())


def of_request(results: Iterable[Resolved]) -> Plan:
    plan = Plan()
    for resolved in results:
        plan.add(resolved)
    return plan


def read_matrix(resolver: Resolver, file: Path) -> matrix_file.Matrix:
    with quietly():
        names = [Path(name).as_posix() for name in resolver.conan.api.profiles.list()]
    profiles = [name for name in names if not name.startswith("from-linux/")]
    return matrix_file.read(file, resolver.catalogue, profiles)


def of_matrix(
    resolver: Resolver,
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
                plan.add(resolver.accepted(replace(wanted, conf=tuple(conf), real=True)))
            except Refused as refused:
                if job is not None:
                    raise
                plan.refused[wanted] = " ".join(refused.reasons)
            except ConanFailed as error:
                raise Failure(f"{matrix.file}:{line}: {wanted}: {error}") from error
    if job is not None:
        needed = {package for package in plan.jobs if package.name == name}
        if not needed:
            raise Failure(f"{matrix.file} has no job '{job}'. Plan and build from one commit.")
        for package in reversed(plan.jobs):
            needed.update(plan.jobs[package].depends if package in needed else ())
        plan.jobs = {package: each for package, each in plan.jobs.items() if package in needed}
    return plan


def recipes_of(jobs: Iterable[Job]) -> list[Item]:
    """The recipes of these jobs and of their dependencies, which need not be jobs themselves."""
    return list(dict.fromkeys(recipe for job in jobs for recipe in job.recipes))


def lacking(plan: Plan, remotes: Sequence[Remote]) -> list[Job]:
    return [job for job in plan.jobs.values() if not any(r.binary(job.package) for r in remotes)]


def levels(jobs: Iterable[Job]) -> dict[Item, int]:
    """Each job's level, from 1. The jobs of one level can run at the same time."""
    numbers: dict[Item, int] = {}
    for job in jobs:
        numbers[job.package] = 1 + max((numbers.get(each, 0) for each in job.depends), default=0)
    return numbers


def possible_here(jobs: Iterable[Job]) -> list[Job]:
    """The jobs that this machine can build. Prints the reason for skipping each of the others."""
    possible = []
    left: set[Item] = set()
    for job in jobs:
        waits = (
            "it needs a package that was also skipped." if left.intersection(job.depends) else ""
        )
        if reason := job.obstacle or waits:
            print(f"Left for another machine: {job.package.label}: {reason}")
            left.add(job.package)
        else:
            possible.append(job)
    return possible


def render(jobs: Sequence[Job]) -> str:
    level = levels(jobs)
    rows = [
        [str(level[job.package]), job.package.label, str(job.origin)]
        for job in sorted(jobs, key=lambda job: level[job.package])
    ]
    return table.render(["stage", "package", "first needed by"], rows)
