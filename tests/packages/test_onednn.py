"""Every value of every oneDNN option is built, linked and run."""

import itertools
import json
import re

import pytest

from mxstack.helpers import onednn
from support import versions
from support.consumers import assert_one_runtime, mapped_libraries
from support.home import ROOT, Home, options, run
from support.onednn import FOR_THE_CORE_ON_X86, QUICK, outcomes

# Each has matmul, whose case is large enough to use the threads.
BUILDS = {
    "sequential": dict(
        primitives="matmul,eltwise,softmax,pooling,lrn",
        isa="sse41",
        shared=False,
        fPIC=False,
        workload="inference",
        verbose=False,
    ),
    "intel": dict(
        primitives="matmul,binary,prelu,reduction", isa="avx512", blas="mkl", sparse=True
    ),
    "tbb": dict(
        primitives="matmul,batch_normalization,layer_normalization", isa="sse41", shared=False
    ),
    "threadpool": dict(
        primitives="matmul,concat,sum,resampling,shuffle", isa="amx", blas="mkl", ukernel=True
    ),
    "llvm": dict(primitives="matmul,rnn,deconvolution,eltwise", isa="avx512"),
}
FOR_THE_CORE = {"convolution", "inner_product", "reorder"}
SLOW = pytest.mark.full("onednn")


# Each takes about six minutes on 2 cores. CI has time for one, and takes the core's.
@SLOW
@pytest.mark.parametrize("threading", BUILDS)
def test_source_build(home, tmp_path, threading):
    build = {**onednn.DEFAULTS, **BUILDS[threading]}
    profile = ["-pr=linux-clang"] if threading == "llvm" else []
    asked = [*profile, *QUICK, *options("onednn", threading=threading, **build)]
    log = home.create("onednn", *asked).log
    assert "onednn test passed" in log
    assert ("sparse matmul: ran" in log) == ("sparse" in build)
    assert ("ukernel: ran" in log) == ("ukernel" in build)

    installed = home.install(versions.SOURCE, tmp_path, *asked)
    output, right, wrong, absent = outcomes(installed, tmp_path)
    named = set(build["primitives"].split(","))
    # Upstream builds deconvolution out of convolution, and so keeps that too.
    named |= {"convolution"} if "deconvolution" in named else set()
    backward = {"backward"} if "eltwise" in named and build["workload"] == "training" else set()
    assert (right, wrong) == (named | backward, set())
    assert absent == {*onednn.PRIMITIVES, "backward"} - right

    assert_one_runtime(output, threading)
    assert ("libdnnl" in mapped_libraries(output)) == build["shared"]
    assert ("libmkl_core" in mapped_libraries(output)) == (build["blas"] == "mkl")
    assert ("onednn_verbose" in output) == build["verbose"]
    if threading == "threadpool":
        assert int(re.search(r"pool loops: (\d+)", output)[1]) > 0
    elif build["verbose"]:
        runtime = "TBB,nthr:\\d" if threading == "tbb" else "OpenMP,nthr:2"
        assert re.search(f"runtime:{runtime}", output)

    reference = f"{versions.SOURCE}:{installed.nodes['onednn']['package_id']}"
    (report,) = json.loads(home.mxstack("inspect", reference, "--format=json").stdout)
    assert report["built"]["isa"] == build["isa"]
    assert report["built"]["fPIC"] == str(build["fPIC"])


def test_the_core_on_a_source_build(home, tmp_path):
    asked = [*options("mxnet-core", onednn_version=versions.SOURCE_VERSION), *FOR_THE_CORE_ON_X86]
    log = home.create("mxnet-core", *asked, env={"ONEDNN_VERBOSE": "1"}).log
    assert f"onednn: {versions.SOURCE_VERSION}" in log
    assert "smoke test passed" in log
    assert set(re.findall(r"primitive,exec,cpu,(\w+),", log)) == {*FOR_THE_CORE, "gemm_api"}


def assert_right_strided_gradients(installed):
    program = installed.cmake(ROOT / "tests/consumers/strided").build / "program"
    for isa, threads in itertools.product(("AVX2", "ALL"), "123"):
        env = {"ONEDNN_MAX_CPU_ISA": isa, "OMP_NUM_THREADS": threads, "OMP_WAIT_POLICY": "passive"}
        assert installed.run(program, env=env).stdout == "0 wrong\n"


def test_a_source_build_lacks_the_binaries_fault(home, tmp_path):
    assert_right_strided_gradients(home.install(versions.SOURCE, tmp_path, *FOR_THE_CORE_ON_X86))


@pytest.mark.full("untrimmed")
def test_the_untrimmed_build_in_an_empty_home(tmp_path):
    home = Home(tmp_path / "home", index=False)
    tests = f"-c=tools.cmake.cmake_layout:test_folder={tmp_path / 'smoke'}"
    assert "onednn test passed" in home.conan("create", home.root / "recipes/onednn", tests).log
    installed = home.install(versions.SOURCE, tmp_path)
    assert_right_strided_gradients(installed)
    output, right, _, _ = outcomes(installed, tmp_path)
    assert right == {*onednn.PRIMITIVES, "backward", "graph"}
    assert_one_runtime(output, "gnu")


@pytest.mark.parametrize("threading", ["gnu", "intel", pytest.param("tbb", marks=SLOW)])
@pytest.mark.parametrize("version", [versions.INTELS_VERSION, pytest.param("2.4.0", marks=SLOW)])
def test_intels_build(home, tmp_path, version, threading):
    asked = options("onednn", threading=threading)
    assert "matmul: ran" in home.create("onednn", f"--version={version}", *asked).log
    if version == versions.INTELS_VERSION:
        output, right, _, _ = outcomes(home.install(versions.INTELS, tmp_path, *asked), tmp_path)
        assert right == {*onednn.PRIMITIVES, "backward", "graph"}
        assert_one_runtime(output, threading)


@pytest.mark.parametrize("linker", ["bfd", "gold"])
@pytest.mark.parametrize(
    ("version", "asked"),
    [
        (versions.INTELS_VERSION, options("onednn", threading="intel")),
        pytest.param(
            versions.SOURCE_VERSION,
            [*QUICK, *options("onednn", threading="sequential", **BUILDS["sequential"])],
            marks=SLOW,
        ),
    ],
    ids=["intels", "static"],
)
def test_a_c_program_links_through_pkg_config(home, tmp_path, version, asked, linker):
    installed = home.install(f"onednn/{version}", tmp_path, *asked, generators=["PkgConfigDeps"])
    env = {**home.env, "PKG_CONFIG_PATH": str(tmp_path)}
    flags = run("pkg-config", "--cflags", "--libs", "dnnl", env=env).stdout.split()
    source = home.root / "recipes/onednn/test_package/main.c"
    defines = (f'-DASKED_VERSION="{version}"', "-DASKED_MATMUL=1")
    link = (f"-fuse-ld={linker}", "-Wl,--as-needed", "-o", tmp_path / "program")
    run("gcc", source, *defines, *link, *flags)
    assert "onednn test passed" in installed.run(tmp_path / "program").stdout
