"""Trimmed packages, on this processor and on those of Intel and AMD that qemu emulates."""

import json

import pytest

from support import versions
from support.home import ROOT, options, run

SLOW = pytest.mark.full("mkl")
WITH_AVX2 = ("Haswell", "EPYC")
BLAS = """
#include <mkl_cblas.h>
int main(void) { float x = 2, y; cblas_sgemm(101, 111, 111, 1, 1, 1, 1, &x, 1, &x, 1, 0, &y, 1); }
"""


def emulated(processor, *command):
    return ("qemu-x86_64", "-cpu", processor, *command)


def kernels(package):
    names = {
        file.name.partition(".")[0].removeprefix("libmkl_") for file in package.glob("lib/*.so.*")
    }
    return names - {"core", "gnu_thread", "intel_lp64", "gf_lp64", "rt"}


@pytest.mark.parametrize(
    ("trim", "kept"),
    [
        pytest.param({"isa": "avx2"}, {"def", "avx2", "vml_def", "vml_avx2"}, marks=SLOW),
        pytest.param({"isa": "generic", "fortran": False}, {"def", "vml_def"}, marks=SLOW),
        ({"isa": "avx512", "domains": "vector"}, {"vml_def", "vml_avx512", "vml_avx10"}),
    ],
)
def test_trimmed_mkl(throwaway_home, tmp_path, trim, kept):
    installed = throwaway_home.install(versions.MKL, tmp_path, *options("mkl", **trim))
    package = installed.package("mkl")
    assert kernels(package) == kept
    assert any(package.glob("include/**/*.mod")) == trim.get("fortran", True)
    build = installed.cmake(ROOT / "recipes/mkl/test_package").build
    [test] = json.loads(run("ctest", "--show-only=json-v1", cwd=build).stdout)["tests"]
    for processor in ("Nehalem", *WITH_AVX2):
        assert "mkl test passed" in installed.run(*emulated(processor, *test["command"])).stdout

    source, program = tmp_path / "blas.c", tmp_path / "blas"
    source.write_text(BLAS)
    run(
        "cc",
        source,
        f"-I{package}/include",
        f"-L{package}/lib",
        "-lmkl",
        "-lgomp",
        "-lm",
        "-o",
        program,
    )
    blas = installed.run(program, check=False)
    assert ("Cannot load" in blas.log and blas.returncode == 2) == ("def" not in kept)


@pytest.mark.full("stack")
@pytest.mark.parametrize("workload", ["inference", "training"])
def test_the_small_stack(home, tmp_path, workload):
    arguments = options("onednn", workload=workload)
    folder = tmp_path / "stack"
    generator = "-c=tools.cmake.cmaketoolchain:generator=Ninja"
    home.mxstack("deploy", "-pr=default", "-pr=small/avx2", *arguments, generator, f"--to={folder}")
    size = sum(file.lstat().st_size for file in folder.rglob("*"))
    print(f"the folder has {size / 1e6:.1f} MB")
    assert size < 200e6
    build = tmp_path / "smoke"
    settings = (f"-DCMAKE_PREFIX_PATH={folder}", "-DCMAKE_BUILD_TYPE=Release")
    run("cmake", "-GNinja", "-S", ROOT / "test_package", "-B", build, *settings)
    run("cmake", "--build", build)
    smoke = (build / "smoke", *["--inference"] * (workload == "inference"))
    assert "smoke test passed" in run(*smoke).stdout
    for processor in WITH_AVX2:
        assert "smoke test passed" in run(*emulated(processor, *smoke)).stdout
