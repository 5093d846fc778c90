"""Files that compile alone may clash once units.cmake joins them, on one target or all."""

import json
import os
import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.home import ROOT, Home, copy_checkout, run

pytestmark = pytest.mark.full("units")

ROWS = re.findall(
    r"(?ms)^unit\(([\w-]+)(.*?)\)$", (ROOT / "recipes/onednn/units.cmake").read_text()
)
JOINED = {name for name, rest in ROWS if "APART" not in rest}


def units(folder, *arguments):
    """Configure the default oneDNN. Return its build folder, and each unit's compile command."""
    home = Home(folder / "home", root=copy_checkout(folder / "checkout"))
    recipe = home.root / "recipes/onednn"
    home.conan("source", recipe)
    home.conan("install", recipe, *arguments)
    configure = ("cmake", "--preset=conan-release", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    run(*configure, cwd=recipe / "src", env=home.env)
    build = recipe / "build/Release"
    return build, {
        Path(entry["file"]).stem: shlex.split(entry["command"])
        for entry in json.loads((build / "compile_commands.json").read_text())
        if Path(entry["file"]).parent == build / "units"
    }


def assert_syntax(build, commands):
    env = {**os.environ, "CCACHE_BASEDIR": str(build.parents[1]), "CCACHE_NOHASHDIR": "1"}

    def check(command):
        output = command.index("-o")
        command = [*command[:output], *command[output + 2 :], "-fsyntax-only"]
        return run("ccache", *command, cwd=build, env=env, check=False)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = dict(zip(commands, pool.map(check, commands.values()), strict=True))
    errors = {
        name: re.findall(r".*error.*", r.log)[:3] for name, r in results.items() if r.returncode
    }
    assert not errors


@pytest.mark.parametrize("profile", ["linux-armv8", "windows-mingw", "linux-gcc"])
def test_every_unit_compiles(tmp_path, profile):
    build, commands = units(tmp_path, f"-pr={profile}")
    if profile == "linux-armv8":
        assert {"conv-sve", "small", "graph-backend"} <= commands.keys()
    else:
        assert commands.keys() == JOINED - {"conv-sve"}
    assert_syntax(build, commands)
