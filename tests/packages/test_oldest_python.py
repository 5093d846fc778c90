"""Recipes run inside Conan, and so on the oldest Python that Conan does."""

import asyncio
from importlib.metadata import metadata

import pytest
import rattler

from release.rig.tools import installed
from support.home import ROOT, Home, options, run, tracked

CONAN = metadata("conan")
OLDEST = CONAN["Requires-Python"].removeprefix(">=")
PINS = (f"python {OLDEST}.*", f"conan=={CONAN['Version']}")


@pytest.fixture(scope="module")
def old_home(tmp_path_factory):
    async def create(folder):
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], [PINS[0], "pip"], virtual_packages=machine)
        await rattler.install(records, folder, show_progress=False)
        run(folder / "bin/python", "-m", "pip", "install", "--quiet", PINS[1])

    programs = installed(PINS, lambda folder: asyncio.run(create(folder)))
    home = Home(tmp_path_factory.mktemp("old"))
    home.env["PATH"] = f"{programs}:{home.env['PATH']}"
    assert f"version: {OLDEST}." in home.conan("version").stdout
    return home


def test_every_recipe_loads(old_home):
    files = tracked("*conanfile.py", "common/smoke.py")
    assert len(files) > 15
    load = "import runpy, sys\nfor file in sys.argv[1:]: runpy.run_path(file)"
    run("python", "-B", "-c", load, *files, env=old_home.env)


def test_packages_are_made_checked_and_run(old_home):
    log = old_home.create("onednn/binary", *options("onednn", threading="tbb")).log
    assert log.count("Asked = built") == 3
    assert "matmul: ran" in log


@pytest.mark.full("stack")
def test_the_stack_and_the_template(old_home, tmp_path):
    assert "smoke test passed" in old_home.create("mxnet-core", "-pr=linux-clang").log
    old_home.conan("config", "install", ROOT / "templates", "--target-folder=templates")
    old_home.conan("new", "mxstack", "--define=name=app", cwd=tmp_path)
    old_home.conan("build", ".", cwd=tmp_path)
    assert run(tmp_path / "build/Release/app").stdout
