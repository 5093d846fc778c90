"""`./mxstack test --full`, with and without the name of a group."""

import shutil
import sys

import pytest

from mxstack.commands.test import GROUPS
from support.home import ROOT, run

FILE = "tests/platforms/test_support_table.py"


def command(*arguments, root=ROOT):
    env = {"PYTEST_ADDOPTS": "--collect-only -q", "PYTHONPATH": ROOT / "ci", "PATH": "/usr/bin"}
    return run(sys.executable, "-m", *arguments, env=env, cwd=root, check=False)


def collected(*arguments):
    done = command("mxstack", "test", *arguments)
    assert not done.returncode, done.log
    return {line for line in done.stdout.splitlines() if "::" in line}


def test_a_group_runs_alone_and_a_path_after_full_is_still_a_path():
    quick = collected(FILE)
    groups = collected(*(f"--full={group}" for group in GROUPS), FILE)
    assert quick
    assert groups
    assert not quick & groups
    assert collected("--full", FILE) == quick | groups


@pytest.mark.parametrize("name", ["amr", ""])
def test_an_unknown_group_is_refused(name):
    done = command("mxstack", "test", f"--full={name}")
    assert done.returncode == 2
    assert ", ".join(GROUPS) in done.stderr


@pytest.mark.parametrize("mark", ["full", "full('amr')"])
def test_a_mark_needs_a_known_group(tmp_path, mark):
    shutil.copy(ROOT / "tests/conftest.py", tmp_path)
    (tmp_path / "test_it.py").write_text(f"import pytest\n@pytest.mark.{mark}\ndef test(): pass\n")
    done = command("pytest", f"--override-ini=pythonpath='{ROOT / 'tests'}'", root=tmp_path)
    assert done.returncode == pytest.ExitCode.USAGE_ERROR
    assert "test_it.py::test: the mark `full` takes one of the groups" in done.log
