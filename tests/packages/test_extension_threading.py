"""MXNet brings GNU OpenMP, so no default puts the extension on another OpenMP."""

import json
import sys

import pytest

from support.consumers import RUNTIME_FILES, mapped_libraries
from support.home import options

WARNING = "second OpenMP runtime"
IN_MXNET = """
import sys, mxnet as mx, numpy
from mxnet.gluon import nn
mx.library.load(sys.argv[1])
network = nn.HybridSequential()
network.add(nn.Conv2D(16, 3), nn.BatchNorm(), nn.Activation("tanh"), nn.Dense(40))
network.initialize(mx.init.Xavier())
images = mx.nd.random.normal(shape=(8, 8, 40, 40))
stock = network(images).asnumpy()
network.optimize_for(images, backend="core")
numpy.testing.assert_allclose(network(images).asnumpy(), stock, atol=1e-4)
# A layer this small is oneDNN's.
ones = mx.nd.ones((2, 3))
assert mx.nd.core_FullyConnected(ones, ones, no_bias=True, num_hidden=2).sum() == 12
for line in open("/proc/self/maps"):
    print("mapped:", line.split()[-1])
"""


@pytest.mark.parametrize(
    ("profile", "asked", "threading", "extension", "warns"),
    [
        ("linux-gcc", {}, "gnu", True, False),
        ("linux-gcc", dict(threading="intel"), "intel", False, False),
        ("linux-clang", {}, "intel", False, False),
        ("linux-clang", dict(threading="tbb"), "tbb", True, False),
        ("linux-clang", dict(threading="llvm", with_onednn=False), "llvm", False, False),
        ("linux-clang", dict(extension=True), "tbb", True, False),
        ("linux-clang", dict(extension=True, threading="intel"), "intel", True, True),
    ],
)
def test_the_defaults(throwaway_home, profile, asked, threading, extension, warns):
    request = ("--requires=mxnet-core/0.1.0", f"-pr={profile}", *options("mxnet-core", **asked))
    done = throwaway_home.conan("graph", "info", *request, "--format=json")
    core = json.loads(done.stdout)["graph"]["nodes"]["1"]
    assert not core["info_invalid"]
    assert core["options"]["threading"] == threading
    assert core["options"]["extension"] == str(extension)
    assert (WARNING in done.stderr) == warns


def test_a_second_runtime_that_only_mkl_brings_is_named_too(throwaway_home):
    asked = options("mxnet-core", threading="sequential", with_onednn=False)
    asked += options("mkl", threading="intel")
    log = throwaway_home.conan("graph", "info", "--requires=mxnet-core/0.1.0", *asked).stderr
    assert WARNING in log
    assert "threading=intel in mkl" in log


@pytest.mark.full("stack")
def test_clangs_extension_runs_in_mxnet_on_one_openmp(home, tmp_path):
    asked = ("-pr=linux-clang", *options("mxnet-core", extension=True))
    installed = home.install("mxnet-core/0.1.0", tmp_path, *asked)
    extension = installed.package("mxnet-core") / "lib/libmxnet_core_ext.so"
    output = installed.run(sys.executable, "-c", IN_MXNET, extension, env={"ONEDNN_VERBOSE": "1"})
    assert "runtime:TBB" in output.stdout
    assert mapped_libraries(output.stdout) & {*RUNTIME_FILES.values()} == {"libgomp", "libtbb"}
