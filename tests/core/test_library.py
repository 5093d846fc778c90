"""Models without MXNet, from C++ and from C, on every platform that runs here."""

import json
import re
import time
from importlib.util import find_spec
from pathlib import Path
from statistics import median

import pytest

from support.home import ROOT, options, run

LIBMXNET = Path(find_spec("mxnet").origin).with_name("libmxnet.so")
SMALL = [
    "bert",
    "language_model",
    "recurrent_layers",
    "unrolled_cells",
    "standard_layers",
    "numpy_export",
]
LARGE = [
    "minilm",
    "resnet50",
    "ssd",
    "yolo3",
    "deeplab3",
    "se_resnext",
    "resnest",
    "mobilenetv2_1.0",
]


@pytest.fixture(scope="module")
def exported(core, tmp_path_factory):
    """The folders of models that stock MXNet has exported and run."""
    folder = tmp_path_factory.mktemp("models")

    def export(names, **env):
        if missing := [name for name in names if not (folder / name).exists()]:
            core.python("networks.py", folder, *missing, **env)
        return [folder / name for name in names]

    return export


def check_programs(installed, folders, threads=None):
    build = installed.cmake(ROOT / "tests/consumers/model").build
    tests = json.loads(run("ctest", "--show-only=json-v1", cwd=build).stdout)["tests"]
    command = {test["name"]: test["command"] for test in tests}
    # The run environment of a Windows host is a .bat file.
    start = installed.run if (installed.folder / "conanrun.sh").exists() else run
    env = {**installed.env, **(threads or {"OMP_WAIT_POLICY": "passive"})}
    assert "the callers passed" in start(*command["callers"], env=env).stdout
    output = start(*command["replay"], *folders, env=env).stdout
    print(output)
    errors = dict(line.split(": ") for line in output.splitlines())
    assert list(errors) == [folder.name for folder in folders]
    assert max(map(float, errors.values())) < 2e-5


def test_on_this_machine(core, exported):
    check_programs(core.installed, exported(SMALL))


@pytest.mark.full("core")
def test_threads_that_stay_awake_with_a_count_for_each_level(core, exported):
    """Stock MXNet cannot be imported with such a list, so this runs without it."""
    folders = exported([*SMALL, "minilm", "resnet50", "mobilenetv2_1.0"])
    check_programs(core.installed, folders, {"OMP_NUM_THREADS": "3,2"})


@pytest.mark.full("models")
def test_large_models_on_this_machine(core, exported, gluoncv):
    check_programs(core.installed, exported(LARGE, **gluoncv))


@pytest.mark.parametrize(
    "profile",
    [
        pytest.param("linux-armv8", marks=pytest.mark.full("arm")),
        pytest.param("windows-mingw", marks=pytest.mark.full("mingw")),
    ],
)
def test_on_another_platform(home, exported, gluoncv, tmp_path, profile):
    installed = home.install("mxnet-core/0.1.0", tmp_path, f"-pr={profile}")
    check_programs(installed, exported(SMALL + LARGE, **gluoncv))


@pytest.mark.parametrize("profile", ["linux-armv8", "windows-mingw"])
@pytest.mark.full("models")
def test_on_another_platform_without_onednn(home, exported, tmp_path, profile):
    asked = f"-pr={profile}", *options("mxnet-core", with_onednn=False)
    check_programs(home.install("mxnet-core/0.1.0", tmp_path, *asked), exported(SMALL))


@pytest.fixture(scope="module")
def predictors(core):
    return core.installed.cmake(ROOT / "tests/consumers/predict", f"-DLIBMXNET={LIBMXNET}").build


def test_one_c_program_on_stock_and_on_ours(core, exported, predictors):
    [folder] = exported(["for_predictors"])
    header = core.installed.package("mxnet-headers") / "include/mxnet/c_predict_api.h"
    functions = re.findall(r"(?m)^MXNET_DLL [\w *]+ (MX\w+)\(", header.read_text())
    called = run("nm", "--undefined-only", predictors / "every_function_on_ours").stdout
    assert len(functions) == 17
    assert sorted(re.findall(r"MX\w+", called)) == sorted(functions)
    assert "libmxnet.so" not in run("ldd", predictors / "every_function_on_ours").stdout

    def results(side, **env):
        output = core.installed.run(
            predictors / f"every_function_on_{side}", cwd=folder, env=env
        ).stdout
        return {
            label: list(map(float, rest.split()))
            for label, rest in re.findall(r"(.*): (.*)", output)
        }

    # Stock has several predictors only on that engine.
    ours, stock = results("ours"), results("stock", MXNET_ENGINE_TYPE="NaiveEngine")
    assert list(ours) == list(stock) and len(ours) > 20
    for label, numbers in stock.items():
        assert ours[label] == pytest.approx(numbers, rel=1e-4, abs=1e-5), label


@pytest.mark.full("models")
def test_resnet50_starts_in_half_of_stocks_time_and_no_more_memory(core, exported, predictors):
    [folder] = exported(["resnet50"])

    def measure(side):
        start = time.perf_counter()
        output = core.installed.run(predictors / f"first_result_on_{side}", cwd=folder).stdout
        return time.perf_counter() - start, *map(int, re.findall(r"\d+", output))

    rounds = [(measure("ours"), measure("stock")) for _ in range(9)]
    ours, stock = ([*map(median, zip(*side, strict=True))] for side in zip(*rounds, strict=True))
    for side, (seconds, _, peak) in ("ours", ours), ("stock", stock):
        print(f"{side}: {seconds:.3f} s, {peak * 1024 / 1e6:.0f} MB")
    assert ours[1] == stock[1]
    assert ours[0] < stock[0] / 2 and ours[2] <= stock[2]
