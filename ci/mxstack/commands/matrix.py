"""Plan the builds of ci/matrix.yml, then build the missing ones or print them for GitHub."""

import argparse
import json
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

from mxstack import steps
from mxstack.errors import Failure
from mxstack.home_setup import with_profiles
from mxstack.release.matrix_file import Matrix
from mxstack.release.servers.remote import Remote
from mxstack.release.stages import check, plan, resolve

# The workflow has a job for each stage: a runtime, MKL on it, oneDNN on MKL, and the core.
STAGES = 4
GITHUB_JOB_LIMIT = 256


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", type=Path, default=plan.MATRIX, help="default: ci/matrix.yml")
    add(
        "-r",
        "--remote",
        action="append",
        default=[],
        help="skip the binaries that this remote already has",
    )
    add("-pr", "--profile", action="append", default=[], help="plan only for this profile")
    add("-c", "--conf", action="append", default=[], help="a conf for every build")
    steps.add_arguments(parser)
    instead = parser.add_mutually_exclusive_group().add_argument
    instead("--dry-run", action="store_true", help="print the plan, and build nothing")
    instead("--github", action="store_true", help="print a GitHub Actions matrix for each stage")


def for_github(matrix: Matrix, jobs: Sequence[plan.Job]) -> str:
    stage = plan.levels(jobs)
    stages: list[list[dict[str, str]]] = [[] for _ in range(max([STAGES, *stage.values()]))]
    for job in jobs:
        profile = job.origin.profiles[0]
        if profile not in matrix.runners:
            raise Failure(f"{matrix.file}: name a runner for {profile} under `runners`.")
        title = f"{job.package.label} {profile}"
        entry = {"job": job.name, "title": title, "runner": matrix.runners[profile]}
        stages[stage[job.package] - 1].append(entry)
    if len(stages) > STAGES or max(map(len, stages)) > GITHUB_JOB_LIMIT:
        raise Failure(
            f"the workflow allows {STAGES} stages of {GITHUB_JOB_LIMIT} jobs, and this plan has "
            f"stages of {', '.join(str(len(each)) for each in stages)}. Split it with -pr."
        )
    return json.dumps({f"stage{n}": {"include": each} for n, each in enumerate(stages, 1)})


def run(args: argparse.Namespace) -> None:
    conan = with_profiles()
    remotes = [Remote(conan, name) for name in args.remote]
    for remote in remotes:
        if remote.log_in_if_given():
            remote.connection.share_login()
    resolver = resolve.Resolver(conan, args.remote)
    matrix = plan.read_matrix(resolver, args.file)
    planned = plan.of_matrix(resolver, matrix, profiles=args.profile, conf=args.conf)
    jobs = plan.lacking(planned, remotes)
    with redirect_stdout(sys.stderr if args.github else sys.stdout):
        planned.show_refused()
        print(plan.render(jobs) if jobs else "Nothing to build.")
        print(
            f"Configurations dropped: {matrix.excluded} excluded, {planned.duplicates} duplicate, "
            f"{len(planned.refused)} refused. Binaries: {len(planned.jobs)} needed, "
            f"{len(planned.jobs) - len(jobs)} on the remote, {len(jobs)} to build."
        )
        for remote in remotes if len(jobs) == len(planned.jobs) else ():
            if hint := remote.hint_at_login():
                print(f"{remote.name} shows none of them.{hint}")
    if args.github:
        print(for_github(matrix, jobs))
    elif jobs and not args.dry_run:
        shown = steps.Steps(conan.home, "matrix", verbose=args.verbose)
        checked = check.after_building(resolver, plan.possible_here(jobs), shown)
        untested = f"{sum(not each.tested for each in checked)} of those cannot run here"
        print(f"Built and checked {len(checked)} of {len(jobs)}; {untested}.")
