"""MKL and oneDNN on SYCL, computing on the processor's OpenCL device."""

import json
import re
import shutil

import pytest

from mxstack.helpers import index
from support.graphs import Resolver
from support.home import ROOT, options, run

SLOW = pytest.mark.full("sycl")
ICX = "-pr=linux-icx"
DOMAINS = {"blas", "lapack", "dft", "sparse", "rng", "stats", "vm"}
# conda-forge's compiler is of the oldest one's year.
MKLS = [f"mkl/{version}" for version in index.sycl_mkl()]
ONEDNNS = [f"onednn/{version}" for version in index.sycl_onednn()]


def right(log):
    return set(re.findall(r"(?m)^2: ([a-z ]+): right$", log))


@pytest.mark.parametrize(
    ("references", "asked", "parts"),
    [
        (MKLS[-1:], [ICX], ["icpx 2025.3 uses a different", f"require {MKLS[0]}"]),
        (MKLS[:1], [ICX, "-s=compiler.version=2025.1"], ["icpx 2025.1 uses a different"]),
        (ONEDNNS[-1:], [ICX], ["icpx 2025.3 uses a different", f"require {ONEDNNS[0]}"]),
        (["intel-sycl-rt/[<2026]"], [ICX, "-s=compiler.version=2026.0"], ["cannot run on"]),
        ([MKLS[0], ONEDNNS[-1]], [], ["Version conflict", "intel-sycl-rt"]),
        (["mkl/2024.2.2"], [], ["are not packaged", MKLS[0]]),
        (MKLS[:1], ["-o=mkl/*:threading=gnu"], ["runs on TBB", "threading=tbb"]),
        (MKLS[:1], ["-o=mkl/*:shared=False"], ["shared layers"]),
        (MKLS[:1], ["-pr=windows-msvc"], ["Linux only", "sycl=False"]),
        (ONEDNNS[:1], ["-o=onednn/*:gpu=none"], ["has gpu=sycl, not none"]),
        (["onednn/[>=3]"], ["-o=onednn/*:gpu=sycl"], ["Intel's builds only", *ONEDNNS]),
    ],
)
def test_what_does_not_match_is_refused(resolve, references, asked, parts):
    reasons = " ".join(resolve(references, "-o=mkl/*:sycl=True", "--update", *asked)[1])
    assert all(part in reasons for part in parts), reasons


@pytest.fixture(scope="module")
def resolve(throwaway_home):
    return Resolver(throwaway_home)


def test_with_icx_mkl_is_threaded_and_the_compiler_is_a_tool(resolve):
    nodes, reasons = resolve(MKLS[-1:], ICX)
    assert not reasons
    assert nodes["mkl"]["options"]["threading"] == "intel"
    assert nodes["intel-dpcpp"]["context"] == "build"


@SLOW
def test_build_brings_the_compiler_and_takes_the_mkl_that_suits_it(home):
    assert not shutil.which("icpx", path=home.env["PATH"])
    log = home.mxstack("build", "-v", "mkl", "-pr", "linux-icx", "-o", "mkl/*:sycl=True").log
    assert f"so this takes {MKLS[0]}" in log
    assert "(Intel(R) OpenCL)" in log
    assert right(log) == {*DOMAINS, "own kernel"}


@SLOW
@pytest.mark.parametrize(
    ("reference", "profile", "interface", "threading"),
    [
        (MKLS[0], "linux-icx", "ilp64", "sequential"),
        *((reference, "linux-gcc", "lp64", "sequential") for reference in MKLS[1:]),
        *((reference, "linux-gcc", "ilp64", "tbb") for reference in MKLS[1:]),
    ],
)
def test_mkl(throwaway_home, reference, profile, interface, threading):
    asked = options("mkl", sycl=True, interface=interface, threading=threading)
    log = throwaway_home.mxstack("build", "-v", reference, "-pr", profile, *asked).log
    assert right(log) - {"own kernel"} == DOMAINS | (
        {"data fitting"} if "i" in interface else set()
    )


@SLOW
def test_onednn(home):
    log = home.mxstack("build", "-v", "onednn", ICX, "-o=gpu=sycl").log
    assert "own kernel: ran" in log and "onednn sycl test passed" in log
    log = home.mxstack("build", "-v", *ONEDNNS).log
    assert log.count("onednn sycl test passed") == log.count("matmul: ran") == len(ONEDNNS)


@SLOW
@pytest.mark.parametrize("name", ["intel-dpcpp", "intel-opencl-rt", "intel-sycl-rt"])
def test_the_packages_beneath(home, name):
    references = [f"{name}/{version}" for version in index.folders(name)]
    log = home.mxstack("build", "-v", *references).log
    assert len(re.findall(r"(?m)(compiler|opencl|sycl) test passed$", log)) == len(references)


@SLOW
def test_an_icpx_on_the_path_is_used_and_a_domains_target_links_alone(home, tmp_path):
    graph = home.conan("install", "--tool-requires=intel-dpcpp/[*]", "-f=json", cwd=tmp_path).stdout
    programs = f"{json.loads(graph)['graph']['nodes']['1']['package_folder']}/bin"
    before = dict(home.env)
    try:
        home.env["PATH"] = f"{programs}:{home.env['PATH']}"
        installed = home.install(MKLS[0], tmp_path, ICX, "-o=mkl/*:sycl=True")
        assert "intel-dpcpp" not in installed.nodes
        build = installed.cmake(ROOT / "tests/consumers/sycl").build
    finally:
        home.env = before
    assert installed.run(build / "program").stdout.split() == ["3", "4"]
    assert re.findall(r"libmkl_sycl_\w+", run("readelf", "-d", build / "program").stdout) == [
        "libmkl_sycl_vm"
    ]
    static = installed.cmake(ROOT / "tests/consumers/sycl", "-DMKL_SYCL_LINK=static", check=False)
    assert "MKL_SYCL_LINK is static, but Conan resolved dynamic" in static.log


@SLOW
def test_a_program_runs_on_a_deployed_folder(home, tmp_path):
    asked = (MKLS[-1], "-o=sycl=True")
    home.mxstack("deploy", *asked, "--to", tmp_path / "whole")
    prefix, build = f"-DCMAKE_PREFIX_PATH={tmp_path / 'whole'}", tmp_path / "build"
    run("cmake", "-GNinja", "-S", ROOT / "tests/consumers/sycl", "-B", build, prefix)
    run("cmake", "--build", build)
    shutil.rmtree(tmp_path / "whole")
    assert (
        "OCL_ICD_FILENAMES"
        in home.mxstack("deploy", *asked, "--runtime", "--to", tmp_path / "run").stdout
    )
    lib = tmp_path / "run/lib"
    variables = (f"LD_LIBRARY_PATH={lib}", f"OCL_ICD_FILENAMES={lib / 'libintelocl.so'}")
    assert run("env", "-i", *variables, build / "program").stdout.split() == ["3", "4"]
