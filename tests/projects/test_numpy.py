"""NumPy from its sdist, with its own switch for MKL."""

import re

import pytest

from support import mkl
from support.home import options
from support.loaded import assert_only_our_mkl, traced

NUMPY = "numpy==2.4.6"
SHA256 = "f3a3570c4a2a16746ac2c31a7c7c7b0c186b95ce902e33db6f28094ed7387dda"
SOLVE = """
import numpy
print("found as", numpy.__config__.CONFIG["Build Dependencies"]["lapack"]["name"])
print(numpy.linalg.solve([[1, 2], [4, 4]], [11, 28]))
"""


@pytest.mark.full("numpy")
@pytest.mark.parametrize(
    ("interface", "threading", "more", "found_as"),
    [
        # Unless told otherwise it asks pkg-config for the sequential layer. With 32-bit integers
        # it then looks for mkl_rt under MKLROOT.
        ("lp64", "gnu", "", "mkl"),
        ("ilp64", "sequential", "-Duse-ilp64=true", "mkl-dynamic-ilp64-seq"),
        ("ilp64", "gnu", "-Duse-ilp64=true -Dmkl-threading=gomp", "mkl-dynamic-ilp64-gomp"),
    ],
)
def test_numpy(home, tmp_path, python, tell, interface, threading, more, found_as):
    asked = options("mkl", interface=interface, threading=threading)
    installed = home.install(mkl.DEFAULT.reference, tmp_path, *asked, generators=["PkgConfigDeps"])
    installed.enter_build_environment()
    switches = ["-Dblas=mkl", "-Dallow-noblas=false", *more.split()]
    settings = " ".join(f"--config-settings=setup-args={switch}" for switch in switches)
    (tmp_path / "pin.txt").write_text(f"{NUMPY} --hash=sha256:{SHA256} {settings}\n")
    installed.run(
        *(python, "-m", "pip", "install", "--no-binary=numpy", "--no-build-isolation"),
        *("--no-cache-dir", f"--requirement={tmp_path / 'pin.txt'}"),
        env={
            "PKG_CONFIG_PATH": str(tmp_path),
            "PATH": f"{python.parent}:{home.env['PATH']}",
            "TMPDIR": str(tmp_path),
        },
    )

    done = traced(installed.run, python, "-c", SOLVE, env={"MKL_VERBOSE": "1"}, cwd=tmp_path)
    assert_only_our_mkl(done, installed.package("mkl"))
    assert f"found as {found_as}\n" in done.stdout
    assert re.search(rf"(?s) {interface} {threading}.*MKL_VERBOSE DGESV", done.stdout)
    assert "[3. 4.]" in done.stdout

    tests = ("--pyargs", "numpy.linalg", "-q", "-m", "not slow", "-p", "no:cacheprovider")
    own = installed.run(python, "-m", "pytest", *tests, cwd=tmp_path).stdout.splitlines()[-1]
    tell(f"{NUMPY}, {interface}, {threading}: {own}")
    assert int(re.search(r"(\d+) passed", own)[1]) > 400
