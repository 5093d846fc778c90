"""MKL's cluster libraries on two ranks, in a network namespace that has only loopback."""

import itertools

import pytest

from support import mkl, versions
from support.consumers import project
from support.home import ROOT, options, run
from support.loaded import ISOLATED

MPIS = ("intelmpi", "openmpi")


def test_without_mpi_no_cluster_library_is_packaged(home, tmp_path):
    for config in mkl.SAMPLE[:3]:
        installed = home.install(config.reference, tmp_path, *config.options)
        names = " ".join(file.name for file in installed.package("mkl").glob("lib/**/*"))
        assert not any(part in names for part in ("blacs", "scalapack", "cdft", "cluster"))
        assert "intel-mpi" not in installed.nodes


def smoke_test(home, folder, recipe, reference):
    """Apart from the install, which may have to download."""
    tests = f"-c=tools.cmake.cmake_layout:test_folder={folder / 'smoke'}"
    return ("conan", "test", ROOT / "recipes" / recipe / "test_package", reference, tests)


@pytest.mark.full("cluster")
def test_intel_mpi(home, tmp_path):
    installed = home.install(versions.MPI, tmp_path)
    command = smoke_test(home, tmp_path, "intel-mpi", versions.MPI)
    assert "ranks seen: 3 of mask 3, on Intel" in run(*ISOLATED, *command, env=home.env).log
    (tmp_path / "it.f90").write_text(
        "use mpi\ncall mpi_init(i)\ncall mpi_finalize(i)\nprint *, i\nend"
    )
    run(installed.package("intel-mpi") / "bin/mpif90", "it.f90", cwd=tmp_path)
    done = installed.run(*ISOLATED, "mpiexec", "-n", "2", tmp_path / "a.out", env=mkl.ONE_MACHINE)
    assert done.stdout.split() == ["0", "0"]


def cases():
    for mpi, linkage, interface in itertools.product(MPIS, ("shared", "static"), ("lp64", "ilp64")):
        yield mpi, mkl.DEFAULT._replace(linkage=linkage, interface=interface)
    yield "intelmpi", mkl.Mkl("2024.2.2", "shared", "lp64", "intel")
    yield "openmpi", mkl.Mkl("2025.3.1", "static", "lp64", "sequential")


@pytest.mark.full("cluster")
@pytest.mark.parametrize(("mpi", "config"), list(cases()), ids=str)
def test_two_ranks(throwaway_home, tmp_path, mpi, config):
    home, asked = throwaway_home, [*config.options, *options("mkl", mpi=mpi)]
    home.conan("remove", "mkl/*:*", "--confirm", check=False)
    generators = ["CMakeToolchain", "CMakeDeps", "PkgConfigDeps"]
    installed = home.install(config.reference, tmp_path, *asked, generators=generators)
    command = smoke_test(home, tmp_path, "mkl", config.reference)
    assert "cluster test passed" in run(*ISOLATED, *command, *asked, env=home.env).log

    def on_two_ranks(program):
        return installed.run(*ISOLATED, "mpiexec", "-n", "2", program, env=mkl.ONE_MACHINE).stdout

    source = project("cluster", tmp_path)
    for enabled in ("OFF", "ON"):
        build = installed.cmake(source, f"-DENABLE_SCALAPACK={enabled}").build
        assert "cluster test passed" in on_two_ranks(build / "in_c")
        assert on_two_ranks(build / "in_fortran") == "own 5, whole 30\n"
        assert installed.run(build / "serial").stdout.split() == mkl.FORTRAN_ANSWERS

    wide = "-fdefault-integer-8" * (config.interface == "ilp64")
    line = f"mpif90 {wide} program.f90 -lmkl_gf_cluster $(pkg-config --libs mkl)"
    installed.run("sh", "-c", line, env={"PKG_CONFIG_PATH": str(tmp_path)}, cwd=source)
    assert on_two_ranks(source / "a.out") == "own 5, whole 30\n"

    [other] = set(MPIS) - {mpi}
    assert f"mkl/*:mpi={other}" in installed.cmake(source, f"-DMKL_MPI={other}", check=False).log
    if mpi == "intelmpi":
        done = installed.cmake(source, "-DMPI_C_COMPILER=/usr/bin/mpicc", check=False)
        assert "MKL is for intelmpi, but CMake found" in done.log
