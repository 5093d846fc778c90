"""Several commands on one Conan home."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.home import Home

NESTED = """
import os, subprocess

def pre_export(conanfile):
    if conanfile.name == "intel-tbb":
        command = [{python!r}, "-P", "-m", "mxstack", "inspect", "mkl"]
        with open(os.path.join(os.environ["CONAN_HOME"], "nested.log"), "w") as log:
            subprocess.run(command, stderr=log, timeout=60)
"""


@pytest.fixture
def dry_run(tmp_path):
    (tmp_path / "matrix.yml").write_text("builds: {package: intel-tbb, profiles: linux-gcc}")
    return lambda home: home.mxstack("matrix", "--dry-run", tmp_path / "matrix.yml")


@pytest.mark.parametrize("shared", ["home", pytest.param("p", marks=pytest.mark.full("command"))])
def test_three_commands_take_turns(tmp_path, dry_run, shared):
    if shared == "home":
        homes = [Home(tmp_path / "home", index=False)] * 3
    else:
        homes = [Home(tmp_path / name, index=False) for name in "abc"]
        for home in homes:
            (home.folder / "global.conf").write_text(f"core.cache:storage_path={tmp_path / 'p'}")
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(dry_run, homes))
    assert all("1 to build" in done.stdout for done in results)
    assert any(f"another command that is using {tmp_path / shared}" in r.stderr for r in results)
    homes[0].conan("cache", "check-integrity", "*")


def test_a_command_that_a_command_starts_does_not_wait_for_it(tmp_path, dry_run):
    home = Home(tmp_path / "home", index=False)
    (home.folder / "extensions/hooks").mkdir()
    hook = home.folder / "extensions/hooks/hook_nested.py"
    hook.write_text(NESTED.format(python=sys.executable))
    dry_run(home)
    assert (home.folder / "nested.log").read_text().startswith("mxstack: the Conan cache has no")


@pytest.mark.parametrize("text", ["core.cache:storage_path={{", "core.cache:storage_path=3"])
def test_a_global_conf_that_hides_where_the_packages_are_is_named(throwaway_home, tmp_path, text):
    (tmp_path / "global.conf").write_text(text)
    done = throwaway_home.mxstack("setup", env={"CONAN_HOME": str(tmp_path)}, check=False)
    assert done.stderr.startswith(f"mxstack: cannot use the Conan home {tmp_path} or its global")
