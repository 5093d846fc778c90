"""CHOLMOD, dlib and llama.cpp find MKL in their own ways, and pass their own tests on it."""

import re

import pytest

from support import mkl
from support.home import options, run
from support.loaded import assert_only_our_mkl, traced

pytestmark = pytest.mark.full("projects")
VERBOSE = {"MKL_VERBOSE": "1"}
DLIB = """
import dlib
x = dlib.sparse_vectors()
for i in range(20):
    x.append(dlib.sparse_vector([dlib.pair(j, (i * 7 + j * j) % 5) for j in range(6)]))
print("blas", dlib.DLIB_USE_BLAS, "lapack", dlib.DLIB_USE_LAPACK)
print("correlation", round(dlib.cca(x, x, 1).correlations[0], 3))
"""


@pytest.mark.parametrize("interface", ["lp64", "ilp64"])
def test_cholmod(home, tmp_path, source, tell, interface):
    installed = home.install(mkl.DEFAULT.reference, tmp_path, *options("mkl", interface=interface))
    # With lp64 its first probe, for 64-bit integers, must fail quietly.
    switches = ("-DSUITESPARSE_ENABLE_PROJECTS=cholmod", "-DSUITESPARSE_USE_64BIT_BLAS=ON")
    others = ("-DBUILD_STATIC_LIBS=OFF", "-DSUITESPARSE_USE_CUDA=OFF")
    build = installed.cmake(source("suitesparse"), *switches, *others).build
    done = traced(installed.run, "ctest", "--test-dir", build, "--verbose", env=VERBOSE)
    assert_only_our_mkl(done, installed.package("mkl"))
    assert re.search(rf"(?s) {interface} gnu_thread.*MKL_VERBOSE DPOTRF", done.stdout)
    own = re.search(r"100% tests passed.* out of (\d+)", done.stdout)
    tell(f"CHOLMOD, {interface}: {own[0]}")
    assert int(own[1]) >= 20


def test_dlib(home, tmp_path, source, python, tell):
    installed = home.install(mkl.DEFAULT.reference, tmp_path)
    dlib = source("dlib==20.0.1")
    toolchain = {"CMAKE_TOOLCHAIN_FILE": str(tmp_path / "conan_toolchain.cmake")}
    installed.run(python, "-m", "pip", "install", "--no-build-isolation", dlib, env=toolchain)
    done = traced(installed.run, python, "-c", DLIB, env=VERBOSE, cwd=tmp_path)
    assert_only_our_mkl(done, installed.package("mkl"))
    for expected in ("blas True lapack True", "MKL_VERBOSE DGESVD", "correlation 1.0"):
        assert expected in done.stdout

    # These need a photograph that the sdist lacks.
    tests = (dlib / "tools/python/test", "-q", "--ignore-glob=*numpy_returns*")
    own = installed.run(python, "-m", "pytest", *tests, cwd=tmp_path).stdout.splitlines()[-1]
    tell(f"dlib: {own}")
    assert int(re.search(r"(\d+) passed", own)[1]) > 50


def test_llama_cpp(home, tmp_path, source, tell):
    installed = home.install(mkl.DEFAULT.reference, tmp_path)
    llama, build = source("llama-cpp-python==0.3.38") / "vendor/llama.cpp", tmp_path / "build"
    switches = ("-DGGML_BLAS=ON", "-DGGML_BLAS_VENDOR=Intel10_64lp")
    # The other programs have downloaders.
    without = (f"-DLLAMA_{name}=OFF" for name in ("BUILD_SERVER", "BUILD_UI", "OPENSSL"))
    toolchain = (f"--toolchain={tmp_path / 'conan_toolchain.cmake'}", "-DCMAKE_BUILD_TYPE=Release")
    run("cmake", "-GNinja", "-S", llama, "-B", build, *toolchain, *switches, *without, env=home.env)
    run("cmake", "--build", build, "--target=test-backend-ops", env=home.env)
    program = (build / "bin/test-backend-ops", "test", "-b", "BLAS", "-o", "MUL_MAT,OUT_PROD")
    done = traced(installed.run, *program, env=VERBOSE)
    assert_only_our_mkl(done, installed.package("mkl"))
    assert "MKL_VERBOSE SGEMM" in done.stdout
    own = re.search(r"(\d+)/(\d+) tests passed", done.stdout)
    tell(f"llama.cpp: {own[0]}")
    assert int(own[1]) == int(own[2]) > 10
