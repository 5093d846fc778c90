"""Recipes run inside the user's Conan: the oldest that they state, on Python 3.8."""

import json
import re
import shutil
from importlib.metadata import metadata

import pytest

from release.rig.tools import conda_prefix
from support import versions
from support.home import ROOT, Home, listed_versions, options, run, tracked

STATED = {
    re.search(r'(?m)^required_conan_version = ">=(.*)"$', (folder / "conanfile.py").read_text())[1]
    for _, _, folder in listed_versions()
}
CONAN = metadata("conan")
# Each is a Conan and a Python.
OLDEST = (min(STATED), "3.8")
PINNED = (CONAN["Version"], CONAN["Requires-Python"].removeprefix(">="))


def home_on(folder, conan, python):
    programs = conda_prefix(f"python {python}.*", "pip", pip=[f"conan=={conan}"]) / "bin"
    # A home that a newer Conan has written is not for an older one.
    home = Home(folder, index=False, programs=programs)
    assert f"version: {python}." in home.conan("version").stdout
    # It does not know compilers that are newer than itself.
    newest = Home(folder.with_name(f"{folder.name}-newest"), index=False)
    shutil.copy(newest.folder / "settings.yml", home.folder)
    home.conan("remote", "add", "ours", ROOT, "--type=local-recipes-index")
    return home


@pytest.fixture(scope="module")
def old_home(tmp_path_factory):
    return home_on(tmp_path_factory.mktemp("old"), *OLDEST)


def test_every_recipe_states_one_conan_and_loads_on_it(old_home):
    assert len(STATED) == 1
    files = tracked("*conanfile.py")
    assert len(files) > 15
    load = "import runpy, sys\nfor file in sys.argv[1:]: runpy.run_path(file)"
    run("python", "-B", "-c", load, *files, env=old_home.env)


def test_the_profiles_find_the_same_compilers(old_home, fresh_home):
    profiles = [file for file in tracked("profiles") if "detect_api" in file.read_text()]
    assert len(profiles) > 5
    for profile in profiles:
        old, new = (
            json.loads(home.conan("profile", "show", "-pr", profile, "--format=json").stdout)
            for home in (old_home, fresh_home)
        )
        assert old["host"]["settings"] == new["host"]["settings"]


def test_packages_are_made_checked_and_run(old_home):
    asked = (f"--version={versions.INTELS_VERSION}", *options("onednn", threading="tbb"))
    log = old_home.create("onednn", *asked).log
    assert log.count("Asked = built") == 3
    assert "matmul: ran" in log


@pytest.mark.full("stack")
@pytest.mark.parametrize("pair", [OLDEST, PINNED], ids=["oldest", "pinned"])
def test_the_stack_and_the_template(tmp_path, pair):
    home = home_on(tmp_path / "home", *pair)
    for profile in [], ["-pr", ROOT / "profiles/linux-clang"]:
        assert "smoke test passed" in home.create("mxnet-core", *profile).log
    home.conan("config", "install", ROOT / "templates", "--target-folder=templates")
    home.conan("new", "mxstack", "--define=name=app", cwd=tmp_path)
    home.conan("build", ".", cwd=tmp_path)
    assert run(tmp_path / "build/Release/app").stdout
