"""`mxstack wheel`, installed by pip where there is no Conan, no MXNet and no variable."""

import json
import re
import sys
import zipfile
from pathlib import Path

import pytest

from mxstack.project import VERSION
from release.rig.tools import conda_prefix
from support.home import run
from support.versions import NEWEST_VERSION

# The model's numbers need no MXNet to check.
SYMBOL = {
    "nodes": [
        {"op": "null", "name": "x", "inputs": []},
        {"op": "dot", "name": "square", "inputs": [[0, 0], [0, 0]]},
        {"op": "tanh", "name": "tanh", "inputs": [[1, 0]]},
    ],
    "heads": [[2, 0]],
}
USE = f"""
import json, sys, mxnet_core, numpy as np
x = np.random.default_rng(0).normal(0, 0.1, (200, 200)).astype("float32")
(y,) = mxnet_core.Model.from_memory({json.dumps(SYMBOL)!r}).run(x=x)
np.testing.assert_allclose(y, np.tanh(x @ x), atol=1e-5)
print(json.dumps([sys.version.split()[0], np.__version__, mxnet_core.runtime_info()]))
"""
MAPS = 'print(open("/proc/self/maps").read())'
IN_MXNET = """
import mxnet as mx, mxnet_core
mxnet_core.load()
block, x = mx.gluon.nn.Dense(3, "tanh"), mx.nd.ones((2, 4))
block.initialize()
expected = block(x)
block.optimize_for(x, backend="core")
assert abs((block(x) - expected).asnumpy()).max() < 1e-6
print(mxnet_core.report(block))
"""
BARE = {"PATH": "/usr/bin:/bin"}


def build(home, folder, *arguments):
    print(home.mxstack("wheel", "--to", folder, *arguments).stdout)
    [wheel] = folder.iterdir()
    return wheel


@pytest.fixture(scope="module")
def wheel(home, tmp_path_factory):
    return build(home, tmp_path_factory.mktemp("wheel") / "a new folder")


def pip_install(folder, *arguments, python=sys.executable):
    run(python, "-m", "pip", "install", "--quiet", "--target", folder, *arguments)
    return {**BARE, "PYTHONPATH": str(folder)}


def test_it_runs_on_its_own_libraries_and_within_mxnet(wheel, tmp_path):
    env = pip_install(tmp_path, "--no-deps", wheel)
    first, _, maps = run(sys.executable, "-c", USE + MAPS, env=env).stdout.partition("\n")
    info = json.loads(first)[2]
    assert info["threading"] == "gnu" and "off" not in (info["mkl"], info["onednn"])
    ours = set(re.findall(r"(?m) (/.*/lib(?:gomp|dnnl|mkl|mxnet).*)$", maps))
    assert len(ours) >= 3 and {Path(file).parent for file in ours} == {tmp_path / "mxnet_core/lib"}
    assert (
        "on the core: 2 nodes in 1 group\n" in run(sys.executable, "-c", IN_MXNET, env=env).stdout
    )


ANOTHER_ONEDNN = """
import ctypes, sys
def version(library):
    library.dnnl_version.restype = ctypes.POINTER(ctypes.c_int)
    return library.dnnl_version()[0]
first = ctypes.CDLL("libdnnl.so.3") if sys.argv[1] == "before" else None
import mxnet_core
print(version(first or ctypes.CDLL("libdnnl.so.3")), mxnet_core.runtime_info()["onednn"])
"""


@pytest.mark.parametrize("when", ["before", "after"])
def test_another_onednn_in_the_process_keeps_apart(wheel, tmp_path, when):
    (tmp_path / "other.c").write_text("int* dnnl_version() { static int v[9] = {9}; return v; }")
    other = ("-shared", "-fPIC", "-Wl,-soname,libdnnl.so.3", "other.c", "-o", "libdnnl.so.3")
    run("cc", *other, cwd=tmp_path)
    env = pip_install(tmp_path / "site", "--no-deps", wheel) | {"LD_LIBRARY_PATH": str(tmp_path)}
    theirs, ours = run(sys.executable, "-c", ANOTHER_ONEDNN, when, env=env).stdout.split()[:2]
    assert (theirs, ours) == ("9", NEWEST_VERSION)


def test_auditwheel_finds_the_same_tag(wheel):
    said = " ".join(run(sys.executable, "-m", "auditwheel", "show", wheel, env=BARE).stdout.split())
    assert f'consistent with the following platform tag: "{wheel.stem.split("-")[-1]}"' in said


def test_it_has_its_licences_and_types(wheel):
    assert re.fullmatch(rf"mxnet_core-{VERSION}-py3-none-manylinux_2_\d\d_x86_64\.whl", wheel.name)
    names = zipfile.ZipFile(wheel).namelist()
    owners = {name.split("/")[2] for name in names if ".dist-info/licenses/" in name}
    assert owners >= {"mxnet-core", "mxnet-headers", "mkl", "onednn", "gcc"}
    for licence in ("rapidjson/license.txt", "xxhash/LICENSE"):
        assert any(name.endswith(f"licenses/mxnet-core/{licence}") for name in names)
    assert "mxnet_core/py.typed" in names


def test_pip_upgrades_the_first_release_to_it(wheel, tmp_path):
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path)
    [site] = tmp_path.glob("lib/*/site-packages")
    (old := site / "mxnet_core-0.1.0.dist-info").mkdir()
    (old / "METADATA").write_text("Metadata-Version: 2.4\nName: mxnet-core\nVersion: 0.1.0\n")
    (old / "RECORD").write_text(f"{old.name}/METADATA,,\n{old.name}/RECORD,,\n")
    pip = (sys.executable, "-m", "pip", "--python", tmp_path / "bin/python")
    run(*pip, "install", "--upgrade", "--no-deps", wheel)
    said = "import mxnet_core; print(mxnet_core.__version__)"
    assert run(sys.executable, "-c", said, env={"PYTHONPATH": site}).stdout.strip() == VERSION


@pytest.mark.full("wheel")
def test_it_is_the_same_each_time(home, wheel, tmp_path):
    assert build(home, tmp_path).read_bytes() == wheel.read_bytes()


@pytest.mark.parametrize(
    ("asked", "known"),
    [
        (["-pr=macos-armv8"], "Linux and Windows"),
        (["-pr=linux-armv8", "-s=arch=armv7hf", "-o=with_onednn=False"], "x86_64 and armv8"),
    ],
)
def test_a_platform_without_wheels_is_refused(home, tmp_path, asked, known):
    done = home.mxstack("wheel", "--to", tmp_path / "out", *asked, check=False)
    assert f"wheels are made for {known} only" in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.full("wheel")
@pytest.mark.parametrize("minor", range(10, 16))
def test_each_python_with_its_newest_numpy(wheel, tmp_path, minor):
    python = conda_prefix(f"python 3.{minor}.*", "pip") / "bin/python"
    output = run(python, "-c", USE, env=pip_install(tmp_path, wheel, python=python)).stdout
    print(output)
    assert json.loads(output)[0].startswith(f"3.{minor}.")


@pytest.mark.parametrize(
    ("profile", "platform", "tags"),
    [
        pytest.param(
            "linux-armv8",
            "linux-aarch64",
            ["manylinux2014_aarch64"],
            marks=pytest.mark.full("arm"),
        ),
        pytest.param("windows-mingw", "win-64", [], marks=pytest.mark.full("mingw")),
    ],
)
def test_another_platform(home, tmp_path, profile, platform, tags):
    wheel = build(home, tmp_path / "wheel", f"-pr={profile}")
    tags = [*tags, wheel.stem.rpartition("-")[2]]
    # From 3.12 on, Python asks Windows for its version in a way that Wine 8 lacks.
    for_it = "--only-binary=:all:", "--python-version=3.11", *(f"--platform={tag}" for tag in tags)
    env = pip_install(tmp_path / "site", *for_it, wheel, "numpy==1.26.4")
    prefix = conda_prefix("python 3.11.*", platform=platform)
    if platform == "win-64":
        python, env = ("wine", prefix / "python.exe"), {**home.env, **env, "WINEDEBUG": "-all"}
    else:
        python = "qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", prefix / "bin/python"
    (tmp_path / "use.py").write_text(USE)
    output = run(*python, tmp_path / "use.py", env=env).stdout
    print(output)
    assert json.loads(output)[2]["onednn"] != "off"


@pytest.mark.full("wheel")
def test_pyinstaller_freezes_a_program_on_it(wheel, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    run(tmp_path / "venv/bin/pip", "install", "--quiet", "pyinstaller==6.22.3", wheel)
    (tmp_path / "use.py").write_text(USE + MAPS)
    run(tmp_path / "venv/bin/pyinstaller", "use.py", cwd=tmp_path)
    (tmp_path / "venv").rename(tmp_path / "gone")
    assert f"{tmp_path}/dist/use/" in run(tmp_path / "dist/use/use", env=BARE).stdout
