"""MKL in a plugin: beside other copies and other BLAS, unloaded, and after a fork."""

import pytest

from support import mkl
from support.consumers import project
from support.home import run

FULL = pytest.mark.full("mkl")
TWO_THREADS = {"MKL_NUM_THREADS": "2", "MKL_DYNAMIC": "false"}
SDL_LP64 = mkl.SDL._replace(interface="lp64")
STATIC_GNU = mkl.DEFAULT._replace(linkage="static")
# What conda's activation sets, and its NumPy then puts in force.
AS_CONDA = """
import ctypes, os, sys
os.environ["MKL_INTERFACE_LAYER"] = "LP64,GNU"
ctypes.CDLL(sys.argv[1]).cblas_dnrm2(0, None, 1)
print("wrong" if ctypes.CDLL(sys.argv[2]).work() else "right")
"""


class Plugin:
    def __init__(self, home, folder, config):
        self.installed = home.install(config.reference, folder / str(config), *config.options)
        self.build = self.installed.cmake(project("plugins", folder)).build
        self.file = self.build / "libplugin.so"

    def host(self, *steps, name="host", env=TWO_THREADS):
        return self.installed.run(self.build / name, self.file, *steps, env=env, check=False)


def test_static_mkl_calls_its_own_blas_and_exports_nothing(home, tmp_path):
    plugin = Plugin(home, tmp_path, mkl.STATIC)
    done = plugin.host(name="host_on_openblas", env={"MKL_VERBOSE": "1"})
    assert "MKL_VERBOSE DGEMM" in done.stdout
    assert done.stdout.endswith("right\n")
    assert run("nm", "-D", "--defined-only", "--just-symbols", plugin.file).stdout == "work\n"


@pytest.mark.parametrize(
    "config",
    [
        mkl.DEFAULT,
        *(pytest.param(c, marks=FULL) for c in (STATIC_GNU, mkl.STATIC, mkl.SDL, mkl.SAMPLE[3])),
    ],
    ids=str,
)
def test_unloading(home, tmp_path, config):
    plugin = Plugin(home, tmp_path, config)
    done = plugin.host("close", plugin.file, "close")
    assert (done.returncode, done.stdout.split()) == (0, ["right", "closed"] * 2), done.log


@FULL
@pytest.mark.parametrize("config", [mkl.DEFAULT, mkl.STATIC, *mkl.SAMPLE[3:]], ids=str)
def test_only_gnus_openmp_hangs_after_a_fork(home, tmp_path, config):
    expected = "child hung" if config.threading == "gnu" else "child right"
    assert Plugin(home, tmp_path, config).host("fork").stdout == f"right\n{expected}\n"


@FULL
def test_the_single_library_is_right_or_stops_when_another_has_set_it(home, tmp_path):
    wide, narrow = Plugin(home, tmp_path, mkl.SDL), Plugin(home, tmp_path, SDL_LP64)
    for first, second, width in ((wide, narrow, "LP64"), (narrow, wide, "ILP64")):
        done = first.host(second.file)
        assert (done.returncode, done.stdout) == (2, "right\n")
        assert f"needs {width} integers, but another library" in done.stderr

    layered = Plugin(home, tmp_path, mkl.DEFAULT)
    assert narrow.host(layered.file).stdout == "right\nright\n"
    done = wide.host(layered.file)
    assert (done.returncode, "needs LP64 integers" in done.stderr) == (2, True)

    sequential = Plugin(home, tmp_path, SDL_LP64._replace(threading="sequential"))
    done = narrow.host(sequential.file)
    assert (done.returncode, done.stdout) == (0, "right\nright\n")
    assert "built for the threading layer SEQUENTIAL" in done.stderr

    [single] = narrow.installed.package("mkl").glob("lib/libmkl_rt.so.*")
    after_conda = ("env", "MKL_THREADING_LAYER=GNU", "python3", "-c", AS_CONDA, single)
    done = narrow.installed.run(*after_conda, narrow.file)
    assert (done.stdout, "gfortran's calling convention" in done.stderr) == ("right\n", True)
    assert narrow.installed.run(*after_conda, wide.file, check=False).returncode == 2
