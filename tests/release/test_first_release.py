"""What the first release wrote, and programs that were written for it, on today's code."""

import json
import re
import shlex
import sys

import pytest

from release.rig.site import PROMOTE, TBB
from support.home import ROOT, run
from support.versions import SOURCE

pytestmark = pytest.mark.full("promises")
COMMIT = "94c177c"
COMMAND = f'mxstack() {{ {shlex.quote(sys.executable)} -P -m mxstack "$@"; }}\n'


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first") / "mxstack"
    run("git", "clone", "--quiet", "--no-checkout", ROOT, folder)
    run("git", "checkout", "--quiet", COMMIT, cwd=folder)
    return folder


@pytest.fixture
def then(old, server, tmp_path):
    """Runs the first release, on its own tools and in its own home."""
    home = tmp_path / "old home"
    home.mkdir()
    remotes = [{"name": "staging", "url": server.url, "verify_ssl": True}]
    (home / "remotes.json").write_text(json.dumps({"remotes": remotes}))
    return lambda site, *arguments: run(
        old / "mxstack", *arguments, env={**site.env, "CONAN_HOME": str(home)}
    )


@pytest.mark.parametrize("name", ["mkl-cmake", "onednn-meson", "mxnet-python"])
def test_its_examples(old, home, name):
    section = rf"## {name}\n\n```sh\n([^`]+)```\n\nIt prints `([^`]+)`"
    script, printed = re.search(section, (old / "examples/README.md").read_text()).groups()
    done = run("sh", "-ec", COMMAND + script, env=home.env, cwd=old / "examples" / name)
    last = done.stdout.splitlines()[-1]
    assert last.startswith(printed) and float(last.removeprefix(printed) or 0) < 1e-5


def test_its_template(old, home, tmp_path):
    home.conan("new", old / "templates/command/new/mxstack", "-d", "name=app", cwd=tmp_path)
    home.conan("build", ".", "-r", "mxstack-recipes", cwd=tmp_path)
    assert "MKL and oneDNN agree: 32" in run(tmp_path / "build/Release/app").stdout


def test_its_smoke_tests_on_each_of_its_references(old, home):
    for config in old.glob("recipes/*/config.yml"):
        name = config.parent.name
        tests = old / "test_package" if name == "mxnet-core" else config.with_name("test_package")
        for version in re.findall(r'(?m)^  "?([\d.]+)"?:', config.read_text()):
            # The smallest build of the source serves that smoke test too.
            small = ["-pr=default", "-pr=small/avx2"] * (f"{name}/{version}" == SOURCE)
            log = home.conan("test", tests, f"{name}/{version}", "--build=missing", *small).log
            assert "passed" in log, (name, version)


def test_its_matrix_file(old, site):
    assert " 0 refused" in site().call("matrix", old / "ci/matrix.yml", "--dry-run")


@pytest.mark.parametrize("command", [("deploy",), ("mirror", "--system=Linux")], ids=" ".join)
def test_its_folders_are_updated(then, site, tmp_path, command):
    machine, folder = site(), tmp_path / "folder"
    then(machine, *command, TBB, "--to", folder)
    (folder / "mine.txt").write_text("mine")
    if "mirror" in command:
        machine.env["PIP_NO_INDEX"] = "1"
        machine.mxstack("build", TBB, f"-c=user.mxstack:download_cache={folder / 'downloads'}")
        del machine.env["PIP_NO_INDEX"]
    machine.mxstack(*command, TBB, "--to", folder)
    ledger = json.loads((folder / "mxstack.json").read_text())
    present = {str(file.relative_to(folder)) for file in folder.rglob("*") if not file.is_dir()}
    assert ledger["complete"] and present == {*ledger["files"], "mxstack.json", "mine.txt"}


def test_its_signed_release_and_lockfile(then, site, server, second_server, keys, tmp_path):
    manager = site(staging=server.url, release=second_server.url)
    records = ("--records", tmp_path / "records")
    then(manager, "publish", TBB, "--to=staging", "--key", keys.private, *records)
    lockfile = f"--lockfile={tmp_path / 'records/conan.lock'}"
    manager.mxstack("publish", TBB, "--to=staging", "--key", keys.private)
    manager.mxstack(*PROMOTE, lockfile, "--trust", keys.public)
    site(team=second_server.url).trusting(keys.public).consume(TBB, arguments=[lockfile])
    manager.mxstack("publish", TBB, "--to=staging", *records)
