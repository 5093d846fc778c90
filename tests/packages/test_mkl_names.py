"""Projects find MKL by Intel's names, and what they ask is met or not found with the reason."""

import pytest

from support import mkl, versions
from support.consumers import project
from support.home import options, run
from support.loaded import assert_only_our_mkl, bare, traced

BLAS, MKL = "find_package(BLAS)", "find_package(MKL CONFIG)"
SEQUENTIAL = mkl.SAMPLE[4]
# Each request, with None or what the reason must say.
REQUESTS = {
    mkl.DEFAULT: {
        f"BLA_VENDOR Intel10_64lp|{BLAS}": None,
        f"BLA_SIZEOF_INTEGER ANY|{BLAS}": None,
        f"ENABLE_SCALAPACK ON|{BLAS}": None,
        f"BLA_VENDOR Intel10_64lp_seq|{BLAS}": "mkl/*:threading=sequential",
        f"ENV{{BLA_VENDOR}} Intel10_64ilp|{BLAS}": "mkl/*:interface=ilp64",
        f"BLA_VENDOR Intel10_64_dyn|{BLAS}": "mkl/*:sdl=True",
        f"BLA_VENDOR Intel10_32|{BLAS}": "names no MKL for x86-64",
        f"BLA_STATIC ON|{BLAS}": "mkl/*:shared=False",
        "BLA_SIZEOF_INTEGER 8|find_package(LAPACK)": "mkl/*:interface=ilp64",
        "BLA_F95 ON|find_package(LAPACK)": "Fortran 95",
        f"MKL_ARCH intel64|MKL_MPI openmpi|MKL_INTERFACE_FULL gf_lp64|{MKL}": None,
        f"MKL_ARCH ia32|{MKL}": "MKL_ARCH is ia32",
        f"MKL_LINK static|{MKL}": "mkl/*:shared=False",
        f"MKL_INTERFACE_FULL intel_ilp64|{MKL}": "mkl/*:interface=ilp64",
        f"MKL_THREADING tbb_thread|{MKL}": "mkl/*:threading=tbb",
        f"ENABLE_SCALAPACK ON|{MKL}": "mkl/*:mpi=intelmpi",
        f"ENABLE_LAPACK95 ON|{MKL}": "Fortran 95",
        "find_package(MKL CONFIG COMPONENTS BLAS mkl_core OPTIONAL_COMPONENTS CDFT)": None,
        "find_package(MKL CONFIG COMPONENTS ScaLAPACK)": "mkl/*:mpi=intelmpi",
        "find_package(MKL CONFIG COMPONENTS mkl_sequential)": "lacks the component mkl_sequential",
    },
    mkl.STATIC: {
        f"BLA_VENDOR Intel10_64ilp|BLA_STATIC ON|{BLAS}": None,
        BLAS: "mkl/*:interface=lp64",
        f"MKL_LINK dynamic|{MKL}": "mkl/*:shared=True",
    },
    SEQUENTIAL: {
        f"BLA_VENDOR Intel10_64_dyn|{BLAS}": None,
        f"BLA_VENDOR Intel10_64lp_seq|{BLAS}": None,
        f"BLA_VENDOR Intel10_64lp|{BLAS}": "asks for a threaded BLAS",
    },
}


class Probe:
    def __init__(self, installed, folder):
        self.env, self.source = installed.env, project("probe", folder)
        self.arguments = [f"--toolchain={installed.folder / 'conan_toolchain.cmake'}"]

    def __call__(self, *lines):
        """A line that calls nothing is a variable and its value."""
        code = (line if "(" in line else f"set({line})" for line in lines)
        (self.source / "request.cmake").write_text("\n".join(code))
        configure = ("cmake", "-GNinja", "-Bbuild", "-DCMAKE_BUILD_TYPE=Release", *self.arguments)
        return run(*configure, cwd=self.source, env=self.env, check=False)


@pytest.mark.parametrize("config", REQUESTS, ids=str)
def test_a_request_is_met_or_not_found_with_the_reason(home, tmp_path, config):
    probe = Probe(home.install(config.reference, tmp_path, *config.options), tmp_path)
    for request, reason in REQUESTS[config].items():
        name = request.partition("find_package(")[2].split()[0].rstrip(")")
        done = probe(*request.split("|"), f"message(found=${{{name}_FOUND}})")
        assert not done.returncode, (request, done.log)
        assert ("found=TRUE" in done.log or "found=1" in done.log) == (not reason), request
        assert (reason or "") in done.log, (request, done.log)


def test_a_probe_that_fails_is_quiet_and_leaves_no_trace(home, tmp_path):
    probe = Probe(home.install(mkl.DEFAULT.reference, tmp_path), tmp_path)
    program = "add_executable(a ../blas/program.c)", "target_link_libraries(a MKL::MKL)"
    wide = "MKL_INTERFACE ilp64", "find_package(MKL CONFIG QUIET)"
    assert "MKL::was_not_found_as_requested" in probe(*wide, *program).log
    blas = "BLA_SIZEOF_INTEGER 8", "find_package(BLAS QUIET)"
    done = probe(*blas, *wide, "MKL_INTERFACE lp64", MKL, *program)
    assert (done.returncode, done.stderr, "NOT find" in done.stdout) == (0, "", False)


def test_intels_variables(home, tmp_path):
    installed = home.install(mkl.SDL.reference, tmp_path, *mkl.SDL.options)
    names = ("ARCH", "INTERFACE_FULL", "ENV", "IMPORTED_TARGETS", "ROOT")
    done = Probe(installed, tmp_path)(MKL, *(f'message("${{MKL_{name}}}")' for name in names))
    assert done.stderr.splitlines() == [
        *("intel64", "intel_ilp64", "MKL_INTERFACE_LAYER=ILP64;MKL_THREADING_LAYER=GNU"),
        *("MKL::mkl_rt;MKL::MKL", str(installed.package("mkl"))),
    ]


def test_onednns_variables(home, tmp_path):
    probe = Probe(home.install(versions.INTELS, tmp_path), tmp_path)
    shown = 'message("${DNNL_CPU_RUNTIME} ${DNNL_CPU_THREADING_RUNTIME} ${DNNL_GPU_RUNTIME}")'
    assert probe("find_package(dnnl CONFIG REQUIRED)", shown).stderr == "OMP OMP NONE\n"


def test_intels_pkg_config_name(home, tmp_path):
    names = ["mkl-dynamic-lp64-gomp", "mkl-static-ilp64-iomp", "mkl-sdl", "mkl-dynamic-ilp64-tbb"]
    for config, name in zip(mkl.SAMPLE[:4], names, strict=True):
        folder = tmp_path / name
        home.install(config.reference, folder, *config.options, generators=["PkgConfigDeps"])
        assert [file.stem for file in folder.glob("mkl-*.pc")] == [name]
        ours, intels = (
            bare("pkg-config", "--cflags", "--libs", each, env={"PKG_CONFIG_PATH": folder}).stdout
            for each in ("mkl", name)
        )
        assert ours == intels


@pytest.mark.parametrize(
    "generators",
    [
        ["CMakeDeps"],
        pytest.param(["CMakeConfigDeps"], marks=pytest.mark.full("mkl")),
        pytest.param([], marks=pytest.mark.full("mkl"), id="no generator"),
    ],
    ids=str,
)
def test_single_libraries_by_name(home, tmp_path, generators):
    generators = ["CMakeToolchain", *generators]
    installed = home.install(mkl.DEFAULT.reference, tmp_path, generators=generators)
    installed.enter_build_environment()
    source = project("by-name", tmp_path)
    build = installed.cmake(source).build
    line = "-L$MKLROOT/lib/intel64 -lmkl_intel_lp64 -lmkl_gnu_thread -lmkl_core -lgomp -lm"
    include = "-I$MKLROOT/include -I$MKLROOT/include/fftw"
    command = f"gcc {include} program.c domains.c -o {build}/by_hand -Wl,--no-as-needed {line}"
    run("sh", "-c", command, cwd=source.with_name("mkl"), env=installed.env)
    for program in ("targets", "single", "whole", "by_hand"):
        mkl.DEFAULT.assert_ran(installed, build / program)


@pytest.mark.full("mkl")
@pytest.mark.parametrize("asked", [dict(shared=False), dict(fftw=False)], ids=str)
def test_mkl_rt_leads_to_mkl_where_the_package_has_no_such_library(home, tmp_path, asked):
    installed = home.install(mkl.DEFAULT.reference, tmp_path, *options("mkl", **asked))
    source, lib = project("blas", tmp_path) / "program.c", installed.package("mkl") / "lib"
    run("gcc", "-DINTEGER=int", source, f"-L{lib}", "-lmkl_rt", "-o", tmp_path / "program")
    output = installed.run(tmp_path / "program", env={"MKL_VERBOSE": "1"}).stdout
    assert "MKL_VERBOSE DGESV" in output
    assert "x = 3 4, norm = 25" in output


def test_mkl_rt_does_not_hand_64_bit_integers_to_those_who_expect_32(home, tmp_path):
    lib = home.install(mkl.STATIC.reference, tmp_path, *mkl.STATIC.options).package("mkl") / "lib"
    source = project("blas", tmp_path) / "program.c"
    done = run("gcc", "-DINTEGER=int", source, f"-L{lib}", "-lmkl_rt", cwd=tmp_path, check=False)
    assert (done.returncode, "mkl/*:interface=lp64" in done.log) == (1, True)


def test_a_program_for_musl_does_not_link(home, tmp_path):
    lib = home.install(mkl.DEFAULT.reference, tmp_path).package("mkl") / "lib"
    source = project("blas", tmp_path) / "program.c"
    line = (source, "-DINTEGER=int", f"-L{lib}", "-lmkl", "-lgomp", "-lm")
    run("gcc", *line, cwd=tmp_path)
    done = run("musl-gcc", *line, cwd=tmp_path, check=False)
    assert (done.returncode, "gnu_get_libc_version" in done.log) == (1, True)


@pytest.mark.full("mkl")
def test_the_real_fftw_beside_mkl(home, tmp_path):
    smoke = home.create("mkl", *options("mkl", fftw=False))
    assert "mkl test passed" in smoke.log
    installed = home.install(mkl.DEFAULT.reference, tmp_path, *options("mkl", fftw=False))
    assert not list(installed.package("mkl").glob("include/**/fftw3.h"))
    build = installed.cmake(project("real-fftw", tmp_path)).build
    for name in ("direct", "beneath"):
        done = traced(bare, build / name)
        assert done.stdout == "planned 1, squared 1600\n"
        assert_only_our_mkl(done, installed.package("mkl"))
