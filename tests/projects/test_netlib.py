"""Netlib's testers, built with gfortran. MKL fails a few of their checks whoever packages it, so a
failure counts against us only if Intel's own wheel, on Intel's link line, does not have it."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import mkdtemp
from zipfile import ZipFile

import pytest

from support import mkl
from support.consumers import project
from support.home import options, run
from support.loaded import ISOLATED, assert_only_our_mkl, bare, traced

pytestmark = pytest.mark.full("netlib")
REPEATABLE = {"MKL_NUM_THREADS": "1", "MKL_CBWR": "AUTO"}
FAILURE = re.compile(r"(?im)^.*(?:\bfail|fatal|not detected|\*\*\* xerbla).*$")
HARMLESS = re.compile(r"(?i)\b0 tests (completed and )?failed|to stop on failures")


def commands(build):
    listed = json.loads(run("ctest", "--test-dir", build, "--show-only=json-v1").stdout)["tests"]
    return {test["name"]: test.get("command", []) for test in listed}


class IntelsWheel:
    """Links a tester's objects again. The wheels of this release have gfortran's layer only as an
    archive."""

    def __init__(self, folder, *cluster):
        names = [f"libmkl_{name}.a" for name in (*cluster, "gf_lp64", "gnu_thread", "core")]
        self.folder = folder
        with ZipFile(mkl.wheel(mkl.DEFAULT.version, "mkl-static")) as wheel:
            members = {Path(name).name: name for name in wheel.namelist()}
            self.archives = [wheel.extract(members[name], folder) for name in names]

    def link(self, build, program, compiler="gfortran"):
        again = self.folder / program.name
        if not again.exists():
            objects = [*build.glob(f"**/{program.name}.dir/**/*.o"), *build.glob("lib/*.a")]
            group = ("-Wl,--start-group", *self.archives, "-Wl,--end-group")
            run(compiler, *objects, *group, "-lgomp", "-lpthread", "-lm", "-ldl", "-o", again)
        return again


def outcome(program, data, folder):
    """All that a BLAS or LAPACK tester reports, on its output or in a file."""
    folder = Path(mkdtemp(dir=folder))
    script = 'ulimit -s unlimited; exec timeout 900 "$0" < "$1"'
    done = bare("sh", "-c", script, program, data, env=REPEATABLE, cwd=folder, check=False)
    ended = f"\nfailed with status {done.returncode}\n" * bool(done.returncode)
    return done.stdout + ended + "".join(file.read_text("latin-1") for file in folder.iterdir())


def failures(text):
    return {" ".join(line.split()) for line in FAILURE.findall(text) if not HARMLESS.search(line)}


def compare(tell, ours, again):
    for name, text in ours.items():
        if found := failures(text):
            theirs = failures(again(name))
            tell(f"{name}: Intel's wheel has {len(found & theirs)} of these {len(found)} lines too")
            tell("\n".join(f"    {line}" for line in sorted(found)[:12]))
            assert found <= theirs, name


@pytest.mark.parametrize("library", ["BLAS", "LAPACK"])
def test_blas_and_lapack(home, tmp_path, source, tell, library):
    installed, netlib = home.install(mkl.DEFAULT.reference, tmp_path), source("lapack")
    if library == "BLAS":
        build = installed.cmake(project("netlib", tmp_path), f"-DSOURCE={netlib}").build
    else:
        switches = ("-DUSE_OPTIMIZED_BLAS=ON", "-DUSE_OPTIMIZED_LAPACK=ON", "-DBUILD_TESTING=ON")
        build = installed.cmake(netlib, *switches, "-DBUILD_INDEX64_EXT_API=OFF").build
    runs = {}
    for name, command in commands(build).items():
        named = dict(part[2:].split("=", 1) for part in command if part.startswith("-D"))
        if "TEST" in named:
            runs[name] = Path(named["TEST"]), named.get("INPUT", "/dev/null")
    first = ("sh", "-c", '"$0" < "$1"', *next(iter(runs.values())))
    assert_only_our_mkl(traced(bare, *first, cwd=tmp_path, check=False), installed.package("mkl"))

    with ThreadPoolExecutor(2) as pool:
        texts = pool.map(lambda each: outcome(*each, tmp_path), runs.values())
        ours = dict(zip(runs, texts, strict=True))
    counts = re.findall(r"(?i)\( *(\d+) (?:tests run|calls)\)", "".join(ours.values()))
    clean = sum(not failures(text) for text in ours.values())
    tell(f"{library}: {clean} of {len(runs)} runs clean; {sum(map(int, counts))} checks passed")
    assert sum(map(int, counts)) > 100_000
    wheel = IntelsWheel(tmp_path / "wheel")
    compare(tell, ours, lambda n: outcome(wheel.link(build, runs[n][0]), runs[n][1], tmp_path))


@pytest.mark.parametrize("mpi", ["intelmpi", "openmpi"])
def test_scalapack(home, tmp_path, source, tell, mpi):
    installed = home.install(mkl.DEFAULT.reference, tmp_path, *options("mkl", mpi=mpi))
    sources = f"-DSOURCE={source('scalapack')}"
    build = installed.cmake(project("netlib", tmp_path), sources).build
    folder = build / "TESTING"
    # The others have no grid of two.
    listing = (tmp_path / "source/TESTING/CMakeLists.txt").read_text()
    names = re.findall(r"(?m)^add_test\((\w+) .*FLAG\} 2 ", listing)

    def on_two_ranks(program, runner=installed.run):
        command = (*ISOLATED, "timeout", "300", "mpiexec", "-n", "2", program)
        return runner(*command, env=REPEATABLE | mkl.ONE_MACHINE, cwd=folder, check=False)

    def report(program):
        done = on_two_ranks(program)
        return done.stdout + "\nfailed to end\n" * bool(done.returncode)

    first = on_two_ranks(folder / names[0], lambda *a, **k: traced(installed.run, *a, **k))
    assert_only_our_mkl(first, installed.package("mkl"))
    assert f"libmkl_blacs_{mpi}_lp64" in first.names

    ours = {name: report(folder / name) for name in names}
    passed = sum(map(int, re.findall(r"(\d+) tests completed and passed", "".join(ours.values()))))
    clean = sum(not failures(text) for text in ours.values())
    tell(f"ScaLAPACK, {mpi}: {clean} of {len(names)} testers clean; {passed} checks passed")
    assert passed > 1000
    wheel = IntelsWheel(tmp_path / "wheel", "scalapack_lp64", f"blacs_{mpi}_lp64")
    compiler = installed.run("sh", "-c", "command -v mpif90").stdout.strip()
    compare(tell, ours, lambda name: report(wheel.link(build, folder / name, compiler)))
