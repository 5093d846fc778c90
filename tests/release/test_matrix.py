import json
import re
import shutil
import subprocess
import sys

import pytest
import yaml

from release.rig.site import OPENMP, TBB
from support.home import ROOT


def write(folder, *builds, **more):
    (folder / "matrix.yml").write_text(yaml.safe_dump({"builds": list(builds), **more}))
    return folder / "matrix.yml"


def test_the_shipped_matrix_is_accepted_and_staged(site):
    done = site().mxstack("matrix", "--github")
    assert "0 refused" in done.stderr
    stages = [stage["include"] for stage in json.loads(done.stdout).values()]
    jobs = [job for stage in stages for job in stage]
    assert len({job["job"] for job in jobs}) == len(jobs)
    assert {job["runner"].partition("-")[0] for job in jobs} == {"ubuntu", "windows", "macos"}
    linux = {
        job["title"].partition("/")[0]: number
        for number, stage in reversed(list(enumerate(stages)))
        for job in stage
        if job["title"].endswith(" linux-gcc")
    }
    assert linux["mkl"] < linux["mxnet-headers"] < linux["mxnet-core"]


def test_duplicates_are_dropped_and_refusals_explained(site, tmp_path):
    file = write(
        tmp_path,
        {"package": "mkl", "profiles": ["linux-gcc", "linux-armv8"]},
        {"package": "mkl", "profiles": "linux-gcc"},
        {"package": "mkl", "profiles": "linux-gcc", "options": {"interface": "lp64"}},
        {"package": "mxnet-core", "profiles": "linux-gcc", "options": {"mkl:threading": "tbb"}},
    )
    plan = site().mxstack("matrix", file, "--dry-run").stdout
    assert re.search(r"Refused: mkl/\S+ linux-armv8\n.*Intel builds MKL for", plan)
    assert re.search(r"Refused: mxnet-core.*\n.*threading runtime", plan)
    assert "2 duplicate, 2 refused" in plan and "1 to build" in plan


@pytest.mark.full("release")
def test_machines_share_the_jobs_that_the_remote_lacks(site, stocked, keys, tmp_path):
    hostile = "a b; $(touch hit) ${{ x }} `y` --conf=z"
    planner, worker = site(team=stocked.url), site(team=stocked.url)
    for machine in (planner, worker):
        shutil.copy(machine.folder / "profiles/linux-gcc", machine.folder / "profiles" / hostile)
    builds = ({"package": name, "profiles": hostile} for name in ("intel-tbb", "intel-openmp"))
    file = write(tmp_path, *builds, runners={hostile: "self-hosted"})
    publish = ("publish", "--matrix", file, "--to=team", "--key", keys.private)

    planner.mxstack(*publish, "--recipes-only")
    stages = json.loads(planner.mxstack("matrix", file, "-r=team", "--github").stdout)
    [job] = [job for stage in stages.values() for job in stage["include"]]
    assert job["title"].startswith(OPENMP) and job["title"].endswith(hostile)
    assert re.fullmatch(r"[a-z0-9-]+", job["job"])
    worker.mxstack(*publish, f"--job={job['job']}")
    assert "Nothing to build" in planner.mxstack("matrix", file, "-r=team").stdout
    assert not list(tmp_path.rglob("hit"))


@pytest.mark.full("release")
def test_it_builds_here_what_it_can(site, server, tmp_path):
    file = write(
        tmp_path,
        {"package": "intel-tbb", "profiles": "linux-gcc"},
        {"package": "onednn", "profiles": ["macos-armv8"]},
    )
    machine = site(team=server.url)
    done = machine.mxstack("matrix", file, "-v")
    assert "Left for another machine: onednn" in done.stdout and "1 of 2" in done.stdout
    assert "tests passed" in done.stderr
    published = machine.mxstack("publish", "--matrix", file, "--to=team")
    assert "Testing" not in published.log
    site(team=server.url).consume(TBB)


# A process counts the memory of the one that started it, so that must be a small one.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


def cost(machine, file):
    """Processor seconds and peak megabytes of one plan, and how many binaries it has."""
    command = (sys.executable, "-P", "-m", "mxstack", "matrix", file, "--dry-run")
    output = subprocess.check_output(
        (sys.executable, "-c", MEASURE, *command), env=machine.env, text=True
    )
    seconds, megabytes = map(float, output.split()[-2:])
    return seconds, megabytes, int(re.search(r"(\d+) needed", output)[1])


@pytest.mark.full("release")
def test_ten_times_the_matrix_costs_at_most_ten_times_as_much(site, tmp_path):
    machine = site()
    shipped = yaml.safe_load((ROOT / "ci/matrix.yml").read_text())
    builds = []
    for copy in range(10):
        # Each copy's binaries get package ids of their own, so none is dropped as a duplicate.
        conf = f"[conf]\nuser.test:copy={copy}\ntools.info.package_id:confs=['user.test:copy']\n"
        for name in shipped["runners"]:
            (machine.folder / f"profiles/{name}-{copy}").write_text(f"include({name})\n{conf}")
        for build in shipped["builds"]:
            names = [build["profiles"]] if isinstance(build["profiles"], str) else build["profiles"]
            builds.append({**build, "profiles": [f"{name}-{copy}" for name in names]})
    once, tenfold = cost(machine, ROOT / "ci/matrix.yml"), cost(machine, write(tmp_path, *builds))
    print(f"seconds, megabytes, binaries: {once} and {tenfold}")
    assert tenfold[2] == 10 * once[2]
    assert tenfold[0] < 11 * once[0] and tenfold[1] < 10 * once[1]
