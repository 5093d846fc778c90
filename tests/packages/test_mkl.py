"""Each configuration of MKL links and runs, however the consumer is built and loaded."""

import itertools
import shutil
from pathlib import Path

import pytest

from support import mkl
from support.consumers import assert_one_runtime, mapped_libraries, project
from support.home import run

LINKERS = ("bfd", "gold", "lld")


def link_flags(linker):
    lld = Path(shutil.which("ld.lld-19")).resolve().parent
    return f"-fuse-ld={linker} -B{lld} -Wl,--as-needed -Wl,--gc-sections"


def with_cmake(installed, source, flags):
    linker_flags = (f"-DCMAKE_{kind}_LINKER_FLAGS={flags}" for kind in ("EXE", "MODULE"))
    return installed.cmake(source, "-DCMAKE_C_FLAGS=-ffunction-sections", *linker_flags).build


def with_pkg_config(installed, source, flags):
    env = {**installed.env, "PKG_CONFIG_PATH": str(installed.folder)}
    run("make", f"LDFLAGS={flags}", cwd=source, env=env)
    return source


def with_make_deps(installed, source, flags):
    run("make", "--file=MakeDeps.mk", f"LDFLAGS={flags}", cwd=source)
    return source


def with_autotools(installed, source, flags):
    script = '. "$0" && autoreconf --install && ./configure LDFLAGS="$1 $LDFLAGS" && make'
    installed.run("sh", "-c", script, installed.folder / "conanbuild.sh", flags, cwd=source)
    return source


def with_meson(installed, source, flags):
    machine = f"--native-file={installed.folder / 'conan_meson_native.ini'}"
    run("meson", "setup", "build", machine, f"-Dc_link_args={flags}", cwd=source)
    run("meson", "compile", "-C", "build", cwd=source)
    return source / "build"


BUILD_SYSTEMS = {
    "CMakeDeps": (with_cmake, ["CMakeToolchain", "CMakeDeps"]),
    "CMakeConfigDeps": (with_cmake, ["CMakeToolchain", "CMakeConfigDeps"]),
    "pkg-config": (with_pkg_config, ["PkgConfigDeps"]),
    "Autotools": (with_autotools, ["AutotoolsToolchain", "AutotoolsDeps"]),
    "Meson": (with_meson, ["MesonToolchain", "PkgConfigDeps"]),
    "MakeDeps": (with_make_deps, ["MakeDeps"]),
}


def build_and_run(home, folder, config, system="CMakeDeps", linker="bfd"):
    """Use MKL behind a static library and inside a plugin, under --as-needed and --gc-sections."""
    build, generators = BUILD_SYSTEMS[system]
    installed = home.install(config.reference, folder, *config.options, generators=generators)
    source = project("mkl", folder)
    built = build(installed, source, link_flags(linker))
    run("gcc", source / "host.c", "-o", folder / "host")
    config.assert_ran(installed, built / "program")
    config.assert_ran(installed, folder / "host", built / "libplugin.so")
    # Each linker but bfd signs its work.
    notes = run(
        "readelf", "--sections", "--wide", "--string-dump=.comment", built / "program"
    ).stdout
    assert ("gold" in notes, "LLD" in notes) == (linker == "gold", linker == "lld")


@pytest.mark.parametrize("config", mkl.SAMPLE, ids=str)
def test_sampled_configuration(home, tmp_path, config):
    smoke = home.create("mkl", f"--version={config.version}", *config.options)
    assert "mkl test passed" in smoke.log
    build_and_run(home, tmp_path, config)


@pytest.mark.full("mkl")
@pytest.mark.parametrize("config", [c for c in mkl.ALL if c not in mkl.SAMPLE], ids=str)
def test_every_other_configuration(throwaway_home, tmp_path, config):
    throwaway_home.conan("remove", "mkl/*:*", "--confirm", check=False)
    build_and_run(throwaway_home, tmp_path, config)


def build_system_cases():
    """CI takes one case of each build system, which between them have every linkage and linker."""
    rows = itertools.product(*map(enumerate, (BUILD_SYSTEMS, mkl.SAMPLE[:3], LINKERS)))
    for (i, system), (j, config), (k, linker) in rows:
        marks = [] if (j, k) == (i % 3, (i + i // 3 + 1) % 3) else [pytest.mark.full("mkl")]
        yield pytest.param(
            system, config, linker, marks=marks, id=f"{system}-{config.linkage}-{linker}"
        )


@pytest.mark.parametrize(("system", "config", "linker"), list(build_system_cases()))
def test_build_system_and_linker(home, tmp_path, system, config, linker):
    build_and_run(home, tmp_path, config, system, linker)


def test_the_single_library_ignores_the_environment(home, tmp_path):
    installed = home.install(mkl.SDL.reference, tmp_path, *mkl.SDL.options)
    built = installed.cmake(project("mkl", tmp_path)).build
    installed.env = {**home.env, "MKL_INTERFACE_LAYER": "LP64", "MKL_THREADING_LAYER": "SEQUENTIAL"}
    mkl.SDL.assert_ran(installed, built / "program")


def test_a_consumers_own_openmp_flag_brings_no_second_runtime(home, tmp_path):
    installed = home.install(mkl.STATIC.reference, tmp_path, *mkl.STATIC.options)
    flags = "-DCMAKE_C_FLAGS=-fopenmp -Wl,--no-as-needed"
    built = installed.cmake(project("mkl", tmp_path), flags).build
    mkl.STATIC.assert_ran(installed, built / "program")


@pytest.mark.parametrize("generator", ["CMakeDeps", "CMakeConfigDeps"])
def test_code_written_for_intels_cmake_package(home, tmp_path, generator):
    config = mkl.SDL
    generators = ["CMakeToolchain", generator]
    installed = home.install(config.reference, tmp_path, *config.options, generators=generators)
    source = project("intel-style", tmp_path)
    built = installed.cmake(source, "-DMKL_INTERFACE=ilp64").build
    config.assert_ran(installed, built / "program")
    include = installed.package("mkl") / "include"
    assert (built / "variables.txt").read_text() == f"{mkl.VERSION} sdl ilp64 gnu_thread {include}"

    refused = installed.cmake(source, "-DMKL_THREADING=tbb_thread", check=False)
    assert "MKL_THREADING is tbb_thread, but Conan resolved gnu_thread" in refused.log


@pytest.mark.parametrize("generator", ["CMakeDeps", "CMakeConfigDeps"])
@pytest.mark.parametrize("config", [mkl.DEFAULT, mkl.SDL], ids=str)
def test_find_blas_and_lapack(home, tmp_path, config, generator):
    generators = ["CMakeToolchain", generator]
    installed = home.install(config.reference, tmp_path, *config.options, generators=generators)
    source = project("blas", tmp_path)
    widths = {"lp64": [], "ilp64": ["-DBLA_SIZEOF_INTEGER=8"]}
    built = installed.cmake(source, *widths.pop(config.interface)).build
    output = installed.run(built / "program").stdout
    assert "x = 3 4, norm = 25, info = 0" in output
    assert "libmkl_core" in mapped_libraries(output)

    ((other, arguments),) = widths.items()
    refused = installed.cmake(source, *arguments, check=False)
    assert f"with {other} integers, but MKL is {config.interface}" in refused.log


@pytest.mark.full("mkl")
@pytest.mark.parametrize(
    ("name", "calls"),
    [("eigen", ["DGETRF", "FFT"]), ("armadillo", ["DGEMM", "DGESDD"])],
)
def test_code_that_we_did_not_write(home, tmp_path, name, calls):
    installed = home.install(mkl.DEFAULT.reference, tmp_path)
    built = installed.cmake(project("outside", tmp_path), f"-DPROJECT={name}").build
    output = installed.run(built / "program", env={"MKL_VERBOSE": "1"}).stdout
    for call in calls:
        assert f"MKL_VERBOSE {call}(" in output
    # Eigen multiplies through MKL's direct calls, which are not logged.
    assert " dgemm_" in run("nm", "--undefined-only", built / "program").stdout
    assert_one_runtime(output, "gnu")
    assert not {"libblas", "liblapack"} & mapped_libraries(output)
