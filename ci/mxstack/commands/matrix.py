"""Plan the builds of ci/matrix.yml, and build here what the remote lacks or print it for GitHub."""

import argparse
import json
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

from mxstack.errors import Failure
from mxstack.release import checks, items, plan
from mxstack.release.catalogue import Catalogue
from mxstack.release.configuration import Graphs
from mxstack.release.matrix_file import Matrix
from mxstack.release.remote import Remote
from mxstack.release.session import Session, conan_errors

# The workflow has a job for each stage: a runtime, MKL on it, oneDNN on MKL, and the core.
STAGES = 4
GITHUB_JOB_LIMIT = 256


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", type=Path, default=plan.MATRIX, help="default: ci/matrix.yml")
    add("-r", "--remote", action="append", default=[], help="leave out what this remote has")
    add("-pr", "--profile", action="append", default=[], help="plan only for this profile")
    add("-c", "--conf", action="append", default=[], help="a conf for every build")
    instead = parser.add_mutually_exclusive_group().add_argument
    instead("--dry-run", action="store_true", help="print the plan, and build nothing")
    instead("--github", action="store_true", help="print a GitHub Actions matrix for each stage")


def for_github(matrix: Matrix, jobs: Sequence[plan.Job]) -> str:
    stage = plan.stages(jobs)
    stages: list[list[dict[str, str]]] = [[] for _ in range(max([STAGES, *stage.values()]))]
    for job in jobs:
        profile = job.origin.profiles[0]
        if profile not in matrix.runners:
            raise Failure(f"{matrix.file}: name a runner for {profile} under `runners`.")
        title = f"{items.label(job.package)} {profile}"
        entry = {"job": job.name, "title": title, "runner": matrix.runners[profile]}
        stages[stage[job.package] - 1].append(entry)
    if len(stages) > STAGES or max(map(len, stages)) > GITHUB_JOB_LIMIT:
        raise Failure(
            f"the workflow takes {STAGES} stages of {GITHUB_JOB_LIMIT} jobs, and this plan has "
            f"stages of {', '.join(str(len(each)) for each in stages)}. Split it with -pr."
        )
    return json.dumps({f"stage{n}": {"include": each} for n, each in enumerate(stages, 1)})


@conan_errors()
def run(args: argparse.Namespace) -> None:
    session = Session()
    catalogue = Catalogue(session)
    remotes = [Remote(session, name) for name in args.remote]
    for remote in remotes:
        remote.log_in_if_given()
    graphs = Graphs(session, [remote.conan for remote in remotes])
    matrix = plan.read_matrix(graphs, catalogue, args.file)
    planned = plan.of_matrix(graphs, matrix, profiles=args.profile, conf=args.conf)
    jobs = plan.lacking(planned, remotes)
    with redirect_stdout(sys.stderr if args.github else sys.stdout):
        for configuration, reason in planned.refused.items():
            print(f"Refused: {configuration}\n  {reason}")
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
        here = plan.possible_here(jobs)
        checks.check_all(graphs, catalogue, here)
        untested = sum(not job.can_run for job in here)
        print(f"Built and checked {len(here)} of {len(jobs)}; {untested} of those cannot run here.")
