"""C++ for MSVC's ABI, compiled on Linux by the toolchain of profiles/from-linux and run by Wine."""

import json
import os
import shlex
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from mxstack.helpers import facts_core, onednn
from release.rig.tools import conda_prefix
from support import versions
from support.home import CACHE, ROOT, Home, copy_checkout, options, run

MSVC = "-pr=windows-msvc"
TOOLCHAIN = ROOT / "profiles/from-linux/clang-cl.cmake"
# What cl.exe or Microsoft's library would refuse, and clang-cl lets pass by default.
STRICT = (
    *("/W4", "/WX", "-Wpedantic", "-Wgnu", "-Wvla", "-Wmicrosoft", "-Wc++20-extensions"),
    *("/clang:-fno-operator-names", "-D_LIBCPP_REMOVE_TRANSITIVE_INCLUDES"),
    *(f"-D_LIBCPP_ABI_USE_WRAP_ITER_IN_STD_{each}" for each in ("ARRAY", "STRING_VIEW")),
)
THREADS = """
#include <omp.h>
#include <future>
#include <iostream>
int main() {
  const auto result = std::async(std::launch::async, [] { throw std::runtime_error("thrown"); }).share();
  for (int i = 0; i < 2; ++i) {
    try { result.get(); } catch (const std::runtime_error& error) { std::cout << error.what() << " "; }
  }
  int threads = 0, sum = 0;
#pragma omp parallel num_threads(3) reduction(+ : threads)
  threads += 1;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i <= 1000; ++i) sum += i;
  std::cout << threads << " " << sum << std::endl;
}
"""  # noqa: E501
EXPORT = """
import sys, mxnet as mx, numpy as np
mx.random.seed(0)
for name in sys.argv[1:]:
    if name == "lstm":
        network, shape = mx.gluon.nn.HybridSequential(), (12, 3, 40)
        network.add(mx.gluon.rnn.LSTM(64, 2, bidirectional=True), mx.gluon.nn.Dense(9))
    else:
        network, shape = mx.gluon.model_zoo.vision.get_model(name), (2, 3, 224, 224)
    network.initialize(mx.init.Xavier(magnitude=6))
    network.hybridize()
    x = mx.nd.random.normal(shape=shape)
    np.savez(name, x=x.asnumpy(), stock=network(x).asnumpy())
    network.export(name)
stripes = mx.nd.array(np.arange(3 * 224 * 224) % 224 // 16 % 2).reshape(1, 3, 224, 224)
print(network(stripes).asnumpy().argmax())
"""
RUN_MODELS = """
import concurrent.futures, os, pathlib, sys, mxnet_core, numpy as np
results = {}
for name in sys.argv[2:]:
    model, x = mxnet_core.Model(f"{name}-symbol.json", f"{name}-0000.params"), np.load(f"{name}.npz")["x"]
    results[name] = model.run(x)[0]
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        pair = list(pool.map(lambda n: model.with_threads(n).run(x)[0], (1, 2)))
    results[f"{name} side by side"] = pair[0] + pair[1] - results[name]
folder = pathlib.Path(*["\\u6a21\\u578b" * 30] * 5)
os.makedirs(folder, exist_ok=True)
files = folder / f"{sys.argv[1]}.json", folder / f"{sys.argv[1]}.params"
model.save(*files)
results["saved under a long path"] = mxnet_core.Model(*files).run(x)[0]
try:
    model.run(x[0, 0])
except ValueError:
    np.savez(sys.argv[1], **results)
"""  # noqa: E501


def under_wine(home, *command, **arguments):
    env = {**home.env, "WINEDEBUG": "-all", **arguments.pop("env", {})}
    return run("wine", *command, env=env, **arguments)


def test_nothing_is_fetched_or_made_until_cpp_is_compiled(tmp_path):
    home = Home(tmp_path / "home", root=copy_checkout(tmp_path / "checkout"))
    kit = tmp_path / "caches/mxstack/msvc"
    env = {"XDG_CACHE_HOME": str(kit.parents[1])}
    downloads = f"-c=user.mxstack:download_cache={CACHE / 'downloads'}"
    home.conan("install", ".", MSVC, "-o=&:with_mkl=False", downloads, env=env, cwd=home.root)
    assert not kit.exists()
    intels = f"--version={versions.INTELS_VERSION}"
    assert "matmul: ran" in home.create("onednn", intels, MSVC, downloads, env=env).log
    assert list(kit.glob("*/msvcrt.lib")) and not list(kit.glob("*/libc++.lib"))


def test_a_teams_own_cpp_is_built_but_gets_no_real_package_id(home, tmp_path):
    home.conan("new", "mxstack", "-d", "name=app", cwd=tmp_path)
    refused = home.conan("create", ".", MSVC, cwd=tmp_path, check=False)
    assert "would pass it off as a real one" in refused.log

    own_id = (
        "-c=app/*:tools.info.package_id:confs=['user.mxstack:stand_in']",
        "-c=app/*:tools.cmake.cmaketoolchain:extra_variables={'MXSTACK_STAND_IN': 1}",
    )
    done = home.conan("create", ".", MSVC, *own_id, "--format=json", cwd=tmp_path)
    nodes = {node["name"]: node for node in json.loads(done.stdout)["graph"]["nodes"].values()}
    assert "user.mxstack:stand_in" in nodes["app"]["info"]["conf"]
    folders = ";".join(f"Z:{nodes[name]['package_folder']}/bin" for name in ("mkl", "onednn"))
    program = Path(nodes["app"]["package_folder"], "bin/app.exe")
    assert "agree: 32" in under_wine(home, program, env={"WINEPATH": folders}).stdout
    home.conan("remove", "app", "--confirm")


def test_an_exception_crosses_threads_and_ccache_keeps_openmp(home, tmp_path):
    (tmp_path / "program.cc").write_text(THREADS)
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(program CXX)\n"
        "add_executable(program program.cc)\ntarget_compile_options(program PRIVATE /openmp)\n"
    )
    configure = ("cmake", "-GNinja", "-Bbuild", f"--toolchain={TOOLCHAIN}")
    run(*configure, "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache", cwd=tmp_path)
    run("cmake", "--build", "build", cwd=tmp_path)
    output = under_wine(home, tmp_path / "build/program.exe").stdout
    assert output.split() == ["thrown", "thrown", "3", "500500"]


def test_the_core_passes_the_stricter_syntax_check(home, tmp_path):
    checkout = copy_checkout(tmp_path / "checkout")
    home.conan("install", ".", MSVC, "-o=&:python=True", cwd=checkout)
    configure = ("cmake", "--preset=conan-release", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    run(*configure, cwd=checkout / "engine", env=home.env)
    build = checkout / "build/Release"
    entries = json.loads((build / "compile_commands.json").read_text())
    assert len(entries) > 50
    assert all("-D_DISABLE_CONSTEXPR_MUTEX_CONSTRUCTOR" in each["command"] for each in entries)
    env = {**home.env, "CCACHE_BASEDIR": str(checkout), "CCACHE_NOHASHDIR": "1"}

    def findings(entry):
        compiler, *flags, _, _, source = shlex.split(entry["command"])
        # ccache keeps no syntax check, so this has the front end run and make no code.
        check = (*STRICT, "/Od", "-Xclang", "-emit-llvm-only", "-c", "--", source)
        cached = ("sh", TOOLCHAIN.parent / "msvc/ccache.sh", "ccache", compiler)
        done = run(*cached, *flags, *check, cwd=build, env=env, check=False)
        return done.log if done.returncode else ""

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = "".join(pool.map(findings, entries))
    assert not found, found


def test_a_c_program_runs_from_a_deployed_folder(home, tmp_path):
    assert "A stand-in" in home.mxstack("deploy", MSVC, "--to", tmp_path / "first").stdout
    folder = (tmp_path / "first").rename(tmp_path / "the stack")
    assert "mxnet-core, built with clang-cl" in (folder / "stand-in.txt").read_text()
    stocks = run(sys.executable, "-c", EXPORT, "resnet18_v1", cwd=tmp_path).stdout.strip()
    symbol = (tmp_path / "resnet18_v1-symbol.json").read_text()
    (tmp_path / "model-symbol.json").write_text(symbol.replace('"data"', '"image"'))
    (tmp_path / "resnet18_v1-0000.params").rename(tmp_path / "model-0000.params")
    shutil.copytree(ROOT / "tests/consumers/predict", tmp_path / "source")
    (tmp_path / "source/CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(classify C)\n"
        "find_package(mxnet-core REQUIRED)\nadd_executable(classify first_result.c)\n"
        "target_link_libraries(classify mxnet::predict)\n"
    )
    configure = ("cmake", "-GNinja", "-Ssource", "-Bbuild", f"--toolchain={TOOLCHAIN}")
    run(*configure, f"-DCMAKE_PREFIX_PATH={folder}", "-DCMAKE_BUILD_TYPE=Release", cwd=tmp_path)
    run("cmake", "--build", "build", cwd=tmp_path)
    program = shutil.copy(tmp_path / "build/classify.exe", folder / "bin")
    assert f"class: {stocks}\n" in under_wine(home, program, cwd=tmp_path).stdout
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def python_with_wheel(home, tmp_path_factory):
    """Runs Python for Windows, with the wheel for MSVC installed."""
    folder = tmp_path_factory.mktemp("wheel")
    assert "A stand-in" in home.mxstack("wheel", MSVC, "--to", folder).stdout
    # From 3.12 on, Python asks Windows for its version in a way that Wine 8 lacks.
    for_it = ("--only-binary=:all:", "--python-version=3.11", "--platform=win_amd64")
    pip = (sys.executable, "-m", "pip", "install", "--quiet", f"--target={folder / 'site'}")
    run(*pip, *for_it, *folder.glob("*.whl"), "numpy==1.26.4")
    program = conda_prefix("python 3.11.*", platform="win-64") / "python.exe"

    def python(*arguments, cwd=None, check=True, **env):
        env = {"PYTHONPATH": str(folder / "site"), **env}
        return under_wine(home, program, *arguments, env=env, cwd=cwd, check=check)

    return python


@pytest.mark.full("msvc")
@pytest.mark.parametrize("isa", ["ALL", "SSE41"])
def test_the_wheel_gives_the_results_of_linux(home, python_with_wheel, tmp_path, isa):
    names = ("lstm", "mobilenetv2_1.0", "squeezenet1.1", "resnet18_v1")
    run(sys.executable, "-c", EXPORT, *names, cwd=tmp_path)
    (tmp_path / "models.py").write_text(RUN_MODELS)
    python_with_wheel("models.py", "wine", *names, cwd=tmp_path, ONEDNN_MAX_CPU_ISA=isa)
    core = home.install("mxnet-core/0.1.0", tmp_path / "core", "-o=mxnet-core/*:python=True")
    env = {"PYTHONPATH": str(core.package("mxnet-core") / "python"), "PYTHONDONTWRITEBYTECODE": "1"}
    core.run(sys.executable, "models.py", "linux", *names, cwd=tmp_path, env=env)
    wine, linux = (np.load(tmp_path / f"{system}.npz") for system in ("wine", "linux"))
    assert set(wine) == set(linux) > set(names)
    for name in wine:
        error = np.abs(wine[name] - linux[name]).max() / np.abs(linux[name]).max()
        print(f"{name}: {error:.1e} of the largest value")
        assert error < 1e-5
    for name in names:
        stock = np.load(tmp_path / f"{name}.npz")["stock"]
        np.testing.assert_allclose(wine[name], stock, atol=1e-4 * np.abs(stock).max())


@pytest.mark.full("msvc")
def test_the_wheel_names_the_redistributable_that_is_missing(python_with_wheel):
    done = python_with_wheel("-c", "import mxnet_core", check=False, WINEDLLOVERRIDES="vcomp140=")
    assert "Visual C++ Redistributable for x64, and this machine lacks vcomp140.dll." in done.log


@pytest.mark.full("msvc")
@pytest.mark.parametrize(
    "asked",
    [["-o=*:threading=intel", "-o=mkl/*:shared=False"], ["-o=*:threading=tbb"]],
    ids=["intel-on-static-mkl", "tbb"],
)
def test_the_core_on_intels_runtimes(home, asked):
    assert "smoke test passed" in home.mxstack("build", MSVC, *asked).stdout


@pytest.mark.full("msvc-onednn")
@pytest.mark.parametrize("shared", [True, False])
def test_onednn_from_source_untrimmed_then_the_core_on_it(home, tmp_path, shared):
    asked = [MSVC, *options("onednn", shared=shared)]
    log = home.create("onednn", *asked).log
    assert "matmul: ran" in log and "onednn test passed" in log
    asked += options("mxnet-core", onednn_version="source")
    assert "smoke test passed" in home.mxstack("build", *asked).stdout
    installed = home.install(
        "mxnet-core/0.1.0", tmp_path, *asked, "-c=tools.graph:skip_binaries=False"
    )
    facts = onednn.read(installed.package("onednn"))
    assert [facts[name] for name in ("origin", "primitives", "graph")] == ["source", "all", "True"]
    for name in ("dnnl_config.h", "dnnl_version.h"):
        assert (installed.package("onednn") / "include/oneapi/dnnl" / name).is_file()
    assert facts_core.read(installed.package("mxnet-core"))["with_onednn"] == "True"
