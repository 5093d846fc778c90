"""The core on each listed oneDNN 3. Every other test of it runs on the default one."""

import pytest

from core.checks import each_check
from mxstack.helpers import index
from support.home import options
from support.onednn import FOR_THE_CORE_ON_X86
from support.versions import NEWEST_VERSION, SOURCE_VERSION

each_version = pytest.mark.parametrize(
    "version",
    [
        pytest.param(v, marks=pytest.mark.full("sycl" if v in index.sycl_onednn() else "backends"))
        for v in index.onednn_3()
        if v != NEWEST_VERSION and "withdrawn" not in index.pins("onednn")[v]
    ],
)


def on_onednn(version):
    trimmed = FOR_THE_CORE_ON_X86 if version == SOURCE_VERSION else []
    return [*options("mxnet-core", onednn_version=version), *trimmed]


@each_version
def test_the_smoke_test_passes(home, version):
    log = home.create("mxnet-core", *on_onednn(version)).log
    assert f"onednn: {version}" in log and "smoke test passed" in log


# The others take no path that depends on oneDNN.
@each_check(
    *("backend", "gradients", "groups", "models", "networks"),
    *("operators", "properties", "tangles", "training"),
)
@each_version
def test_the_core_passes_its_checks(core_with, check, version):
    check(core_with(*on_onednn(version)))


@each_check("gradients", only="strided")
@each_version
def test_strided_gradients_on_avx2(core_with, check, version):
    check(core_with(*on_onednn(version)), ONEDNN_MAX_CPU_ISA="AVX2")
