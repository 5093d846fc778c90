"""Netlib's testers, built with gfortran. MKL fails a few of their checks whoever packages it, so a
failure counts against us only if Intel's own wheel does not have it."""

import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import mkdtemp

import pytest

from support import mkl
from support.consumers import project
from support.home import options, run
from support.loaded import ISOLATED, assert_only_our_mkl, bare, traced

pytestmark = pytest.mark.full("netlib")
REPEATABLE = {"MKL_NUM_THREADS": "1", "MKL_CBWR": "AUTO"}
# The first level of BLAS names the routine and the case on lines of their own.
FAILURE = re.compile(r"(?im)^.*(?:\bfail|fatal|not detected|\*\*\* xerbla|: N=.*test=).*$")
HARMLESS = re.compile(r"(?i)\b0 tests (completed and )?failed|to stop on failures")
PASSED = re.compile(r"(?i)\( *(\d+) (?:tests run|calls)\)|(\d+) tests completed and passed")
# The nearest wheel that has gfortran's layer, where the default's has none.
WITH_GF = "mkl==2026.2.2"
# Only the testers' own code is compiled, and that takes far longer than running it.
QUICKLY = "-DCMAKE_Fortran_FLAGS_RELEASE=-O0"


def commands(build):
    listed = json.loads(run("ctest", "--test-dir", build, "--show-only=json-v1").stdout)["tests"]
    return {test["name"]: test.get("command", []) for test in listed}


def intels_wheel(folder):
    """The environment in which the same programs run on Intel's wheel, as pip installs it."""
    install = (sys.executable, "-m", "pip", "install", "--no-deps", "--ignore-installed")
    run(*install, f"--prefix={folder}", mkl.wheel(mkl.VERSION, "mkl"))
    if not any(folder.glob("lib/libmkl_gf_*")):
        run(*install, f"--prefix={folder / 'other'}", WITH_GF)
        for layer in folder.glob("other/lib/libmkl_gf_*"):
            layer.rename(folder / "lib" / layer.name)
    return {"LD_LIBRARY_PATH": str(folder / "lib")}


def outcome(folder, program, data, env=None):
    """All that a BLAS or LAPACK tester reports, on its output or in a file."""
    folder = Path(mkdtemp(dir=folder))
    command = ("sh", "-c", 'ulimit -s unlimited; exec timeout 900 "$0" < "$1"', program, data)
    done = traced(bare, *command, env=REPEATABLE | (env or {}), cwd=folder, check=False)
    done.text = done.stdout + "".join(file.read_text("latin-1") for file in folder.iterdir())
    return done


def failures(done):
    lines = {" ".join(line.split()) for line in FAILURE.findall(done.text)}
    ended = {f"ended with status {done.returncode}"} if done.returncode else set()
    return {line for line in lines if not HARMLESS.search(line)} | ended


def judge(tell, label, ours, installed, folder, again):
    """`again` repeats a run in another environment."""
    failing = [name for name, done in ours.items() if failures(done)]
    passed = sum(int(a or b) for done in ours.values() for a, b in PASSED.findall(done.text))
    tell(f"{label}: {len(ours) - len(failing)} of {len(ours)} runs clean; {passed} checks passed")
    for done in ours.values():
        assert_only_our_mkl(done, installed.package("mkl"))
    assert passed > 1000

    env = intels_wheel(folder / "wheel") if failing else {}
    with ThreadPoolExecutor(2) as pool:
        theirs = dict(zip(failing, pool.map(lambda name: again(name, env), failing), strict=True))
    for name, done in theirs.items():
        assert_only_our_mkl(done, folder / "wheel")
        found, too = failures(ours[name]), failures(done)
        lines = sorted(f"  {'both' if line in too else 'OURS'}: {line}" for line in found)
        tell("\n".join([f"{name}: {len(found)} lines, {len(found - too)} only ours", *lines[:12]]))
    assert [name for name in failing if not failures(ours[name]) <= failures(theirs[name])] == []


@pytest.mark.parametrize("library", ["BLAS", "LAPACK"])
def test_blas_and_lapack(home, tmp_path, source, tell, library):
    installed, netlib = home.install(mkl.DEFAULT.reference, tmp_path), source("lapack")
    if library == "BLAS":
        build = installed.cmake(project("netlib", tmp_path), f"-DSOURCE={netlib}", QUICKLY).build
    else:
        switches = ("-DUSE_OPTIMIZED_BLAS=ON", "-DUSE_OPTIMIZED_LAPACK=ON", "-DBUILD_TESTING=ON")
        build = installed.cmake(netlib, *switches, QUICKLY, "-DBUILD_INDEX64_EXT_API=OFF").build
    runs = {}
    for name, command in commands(build).items():
        named = dict(part[2:].split("=", 1) for part in command if part.startswith("-D"))
        if "TEST" in named:
            runs[name] = Path(named["TEST"]), named.get("INPUT", "/dev/null")

    def start(name, env=None):
        return outcome(tmp_path, *runs[name], env)

    with ThreadPoolExecutor(2) as pool:
        ours = dict(zip(runs, pool.map(start, runs), strict=True))
    judge(tell, library, ours, installed, tmp_path, start)


@pytest.mark.parametrize("mpi", ["intelmpi", "openmpi"])
def test_scalapack(home, tmp_path, source, tell, mpi):
    installed = home.install(mkl.DEFAULT.reference, tmp_path, *options("mkl", mpi=mpi))
    sources = f"-DSOURCE={source('scalapack')}"
    build = installed.cmake(project("netlib", tmp_path), sources, QUICKLY).build
    # The others have no grid of two.
    listing = (tmp_path / "source/TESTING/CMakeLists.txt").read_text()
    names = re.findall(r"(?m)^add_test\((\w+) .*FLAG\} 2 ", listing)

    def start(name, env=None):
        # After Conan's environment, which names the package's folder.
        before = "".join(f"{key}={value}:${key} " for key, value in (env or {}).items())
        command = (*ISOLATED, "sh", "-c", f"{before}timeout 300 mpiexec -n 2 ./{name}")
        env = REPEATABLE | mkl.ONE_MACHINE
        done = traced(installed.run, *command, env=env, cwd=build / "TESTING", check=False)
        done.text = done.stdout
        assert f"libmkl_blacs_{mpi}_lp64" in done.names
        return done

    ours = {name: start(name) for name in names}
    judge(tell, f"ScaLAPACK, {mpi}", ours, installed, tmp_path, start)
