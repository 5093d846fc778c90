"""The kernels on each back end, and the build that chooses between them."""

import re

import pytest

from support.home import ROOT, options, run

TOOLCHAIN = {
    "USE_MKLDNN": "OFF",
    "USE_BLAS": "none",
    "USE_OPENMP": "OFF",
    "USE_THREADING": "sequential",
    "USE_EXTENSION": "OFF",
    "USE_PYTHON": "OFF",
    "USE_ARCH": "x86_64",
    "OPENMP_COMPILE_OPTIONS": "",
    "OPENMP_LINK_OPTIONS": "",
    "MXNET_LIB_API_SOURCE": "lib_api.cc",
    "MXNET_CORE_VERSION": "0.1.0",
    "EMBEDDED_INCLUDE_DIR": "include",
}

# What a oneDNN built with workload=inference answers.
NO_BACKWARD = """
int dnnl_convolution_backward_data_primitive_desc_create(void) { return 3; /* unimplemented */ }
"""

BACKWARD = """
from harness import mx, normal, run_nd
try:
    run_nd("core_Convolution", normal((1, 1, 3), (1, 1, 1), 1), kernel=1, num_filter=1)
except mx.MXNetError as error:
    print(error)
"""


@pytest.mark.parametrize(
    ("with_mkl", "with_onednn"),
    [
        pytest.param(True, True, id="both"),
        pytest.param(False, False, id="neither"),
        pytest.param(True, False, id="mkl", marks=pytest.mark.full("backends")),
        pytest.param(False, True, id="onednn", marks=pytest.mark.full("backends")),
    ],
)
def test_smoke_test_passes(home, with_mkl, with_onednn):
    # The default package is there already; the others need not compile the extension.
    extension = with_mkl and with_onednn
    asked = options("mxnet-core", with_mkl=with_mkl, with_onednn=with_onednn, extension=extension)
    log = home.create("mxnet-core", *asked).log
    report = dict(re.findall(r"^1: ([a-z -]+): (.*)$", log, re.MULTILINE))
    assert "1: smoke test passed" in log
    assert (report["mkl"] != "off") == (report["mkl path"] != "off") == with_mkl
    assert (report["onednn"] != "off") == (report["onednn isa"] != "off") == with_onednn
    first, last = re.findall(r"\d+\.\d+", report["loss"])
    assert (float(first), float(last)) == pytest.approx((1.748, 0.155), abs=0.002)


def test_missing_primitive_is_an_error(core, tmp_path):
    source, library = tmp_path / "no_backward.c", tmp_path / "no_backward.so"
    source.write_text(NO_BACKWARD)
    run("cc", "-shared", "-fPIC", source, "-o", library)
    error = core.python("-c", BACKWARD, LD_PRELOAD=str(library)).stdout
    assert "Convolution backward: this oneDNN has no implementation" in error
    assert "`workload` must be training" in error


def configure(build, variables):
    defines = [f"-D{name}={value}" for name, value in variables.items()]
    source = ROOT / "engine"
    done = run("cmake", "-GNinja", "-S", source, "-B", build, *defines, check=False)
    assert done.returncode
    return done.log


def test_configuring_without_conan_fails(tmp_path):
    log = configure(tmp_path, {})
    assert "Configure it with Conan's toolchain" in log
    assert set(re.search(r"Not set: (.*)\.", log)[1].split(", ")) == set(TOOLCHAIN)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"USE_BLAS": "open"}, "USE_BLAS is 'open', expected one of: mkl, none"),
        ({"USE_THREADING": "gnu"}, "USE_THREADING is 'gnu', expected one of: sequential, tbb"),
    ],
)
def test_a_value_that_cannot_be_built_fails(tmp_path, change, message):
    assert message in configure(tmp_path, TOOLCHAIN | change)
