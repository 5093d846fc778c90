"""A team's own libraries and CMake projects, on our packages."""

import pytest

from support import versions
from support.consumers import PROVIDER, project, written
from support.home import ROOT, options, run
from support.loaded import assert_only_our_mkl, bare, traced

FULL = pytest.mark.full("mkl")
START = "cmake_minimum_required(VERSION 3.24)\nproject(team C)\n"
PARALLEL = """
#include <mkl.h>
int main(void) {
  int threads = 0;
#pragma omp parallel num_threads(3) reduction(+ : threads)
  threads += mkl_get_max_threads() > 0;
  return threads != 3;
}
"""
ON_ONEDNN = "const void* dnnl_version(void);\nint main(void) { return !dnnl_version(); }\n"


def built(home, source, *arguments, check=True):
    """Without Conan's toolchain."""
    configure = ("cmake", "-GNinja", "-DCMAKE_BUILD_TYPE=Release", "-B", source / "build")
    done = run(*configure, "-S", source, *arguments, env=home.env, check=check)
    if not done.returncode:
        run("cmake", "--build", source / "build", env=home.env)
    done.program = source / "build/program"
    return done


@pytest.mark.parametrize(
    "name",
    [
        *("pivots-static", "above-shared"),
        *(pytest.param(n, marks=FULL) for n in ("pivots-shared", "pivots-untyped", "above-static")),
    ],
)
def test_their_library_is_rebuilt_for_another_abi(home, tmp_path, name):
    source = ROOT / "tests/consumers/teams"
    for each in {name, "pivots-static"}:
        home.conan("export", source, f"--name={each}")
    for interface, threading, width in ("lp64", "gnu", 4), ("ilp64", "intel", 8):
        asked = options("mkl", interface=interface, threading=threading)
        installed = home.install(f"{name}/1.0", tmp_path / interface, *asked)
        build = installed.cmake(source, f"-DLIBRARY={name}").build
        assert installed.run(build / "program").stdout == f"323{width}0\n"


@pytest.mark.parametrize(
    ("generator", "first"),
    [("CMakeDeps", "BLAS"), ("CMakeConfigDeps", "BLAS"), ("CMakeConfigDeps", "LAPACK")],
)
def test_under_cmake_conans_provider_blas_is_mkl(home, tmp_path, generator, first):
    installed = home.install(versions.MKL, tmp_path / "generated", generators=[generator])
    source = project("blas", tmp_path)
    text = (source / "CMakeLists.txt").read_text().replace("(BLAS REQUIRED)", f"({first} REQUIRED)")
    written(source, {"provider.cmake": PROVIDER, "CMakeLists.txt": text})
    provider = f"-DCMAKE_PROJECT_TOP_LEVEL_INCLUDES={source / 'provider.cmake'}"
    arguments = provider, f"-DGENERATED={installed.folder}"
    done = traced(bare, built(home, source, *arguments).program)
    assert_only_our_mkl(done, installed.package("mkl"))
    refused = built(home, source, *arguments, "--fresh", "-DBLA_SIZEOF_INTEGER=8", check=False)
    assert refused.returncode and "interface=ilp64" in refused.log


@pytest.mark.parametrize("toolchain", [True, False])
@pytest.mark.parametrize("order", [("MKL", "OpenMP"), ("OpenMP", "MKL")])
def test_cmakes_openmp_target_is_intels_runtime(home, tmp_path, order, toolchain):
    asked = options("mkl", interface="ilp64", threading="intel")
    installed = home.install(versions.MKL, tmp_path / "generated", *asked)
    finds = "".join(f"find_package({name} REQUIRED)\n" for name in order)
    link = "add_executable(program a.c)\ntarget_link_libraries(program OpenMP::OpenMP_C MKL::MKL)\n"
    source = written(tmp_path / "source", {"CMakeLists.txt": START + finds + link, "a.c": PARALLEL})
    if toolchain:
        program = installed.cmake(source).build / "program"
    else:
        program = built(home, source, f"-DCMAKE_PREFIX_PATH={installed.folder}").program
    assert traced(installed.run, program).names & {"libiomp5", "libgomp"} == {"libiomp5"}


@pytest.mark.parametrize("threading", ["tbb", pytest.param("intel", marks=FULL)])
def test_a_program_on_a_deployed_onednn_starts(home, tmp_path, threading):
    folder = tmp_path / "deployed"
    reference = f"onednn/{versions.INTELS_VERSION}"
    home.mxstack("deploy", reference, f"-o=threading={threading}", "--to", folder)
    link = "add_executable(program a.c)\ntarget_link_libraries(program DNNL::dnnl)\n"
    files = {"CMakeLists.txt": f"{START}find_package(dnnl REQUIRED)\n{link}", "a.c": ON_ONEDNN}
    source = written(tmp_path / "source", files)
    bare(built(home, source, f"-DCMAKE_PREFIX_PATH={folder}").program)
    env = {"PKG_CONFIG_PATH": str(folder / "lib/pkgconfig")}
    flags = bare("pkg-config", "--libs", "dnnl", env=env).stdout.split()
    run("cc", source / "a.c", *flags, f"-Wl,-rpath,{folder}/lib", "-o", source / "plain")
    bare(source / "plain")


@pytest.mark.parametrize("generator", ["CMakeDeps", "CMakeConfigDeps"])
def test_a_shared_library_may_link_the_core_privately(home, tmp_path, generator):
    generators = "CMakeToolchain", generator
    installed = home.install("mxnet-core/0.1.0", tmp_path / "generated", generators=generators)
    files = {
        "CMakeLists.txt": f"""{START}find_package(mxnet-core REQUIRED)
            add_library(middle SHARED middle.c)
            target_link_libraries(middle PRIVATE mxnet::predict)
            add_executable(program a.c)
            target_link_libraries(program PRIVATE middle)""",
        "middle.c": "#include <mxnet/c_predict_api.h>\nint fails() { return *MXGetLastError(); }",
        "a.c": "int fails(void);\nint main(void) { return fails(); }",
    }
    bare(installed.cmake(written(tmp_path / "source", files)).build / "program")


@FULL
def test_gfortran_on_windows_must_say_that_it_needs_no_complex_results(home, tmp_path):
    """The project only says that it has that compiler."""
    installed = home.install(versions.MKL, tmp_path / "generated", "-pr=windows-mingw")
    text = f"{START}set(CMAKE_Fortran_COMPILER_ID GNU)\nfind_package(MKL REQUIRED)\n"
    source = written(tmp_path / "source", {"CMakeLists.txt": text})
    assert "set MKL_INTERFACE_FULL to intel_lp64" in installed.cmake(source, check=False).log
    installed.cmake(source, "-DMKL_INTERFACE_FULL=intel_lp64")
