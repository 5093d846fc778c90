"""gfortran gets its own interface layer, in every release."""

import itertools
import re

import pytest

from support import mkl
from support.consumers import project
from support.home import options, run
from support.loaded import bare, traced

FULL = pytest.mark.full("mkl")


def assert_right(installed, config, program):
    done = traced(installed.run, program)
    assert done.stdout.split() == mkl.FORTRAN_ANSWERS
    assert config.linkage == "static" or f"libmkl_gf_{config.interface}" in done.names


def with_cmake(home, folder, config, *arguments, generator="CMakeDeps", more=()):
    generators = ["CMakeToolchain", generator]
    installed = home.install(
        config.reference, folder, *config.options, *more, generators=generators
    )
    width = ["-DBLA_SIZEOF_INTEGER=8"] * (config.interface == "ilp64")
    build = installed.cmake(project("fortran", folder), *width, *arguments).build
    assert_right(installed, config, build / "program")


def cases():
    ways = ("-DAS=LAPACK", "-DAS=MKL", "-DLATE=ON")
    generators = ("CMakeDeps", "CMakeConfigDeps")
    for (i, config), (j, way), (k, generator) in itertools.product(
        *map(enumerate, (mkl.SAMPLE[:3], ways, generators))
    ):
        marks = [] if (j, k) == (i, i % 2) else [FULL]
        yield pytest.param(config, way, generator, marks=marks, id=f"{config}{way}-{generator}")


@pytest.mark.parametrize(("config", "way", "generator"), list(cases()))
def test_cmake(home, tmp_path, config, way, generator):
    with_cmake(home, tmp_path, config, way, generator=generator)


@pytest.mark.parametrize(
    "config", [mkl.DEFAULT, *(pytest.param(c, marks=FULL) for c in mkl.SAMPLE[1:])], ids=str
)
def test_pkg_config(home, tmp_path, config):
    installed = home.install(
        config.reference, tmp_path, *config.options, generators=["PkgConfigDeps"]
    )
    wide = "-fdefault-integer-8" * (config.interface == "ilp64")
    command = f"gfortran {wide} program.f90 -lmkl_gf $(pkg-config --libs mkl) -o {tmp_path}/a"
    bare("sh", "-c", command, env={"PKG_CONFIG_PATH": tmp_path}, cwd=project("fortran", tmp_path))
    assert_right(installed, config, tmp_path / "a")
    assert not installed.run(tmp_path / "a").stderr


@FULL
def test_a_fortran_library_stops_when_a_program_has_put_intels_layer_first(home, tmp_path):
    installed = home.install(mkl.DEFAULT.reference, tmp_path)
    lib, source = installed.package("mkl") / "lib", project("fortran", tmp_path) / "program.f90"
    line = ("-shared", "-fPIC", source, f"-L{lib}", "-lmkl_gf", "-lgomp", "-o", tmp_path / "it.so")
    run("gfortran", *line)
    (tmp_path / "main.c").write_text("int main(void) { return 0; }")
    for name, stops in (("-lmkl", True), ("-lmkl_gf", False)):
        line = (f"-L{lib}", name, "-lgomp", "-lm", "-Wl,--no-as-needed", tmp_path / "it.so")
        installed.run("gcc", "main.c", *line, cwd=tmp_path)
        done = installed.run(tmp_path / "a.out", check=False)
        assert ("needs gfortran's layer" in done.stderr, done.returncode) == (stops, 2 * stops)


@FULL
@pytest.mark.parametrize("version", [mkl.VERSION, "2025.3.1"])
def test_without_fftw(home, tmp_path, version):
    config = mkl.DEFAULT._replace(version=version)
    with_cmake(home, tmp_path, config, more=options("mkl", fftw=False))


@FULL
def test_intels_modules_compile_and_run(home, tmp_path):
    installed = home.install(mkl.DEFAULT.reference, tmp_path)
    package = installed.package("mkl")
    flags = (f"-I{package}/include", "-fallow-invalid-boz")
    source = project("fortran", tmp_path) / "modules.f90"
    run("gfortran", *flags, source, f"-L{package}/lib", "-lmkl_gf", "-lgomp", cwd=tmp_path)
    assert installed.run(tmp_path / "a.out").stdout.split() == [
        "0",
        "10",
        "-2",
        "-2",
        "-2",
        "20",
        "3",
        "5",
        "1",
    ]
    # mkl_service and mkl_spblas are compiled by now, and some others use them.
    modules = [
        file
        for file in sorted(package.glob("include/*.f90"))
        if "omp" not in file.name and re.search(r"(?im)^ *module ", file.read_text("latin-1"))
    ]
    assert len(modules) > 15
    refused = {
        file.name: done.log[-400:]
        for file in modules
        if (done := run("gfortran", *flags, "-c", file, cwd=tmp_path, check=False)).returncode
    }
    assert refused == {}


@pytest.mark.full("versions")
@pytest.mark.parametrize(("version", "linkage"), list(itertools.product(mkl.PINS, mkl.LINKAGES)))
def test_every_release_and_linkage(throwaway_home, tmp_path, version, linkage):
    config = mkl.DEFAULT._replace(version=version, linkage=linkage)
    throwaway_home.conan("remove", "mkl/*:*", "--confirm", check=False)
    smoke = throwaway_home.create("mkl", f"--version={version}", *config.options, check=False)
    if linkage == "static" and "mkl-static" not in mkl.PINS[version]["Linux"]:
        assert f"no static libraries of {version.partition('-')[0]}" in smoke.log
    else:
        assert (smoke.returncode, "mkl test passed" in smoke.log) == (0, True), smoke.log[-3000:]
        with_cmake(throwaway_home, tmp_path, config, "-DAS=LAPACK")
