"""A deployed folder serves other people's detection, with CMAKE_PREFIX_PATH alone."""

import itertools
import re
import shlex

import pytest

from support import mkl, versions
from support.consumers import project
from support.home import PATH, ROOT, run
from support.loaded import ISOLATED, assert_only_our_mkl, bare, traced

FULL = pytest.mark.full("release")
CONFIGS = [
    mkl.DEFAULT,
    *(pytest.param(config, marks=FULL) for config in mkl.SAMPLE[1:]),
    *(
        pytest.param(mkl.DEFAULT._replace(linkage=linkage, threading=threading), marks=FULL)
        for linkage, threading in (("static", "sequential"), ("shared", "intel"), ("sdl", "tbb"))
    ),
]


def deployed(home, folder, *arguments):
    said = home.mxstack("deploy", *arguments, "--to", folder / "first").stdout
    return (folder / "first").rename(folder / "Program Files (x86)"), said


def built(prefix, name, *arguments, configuration=""):
    source = project(name, prefix.parent)
    build = source / f"build{len(list(source.glob('build*')))}"
    generator = "-GNinja Multi-Config" if configuration else "-GNinja"
    variables = (f"-DCMAKE_PREFIX_PATH={prefix}", *arguments)
    bare("cmake", generator, "-S", source, "-B", build, *variables, env={"PATH": PATH})
    bare("cmake", "--build", build, "--config", configuration or "None", env={"PATH": PATH})
    return build / configuration / "program"


@pytest.mark.parametrize("config", CONFIGS, ids=str)
def test_mkl(home, tmp_path, config):
    prefix, said = deployed(home, tmp_path, config.reference, *config.options)
    assert "glibc 2.28 or later" in said
    assert ("libgomp.so.1" in said) == (config.threading == "gnu")

    def output(program):
        done = traced(bare, program, env={"MKL_VERBOSE": "1"})
        if config.linkage != "static":
            assert_only_our_mkl(done, prefix)
        assert "MKL_VERBOSE DGESV" in done.stdout
        # CMake's FindBLAS falls back on the single library, whose integers have 32 bits.
        assert config.linkage == "sdl" or "libmkl_rt" not in done.names
        runtimes = {file for file in done.loaded if re.match(r"lib(i?omp|tbb)", file.name)}
        assert {file.parent for file in runtimes} <= {prefix / "lib"}
        return " ".join(line for line in done.stdout.splitlines() if "MKL_VERBOSE" not in line)

    # CMake's own FindBLAS, in no build type.
    wide = config.interface == "ilp64"
    width = ["-DBLA_SIZEOF_INTEGER=8"] * wide
    vendor = f"Intel10_64{'i' * wide}lp{'_seq' * (config.threading == 'sequential')}"
    for more in ([], [f"-DBLA_VENDOR={vendor}"]):
        assert "x = 3 4, norm = 25" in output(built(prefix, "blas", *width, *more))
    assert output(built(prefix, "fortran", "-DAS=LAPACK", *width)).split() == mkl.FORTRAN_ANSWERS
    assert "mkl test passed" in output(built(prefix, "intel-style", configuration="Debug"))

    [name] = (file.stem for file in prefix.glob("lib/pkgconfig/mkl-*"))
    flags = bare(
        "pkg-config", "--cflags", "--libs", name, env={"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}
    )
    line = ("gcc", "program.c", "domains.c", *shlex.split(flags.stdout), f"-Wl,-rpath,{prefix}/lib")
    run(*line, cwd=tmp_path / "consumers/mkl")
    assert "mkl test passed" in output(tmp_path / "consumers/mkl/a.out")


@FULL
@pytest.mark.parametrize(
    "config",
    [mkl.DEFAULT, *mkl.SAMPLE[2:], mkl.Mkl(mkl.VERSION, "static", "ilp64", "sequential")],
    ids=str,
)
def test_cmakes_own_module_never_gives_the_other_width(home, tmp_path, config):
    prefix, _ = deployed(home, tmp_path, config.reference, *config.options)
    source = project("blas", tmp_path)
    ways = {"CMAKE_PREFIX_PATH": prefix}, {"MKLROOT": prefix}
    if config.threading in ("gnu", "sequential"):
        installed = home.install(config.reference, tmp_path, *config.options)
        ways += ({"MKLROOT": installed.package("mkl")},)
    for number, (way, size) in enumerate(itertools.product(ways, (4, 8))):
        build, env = tmp_path / f"build{number}", way | {"PATH": PATH}
        asked = (f"-DBLA_SIZEOF_INTEGER={size}", "-GNinja", "-S", source, "-B", build)
        found = not bare("cmake", *asked, env=env, check=False).returncode
        matches = (size == 8) == (config.interface == "ilp64")
        assert found or not matches
        if found:
            bare("cmake", "--build", build, env=env)
            done = bare(build / "program", env={"MKL_VERBOSE": "1"}, check=False)
            assert ("MKL_VERBOSE DGESV" in done.stdout) == matches
            stopped = "did not find the layers" in done.stderr and not matches
            assert stopped or "x = 3 4, norm = 25" in done.stdout
    if config.linkage == "sdl" and config.interface == "lp64":
        done = traced(bare, built(prefix, "blas", "-DBLA_VENDOR=Intel10_64_dyn"))
        assert "x = 3 4, norm = 25" in done.stdout
        assert_only_our_mkl(done, prefix)


@FULL
def test_the_cluster_libraries_and_intel_mpi(home, tmp_path):
    prefix = deployed(home, tmp_path, "mkl", "-o=mpi=intelmpi")[0].rename(tmp_path / "plain")
    program = built(prefix, "cluster").with_name("in_c")
    launch = (*ISOLATED, prefix / "bin/mpiexec", "-n", "2", program)
    assert "cluster test passed" in bare(*launch, env=mkl.ONE_MACHINE | {"PATH": PATH}).stdout


@FULL
def test_intels_onednn_serves_every_build_type(home, tmp_path):
    prefix, _ = deployed(home, tmp_path, versions.INTELS)
    source, build = ROOT / "recipes/onednn/test_package", tmp_path / "build"
    variables = (
        f"-DCMAKE_PREFIX_PATH={prefix}",
        f"-DASKED_VERSION={versions.INTELS_VERSION}",
        "-DASKED_PRIMITIVES=all",
    )
    run("cmake", "-GNinja Multi-Config", "-S", source, "-B", build, *variables)
    for configuration in ("Debug", "RelWithDebInfo"):
        run("cmake", "--build", build, "--config", configuration)
        [program] = (build / configuration).iterdir()
        assert "matmul: ran" in bare(program).stdout
