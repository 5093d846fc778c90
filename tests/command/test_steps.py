"""What `build` shows on the screen, and what it keeps in its log."""

import os
import pty
import re
import subprocess
import sys

import pytest

from support.home import Home, copy_checkout, track
from support.versions import TBB


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("steps")
    return Home(folder / "home", index=False, root=copy_checkout(folder / "checkout"))


def test_one_line_for_each_step_and_the_rest_in_the_log(own):
    done = own.mxstack("build", "intel-tbb")
    lines = done.stdout.partition("\n\n")[0].splitlines()
    titles = [re.fullmatch(r"(.*?)( \d+%)*(: .*?)? +\d+\.\d s", line)[1] for line in lines]
    assert titles == ["Resolving intel-tbb", f"[1/1] Building {TBB}", f"Testing {TBB}"]
    assert "smoke test passed" in lines[-1] and not done.stderr
    assert "sum 500500" in (own.folder / "mxstack-build.log").read_text()


def test_a_failure_shows_its_cause_and_names_the_log(own):
    main = own.root / "recipes/intel-tbb/test_package/main.cc"
    original = main.read_text()
    main.write_text("int main() { return undeclared; }\n")
    done = own.mxstack("build", "intel-tbb", check=False)
    main.write_text(original)
    assert done.returncode == 1 and re.search(r"Testing .*: failed", done.stdout)
    assert re.search("main.cc:1:.*undeclared", done.stderr) and len(done.stderr.splitlines()) < 30
    assert done.stderr.endswith(f"The whole log is in {own.folder / 'mxstack-build.log'}.\n")


@pytest.mark.full("command")
def test_a_terminal_gets_the_progress_on_one_line(own):
    ours, theirs = pty.openpty()
    command = (sys.executable, "-P", "-m", "mxstack", "build", "intel-tbb")
    subprocess.run(command, env=own.env, stdout=theirs, check=True)
    shown = os.read(ours, 1 << 16).decode()
    [line] = (line for line in shown.split("\r\n") if "Testing" in line)
    assert re.search(r"\rTesting \S+ 100% +[\d.]+ s\rTesting \S+ smoke test passed", line)


@pytest.mark.full("command")
def test_an_edit_and_an_untracked_file_are_seen_by_the_next_run(own):
    own.mxstack("build", "intel-tbb")
    with (own.root / "recipes/intel-tbb/conanfile.py").open("a") as recipe:
        recipe.write("# A later revision.\n")
    assert f"Building {TBB}" in own.mxstack("build", "intel-tbb").stdout
    own.conan("remove", "*", "--confirm")
    assert f"Building {TBB}" in own.mxstack("build", "intel-tbb").stdout
    (track(own.root) / "engine/src/base/forgotten.cc").touch()
    assert "forgotten.cc" in own.mxstack("build", "intel-tbb", check=False).stderr
