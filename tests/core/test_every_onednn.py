"""The core on each listed oneDNN 3. Every other test of it runs on the default one."""

import pytest

from mxstack.helpers import index
from support.home import options
from support.onednn import FOR_THE_CORE_ON_X86
from support.versions import NEWEST_VERSION, SOURCE_VERSION

# The others take no path that depends on oneDNN.
CHECKS = [
    f"check_{name}.py"
    for name in (
        "backend",
        "gradients",
        "groups",
        "models",
        "networks",
        "operators",
        "properties",
        "tangles",
        "training",
    )
]


@pytest.mark.parametrize(
    "version",
    [
        pytest.param(v, marks=pytest.mark.full("sycl" if v in index.sycl_onednn() else "backends"))
        for v in index.onednn_3()
        if v != NEWEST_VERSION and "withdrawn" not in index.pins("onednn")[v]
    ],
)
def test_the_core_passes_its_tests(home, core_with, version):
    asked = options("mxnet-core", onednn_version=version)
    asked += FOR_THE_CORE_ON_X86 if version == SOURCE_VERSION else []
    log = home.create("mxnet-core", *asked).log
    assert f"onednn: {version}" in log and "smoke test passed" in log
    core = core_with(*asked)
    core.check(*CHECKS)
    core.check("check_gradients.py", "-k", "strided", ONEDNN_MAX_CPU_ISA="AVX2")
