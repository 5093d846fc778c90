"""The engine's native tests, engine/tests, on the packages of each platform."""

import re
from xml.etree import ElementTree

import pytest

from support.home import ROOT, options, run
from support.processor import ISAS

# The core uses AMX only on Linux.
ON_WINDOWS = [isa for isa in ISAS if isa != "amx"]


def instruction_sets_passed(installed, **env):
    """Run them all. CTest skips the kernels of an instruction set that the core did not take."""
    build = installed.cmake(ROOT / "engine/tests").build
    # The run environment of a Windows host is a .bat file.
    start = installed.run if (installed.folder / "conanrun.sh").exists() else run
    env = {**installed.env, "OMP_WAIT_POLICY": "passive", **env}
    start("ctest", "--test-dir", build, "--output-on-failure", "--output-junit=all.xml", env=env)
    cases = ElementTree.parse(build / "all.xml").findall("testcase[@status='run']")
    for case in cases:
        assert re.search(r"assertions: +[1-9]", case.findtext("system-out")), case.get("name")
    formats, passes, *kernels = (case.get("name") for case in cases)
    assert (formats, passes) == ("formats", "passes")
    return [name.removeprefix("kernels.") for name in kernels]


def test_on_this_machine(core):
    assert instruction_sets_passed(core.installed) == ISAS


def test_onednns_older_variable_limits_the_core_too(core):
    code = "import mxnet_core; print(mxnet_core.runtime_info()['isa'])"
    assert core.python("-c", code, DNNL_MAX_CPU_ISA="sse41").stdout == "portable\n"
    both = core.python("-c", code, DNNL_MAX_CPU_ISA="SSE41", ONEDNN_MAX_CPU_ISA="ALL")
    assert both.stdout.strip() == ISAS[-1]


def test_without_mkl_and_onednn(home, tmp_path):
    asked = options("mxnet-core", with_mkl=False, with_onednn=False, extension=False)
    assert instruction_sets_passed(home.install("mxnet-core/0.1.0", tmp_path, *asked)) == ISAS


@pytest.mark.parametrize(
    "profile",
    [
        pytest.param("windows-mingw", marks=pytest.mark.full("mingw")),
        pytest.param("windows-msvc", marks=pytest.mark.full("msvc")),
    ],
)
def test_under_wine(home, tmp_path, profile):
    installed = home.install("mxnet-core/0.1.0", tmp_path, f"-pr={profile}")
    assert instruction_sets_passed(installed) == ON_WINDOWS


@pytest.mark.full("arm")
@pytest.mark.parametrize(
    ("processor", "isas"), [("cortex-a72", ["neon"]), ("neoverse-n1", ["neon", "neon_dot"])]
)
def test_under_qemu(home, tmp_path, processor, isas):
    installed = home.install("mxnet-core/0.1.0", tmp_path, "-pr=linux-armv8")
    assert instruction_sets_passed(installed, QEMU_CPU=processor) == isas
