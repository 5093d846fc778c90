"""`./mxstack` itself, beside a project that pins one small tool and prints where it runs."""

import os
import shutil
import signal
import subprocess
import sys
import time
import venv
from pathlib import Path

import pytest
import tomllib

from support.home import ROOT, run

EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
[PIN] = [pin for pin in EXTRAS["pinned"] if pin.startswith("pyyaml")]
PYTHON = os.path.realpath(sys.executable)


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    (folder / "ci").mkdir(parents=True)
    shutil.copy(ROOT / "mxstack", folder)
    (folder / "pyproject.toml").write_text(f'[project.optional-dependencies]\npinned = ["{PIN}"]\n')
    (folder / "ci/mxstack.py").write_text("import sys, yaml\nprint(sys.prefix)\n")
    return folder


def launch(project):
    """The environment that the command ran in."""
    return Path(run(PYTHON, project / "mxstack").stdout.strip())


def start(project, **kwargs):
    pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    return subprocess.Popen([PYTHON, project / "mxstack"], **pipes, **kwargs)


def contents(folder):
    return {file: file.is_file() and file.read_bytes() for file in folder.rglob("*")}


def users_own(folder):
    venv.create(folder, symlinks=True)
    (folder / "bin/their-tool").write_text("mine")
    (folder / "installed.txt").write_text("numpy==1.23.5\nscipy==1.10.1\n")
    return contents(folder)


def test_two_first_launches_take_turns_beside_the_users_own_venv(project):
    before = users_own(project / ".venv")
    with start(project) as first, start(project) as second:
        results = [each.communicate() for each in (first, second)]
    assert contents(project / ".venv") == before
    assert [out for out, _ in results] == [f"{project / '.venv-mxstack'}\n"] * 2, results
    log = "".join(errors for _, errors in results)
    assert log.count("waiting for another command") == 1
    assert log.count("leaving your own .venv alone") == 1


def test_where_both_folders_are_the_users_nothing_is_touched(project, tmp_path):
    users_own(tmp_path / "elsewhere")
    (project / ".venv").symlink_to(tmp_path / "elsewhere")
    # What a failed first launch leaves, before the user makes an environment in its place.
    (project / ".venv-mxstack").mkdir()
    (project / ".venv-mxstack/mxstack.lock").touch()
    users_own(project / ".venv-mxstack")
    before = contents(tmp_path)
    done = run(PYTHON, project / "mxstack", check=False)
    assert contents(tmp_path) == before
    assert (done.returncode, "Move one away" in done.stderr) == (1, True), done.log


@pytest.mark.full("command")
def test_the_venv_of_the_first_release_is_kept_and_is_made_again_after_a_move(project):
    """That release left a plain environment, and a stamp with the checkout's path and its pins."""
    venv.create(project / ".venv", symlinks=True, with_pip=True)
    (project / ".venv/installed.txt").write_text(f"{project}\nconan==2.35.0")
    for name in ("bin/added", "notes.txt"):
        (project / ".venv" / name).write_text("mine")
    assert launch(project) == project / ".venv"
    assert (project / ".venv/bin/added").exists()

    moved = project.rename(project.with_name("moved"))
    assert launch(moved) == moved / ".venv"
    assert str(moved) in run(moved / ".venv/bin/pip", "--version").stdout
    assert (moved / ".venv/notes.txt").exists()


@pytest.mark.full("command")
def test_a_killed_first_launch_is_finished_by_the_next(project):
    with start(project, start_new_session=True) as first:
        while first.poll() is None and not any(project.glob(".venv/lib/*/site-packages/*")):
            time.sleep(0.01)
        os.killpg(first.pid, signal.SIGKILL)
    assert launch(project) == project / ".venv"


def test_a_read_only_checkout_keeps_its_tools_in_the_cache(project, tmp_path):
    script = 'mount --bind -o ro "$0" "$0" && exec "$1" "$0/mxstack"'
    read_only = ("unshare", "--map-root-user", "--mount", "sh", "-c", script, project, PYTHON)
    done = run(*read_only, env={**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache")})
    assert tmp_path / "cache" in Path(done.stdout.strip()).parents
    done = run(*read_only, env={**os.environ, "XDG_CACHE_HOME": str(project)}, check=False)
    assert "Set XDG_CACHE_HOME" in done.stderr and "Traceback" not in done.stderr
