"""oneDNN and the core on Arm's instruction sets, to which oneDNN gives the numbers of x86's."""

import json
import re

import pytest

from support.home import ROOT, run

pytestmark = pytest.mark.full("arm")


@pytest.fixture(scope="module")
def installed(home, tmp_path_factory):
    return home.install("mxnet-core/0.1.0", tmp_path_factory.mktemp("arm"), "-pr=linux-armv8")


def emulated(installed, project):
    build = installed.cmake(ROOT / project).build
    [test] = json.loads(run("ctest", "--show-only=json-v1", cwd=build).stdout)["tests"]
    return lambda processor, **env: (
        installed.run(*test["command"], env={"QEMU_CPU": processor, **env}).stdout
    )


@pytest.fixture(scope="module")
def smoke_on(installed):
    return emulated(installed, "test_package")


@pytest.mark.parametrize(
    ("processor", "isa", "own"),
    [
        ("cortex-a72", "asimd", "neon"),
        ("max,sve-max-vq=1", "sve_128", "neon_dot"),
        ("max,sve-max-vq=2", "sve_256", "neon_dot"),
        ("max,sve-max-vq=4", "sve_512", "neon_dot"),
    ],
)
def test_the_instruction_set_has_its_own_name(smoke_on, processor, isa, own):
    output = smoke_on(processor)
    assert f"onednn isa: {isa}\n" in output
    assert f"\nisa: {own}\n" in output
    assert "smoke test passed" in output


def test_the_layout_for_avx2_is_not_taken(installed):
    convolve_on = emulated(installed, "tests/consumers/convolution")
    output = convolve_on("max,sve-max-vq=2", ONEDNN_VERBOSE="1")
    assert "exec,cpu,convolution" in output and "sum: 72\n" in output
    assert "aBcd8b" not in output


@pytest.mark.parametrize("processor", ["max,sve-max-vq=2", "max,sve-max-vq=4"])
def test_depthwise_weight_gradients_are_right(installed, processor):
    output = emulated(installed, "tests/consumers/depthwise")(processor, ONEDNN_VERBOSE="1")
    assert "layers with a wrong gradient: 0\n" in output
    kernels = set(re.findall(r"exec,cpu,convolution,([^,]+),backward_weights", output))
    assert any("jit_dw" in kernel for kernel in kernels) and len(kernels) > 1
