"""mkl_install_runtime() installs all that a program loads, and no other library."""

import re

import pytest

from support import mkl
from support.consumers import project
from support.home import run
from support.loaded import bare, traced

FULL = pytest.mark.full("mkl")
# MKL takes these by the processor.
KERNELS = re.compile(r"mkl_(vml_\w+|def|mc3|avx\d+)\.")


def shipped(installed, folder, *arguments):
    build = installed.cmake(project("shipping", folder), *arguments).build
    run("cmake", "--install", build, "--prefix", folder / "first")
    return (folder / "first/app").rename(folder / "moved")


@pytest.mark.parametrize(
    "config",
    [mkl.SAMPLE[3], *(pytest.param(c, marks=FULL) for c in (*mkl.SAMPLE[:3], mkl.SAMPLE[4]))],
    ids=str,
)
@pytest.mark.parametrize("fortran", [False, pytest.param(True, marks=FULL)])
def test_on_linux(home, tmp_path, config, fortran):
    installed = home.install(config.reference, tmp_path, *config.options)
    app = shipped(installed, tmp_path, f"-DFORTRAN={fortran}")
    done = traced(bare, app / "program")
    assert done.stdout.split() == mkl.FORTRAN_ANSWERS or "mkl test passed" in done.stdout
    assert not [file for file in done.loaded if home.folder in file.parents]
    unused = {
        f.name for f in app.glob("lib*") if f not in done.loaded and not KERNELS.search(f.name)
    }
    # gfortran's layer lacks CBLAS's 64-bit names, and leaves them to Intel's.
    spare = ["libtbbmalloc", "libmkl_rt", *[f"libmkl_intel_{config.interface}"] * fortran]
    assert {name.partition(".")[0] for name in unused} <= set(spare)
    for name in {"mkl", "intel-openmp", "intel-tbb"} & set(installed.nodes):
        licences = sorted(file.name for file in installed.package(name).glob("licenses/*"))
        assert sorted(file.name for file in app.glob(f"licenses/{name}/*")) == licences
    kernels = [file.name for file in installed.package("mkl").glob("lib/*.so.*")]
    assert all((app / name).is_file() for name in kernels if KERNELS.search(name))


@pytest.mark.full("msvc")
@pytest.mark.parametrize(
    ("linkage", "threading", "layers"),
    [
        ("shared", "intel", {"mkl_core", "mkl_intel_thread", "libiomp5md"}),
        ("sdl", "tbb", {"mkl_core", "mkl_rt", "mkl_tbb_thread", "tbb12", "tbbmalloc"}),
    ],
)
def test_on_windows(home, tmp_path, linkage, threading, layers):
    config = mkl.Mkl(mkl.VERSION, linkage, "lp64", threading)
    installed = home.install(config.reference, tmp_path, "-pr=windows-msvc", *config.options)
    installed.enter_build_environment()
    app = shipped(installed, tmp_path)
    dlls = [file.name for file in app.glob("*.dll") if not KERNELS.search(file.name)]
    assert {name.partition(".")[0] for name in dlls} == layers
    quiet = {"WINEDEBUG": "-all", "KMP_AFFINITY": "disabled"}
    assert "mkl test passed" in run("wine", app / "program.exe", env=home.env | quiet).stdout
