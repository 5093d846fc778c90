"""Stage 4: check a binary against its manifest and the request, test it, and record the result."""

import json
from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from mxstack import helpers, items, report, toolchain
from mxstack.conan import Conan, quietly
from mxstack.errors import Failure
from mxstack.items import Item
from mxstack.release import inputs, sbom
from mxstack.release.stages import build
from mxstack.release.stages.build import Built
from mxstack.release.stages.plan import Job, recipes_of
from mxstack.release.stages.resolve import MISSING, Resolver
from mxstack.steps import Steps

LOCKFILE, SBOM, RECEIPT = "conan.lock", "sbom.cdx.json", "check.json"
# With skip_test on, CTest never starts and the test appears to pass.
NO_SKIPPING = "--conf=tools.build:skip_test=False"


@dataclass(frozen=True)
class Checked:
    """A package revision that has passed every check that this machine can run."""

    item: Item
    tested: bool


def require_intact(
    conan: Conan, packages: Sequence[Item], downloaded: Container[Item] = ()
) -> None:
    with quietly():
        found = conan.api.cache.check_integrity(items.package_list(packages), return_pkg_list=True)
    damaged = {each.repr_notime() for recipe, own in found.items() for each in own or [recipe]}
    faults = []
    for item in (each for p in packages for each in (p.recipe, p) if str(each) in damaged):
        if item.any_build in downloaded:
            conan.run("remove", item, "--confirm")
            faults.append(f"the download of {item.label} is corrupt, and was discarded.")
        else:
            faults.append(
                f"{item.label} has changed in the cache since it was made. "
                f"Remove it: `conan remove {item}`."
            )
    if faults:
        raise Failure("\n".join(faults))


def files(built: Built) -> list[report.Report]:
    """The static checks: cache integrity, and that the files match the request."""
    packages = [package.item for package in built.graph.every]
    require_intact(built.resolved.conan, packages, built.downloaded)
    reports = report.of_graph(built.graph)
    report.require_agreement(reports)
    return reports


def smoke_test(resolver: Resolver, built: Built, steps: Steps, *arguments: str) -> None:
    wanted = built.resolved.configuration
    toolchain.require_for(built.resolved.host)
    # Visual Studio's build servers outlive the build, and keep its files open.
    folder = TemporaryDirectory(ignore_cleanup_errors=True)
    title = f"Testing {wanted.reference}"
    with folder as scratch, build.locked(built.resolved) as lockfile, steps.step(title) as step:
        steps.conan(
            step,
            *("test", resolver.catalogue.recipe(wanted.reference).test_package, wanted.reference),
            *(*wanted.arguments(), *arguments, *lockfile, *built.resolved.conan.arguments),
            f"--conf=tools.cmake.cmake_layout:test_folder={Path(scratch, 'smoke')}",
            failure=f"{built.graph.top.item.label} failed its smoke test",
        )
        skipped = built.resolved.host["conf"].get("tools.build:skip_test")
        ran = built.resolved.can_run and (NO_SKIPPING in arguments or not skipped)
        step.outcome = "smoke test passed" if ran else "linked, not run"


def passed_before(receipt: Path, package: Item) -> bool:
    try:
        earlier = inputs.json_object(inputs.read(receipt))
    except (Failure, ValueError):
        return False
    return (earlier.get("package"), earlier.get("smoke_test")) == (str(package), "passed")


def run(resolver: Resolver, job: Job, built: Built, steps: Steps) -> Checked:
    package = built.graph.top
    if package.item.any_build != job.package:
        raise Failure(f"{job.package.label} has another package id when it is built alone.")
    own = files(built)[0]
    if (mark := package.folder / helpers.check.STAND_IN).exists():
        raise Failure(
            f"{job.package.label} was built with {mark.read_text('utf-8')}, so it is only for "
            "testing. Publish from the target's own system."
        )
    folder = built.resolved.conan.metadata_folder(package.item) / "mxstack"
    if passed_before(folder / RECEIPT, package.item):
        return Checked(package.item, tested=True)
    folder.mkdir(exist_ok=True)
    (folder / LOCKFILE).write_bytes(built.resolved.lockfile)
    (folder / SBOM).write_bytes(sbom.of(built.graph, built.resolved.host))
    if job.can_run:
        smoke_test(resolver, built, steps, "--build=never", "--no-remote", NO_SKIPPING)
    receipt = {
        "format": 1,
        "package": str(package.item),
        "smoke_test": "passed" if job.can_run else "not run",
        "asked": own.asked,
        "built": own.built,
    }
    (folder / RECEIPT).write_text(json.dumps(receipt, indent=2), "ascii")
    return Checked(package.item, job.can_run)


def after_building(resolver: Resolver, jobs: Sequence[Job], steps: Steps) -> list[Checked]:
    """Build and check the jobs in order, so that nothing is built on an unchecked package."""
    checked = []
    resolver.caches.build_together(recipes_of(jobs))
    for number, job in enumerate(jobs, 1):
        print(f"[{number}/{len(jobs)}] Building and checking {job.package.label}")
        built = build.run(resolver, resolver.accepted(job.configuration, MISSING), steps)
        checked.append(run(resolver, job, built, steps))
    return checked
