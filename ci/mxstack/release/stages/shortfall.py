"""The end of stage 2, for `publish`: what a remote lacks, and whether uploading it is allowed."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from mxstack.errors import Failure
from mxstack.items import Item
from mxstack.release import signing
from mxstack.release.servers.remote import Remote
from mxstack.release.stages.plan import Job, Plan, possible_here


@dataclass(frozen=True)
class Shortfall:
    # The revisions that the remote has for the plan's recipes and binaries.
    present: list[Item]
    recipes: list[Item]
    jobs: list[Job]

    def in_upload_order(self, packages: Sequence[Item]) -> list[Item]:
        """Put each recipe just before its first binary, so that it is only briefly without one."""
        pairs = ([p.recipe, p] if p.recipe in self.recipes else [p] for p in packages)
        return list(dict.fromkeys([*(item for pair in pairs for item in pair), *self.recipes]))


def of(plan: Plan, remote: Remote, *, binaries: bool, only_possible: bool) -> Shortfall:
    has = [each for each in dict.fromkeys(p.recipe for p in plan.jobs) if remote.has(each)]
    for recipe in filter(remote.is_superseded, has):
        print(f"{remote.name} has a later revision than {recipe.label}, and keeps it.")
    published = {package: remote.binary(package) for package in plan.jobs}
    jobs = [job for package, job in plan.jobs.items() if binaries and not published[package]]
    jobs = possible_here(jobs) if only_possible else jobs
    packages = [job.package for job in jobs] if binaries else plan.jobs
    recipes = [each for each in dict.fromkeys(p.recipe for p in packages) if each not in has]
    return Shortfall([*has, *filter(None, published.values())], recipes, jobs)


def require_signed(remote: Remote, present: Sequence[Item]) -> None:
    names = {item: remote.files(item) for item in present}
    if unsigned := [item.label for item in present if signing.SIGNATURE not in names[item]]:
        raise Failure(
            f"{remote.name} already has these unsigned, and a published revision is never changed: "
            f"{', '.join(unsigned)}. Remove them there, or publish with no key."
        )
    for item in present:
        with TemporaryDirectory() as scratch:
            lists = remote.fetch(item, signing.lists_among(names[item]), Path(scratch))
            signing.require_complete(item, lists, names[item])


def require_allowed(remote: Remote, jobs: Sequence[Job], *, alone: bool, untested: bool) -> None:
    needed = {package for job in jobs for package in job.depends}
    if alone and (lacked := [job.package.label for job in jobs if job.package in needed]):
        raise Failure(
            f"this job needs {', '.join(lacked)}, which {remote.name} lacks. Fix the job that "
            "builds it, and run both again."
        )
    if not untested and (foreign := [job.package.label for job in jobs if not job.can_run]):
        raise Failure(
            f"this machine cannot run the smoke test of {', '.join(foreign)}. "
            "Publish from one that can, or pass --allow-untested."
        )
    if revived := ", ".join(job.package.label for job in jobs if remote.revives(job.package)):
        raise Failure(
            f"{remote.name} has later recipes, and uploading {revived} would make these older ones "
            "the latest again. Publish from the later commit."
        )
