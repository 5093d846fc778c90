"""The workflows' conditions and scripts, as far as they can be run away from GitHub."""

import json
import os
import re
import shlex

import pytest
import yaml

from mxstack.commands.matrix import STAGES
from release.rig import tools
from support.home import ROOT, run

WORKFLOWS = ROOT / ".github/workflows"
JOBS = yaml.safe_load((WORKFLOWS / "release.yml").read_text())["jobs"]
STAGE = yaml.safe_load((WORKFLOWS / "stage.yml").read_text())["jobs"]["publish"]
STACK = WORKFLOWS / "stack.yml"
# The first major version of each action that runs on Node 24. The runners have no Node 20.
ON_NODE_24 = {"actions/checkout": 5, "actions/setup-python": 6, "actions/upload-artifact": 6}


def test_the_workflows_pass_actionlint(checkout):
    # It follows a call to another workflow only inside a repository.
    run("git", "init", "--quiet", checkout)
    run(tools.conda_program("actionlint"), cwd=checkout)
    assert list(JOBS) == ["plan", *(f"stage{n + 1}" for n in range(STAGES))]


def test_no_workflow_pastes_text_into_a_script():
    for file in WORKFLOWS.iterdir():
        for job in yaml.safe_load(file.read_text())["jobs"].values():
            assert not [step for step in job.get("steps", []) if "${{" in step.get("run", "")]


def test_every_action_runs_on_node_24():
    for file in WORKFLOWS.iterdir():
        for job in yaml.safe_load(file.read_text())["jobs"].values():
            for action in filter(None, (step.get("uses") for step in job.get("steps", []))):
                name, _, major = action.partition("@v")
                assert int(major) >= ON_NODE_24[name], f"{file.name}: {action}"


def test_a_fork_can_build_the_stack_on_each_push():
    workflow = yaml.safe_load(STACK.read_text())
    # YAML reads the key `on` as a truth value.
    assert {"push", "pull_request"} <= set(workflow[True])
    assert workflow["permissions"] == {"contents": "read"}
    assert not [job for job in workflow["jobs"].values() if "permissions" in job]
    assert not re.search(r"\b(secrets|vars)\b|github\.token", STACK.read_text())


def test_the_stack_is_built_with_our_profiles_on_the_runners_of_a_release():
    runners = yaml.safe_load((ROOT / "ci/matrix.yml").read_text())["runners"]
    jobs = yaml.safe_load(STACK.read_text())["jobs"].values()
    built = set()
    for row in (row for job in jobs for row in job["strategy"]["matrix"]["include"]):
        for profile in re.findall(r"-pr (\S+)", row["arguments"]):
            assert (ROOT / "profiles" / profile).is_file()
            assert row["runner"] == runners[profile]
            built.add(profile)
    assert built >= set(runners) - {"linux-clang", "windows-mingw"}


def holds(expression, results, *, cancelled=False):
    """The value of terms joined by `&&`, given the results of the jobs that are needed."""
    failed = "failure" in results.values()
    terms = {
        "!cancelled()": not cancelled,
        "!failure()": not failed,
        "contains(needs.*.result, 'failure')": failed,
        "needs.plan.result == 'success'": results["plan"] == "success",
    }
    for term in map(str.strip, expression.strip("${} ").split("&&")):
        if re.fullmatch(r"fromJSON\(needs.plan.outputs.stages\).stage\d.include\[0]", term):
            assert results["plan"] == "success", "fromJSON would get an empty text"
        elif not terms[term]:
            return False
    return True


@pytest.mark.parametrize("failing", [None, *JOBS])
def test_a_failed_platform_stops_no_later_stage(failing):
    assert STAGE["strategy"]["fail-fast"] is False
    results = {}
    for name, job in JOBS.items():
        if needed := {each: results[each] for each in job.get("needs", [])}:
            # With no function of the status in it, GitHub would add `success() &&`.
            assert "cancelled()" in job["if"] and not holds(job["if"], needed, cancelled=True)
            assert holds(job["if"], needed) == (failing != "plan")
            if name != "stage1":
                assert holds(job["with"]["after-failure"], needed) == (failing in results)
        results[name] = "failure" if name == failing else "success"


def publishing_step(folder, python, **variables):
    """Run the step as GitHub does, with a script in the place of Python."""
    (folder / "python").write_text(f"#!/bin/sh\n{python}\n")
    (folder / "python").chmod(0o755)
    path = os.pathsep.join([str(folder), *variables.pop("path", []), os.defpath])
    env = {"PATH": path, "RUNNER_OS": "Linux", "GITHUB_RUN_NUMBER": "1", **variables}
    return run("bash", "-eo", "pipefail", "-c", STAGE["steps"][-1]["run"], env=env).stdout


@pytest.mark.full("release")
def test_after_a_failure_only_what_needs_it_fails(site, stocked, second_server, tmp_path):
    file = tmp_path / "matrix.yml"
    file.write_text("builds: {package: mkl, profiles: linux-gcc, options: {threading: tbb}}\n")
    file.write_text(file.read_text() + "runners: {linux-gcc: any}")
    lacking, having = site(team=second_server.url), site(team=stocked.url)
    [job] = json.loads(lacking.call("matrix", file, "--github"))["stage2"]["include"]

    def command(alone):
        typed = publishing_step(tmp_path, 'echo "$@"', JOB=job["job"], ALONE=alone)
        return (*shlex.split(typed)[1:], f"--matrix={file}", "--dry-run")

    assert "inputs.after-failure" in STAGE["steps"][-1]["env"]["ALONE"]
    assert "this job needs intel-tbb" in lacking.refusal(*command("yes"))
    assert "1 binaries to upload" in having.call(*command("yes"))
    assert "2 binaries to upload" in lacking.call(*command(""))


def test_mingws_programs_load_the_compilers_own_runtime(tmp_path):
    """Windows takes the first DLL of a name on the PATH, which is laid out here as on a runner."""
    git, mingw = tmp_path / "Program Files/Git/mingw64/bin", tmp_path / "the compiler/bin"
    for folder in (git, mingw):
        folder.mkdir(parents=True)
        (folder / "libstdc++-6.dll").touch(0o755)
    (mingw / "g++").touch(0o755)
    path = [str(git), str(mingw)]
    found = publishing_step(tmp_path, "command -v libstdc++-6.dll", path=path, RUNNER_OS="Windows")
    assert found.strip() == str(mingw / "libstdc++-6.dll")
