"""`mxstack list` and `mxstack --version`."""

import json
import re
from importlib.metadata import version

import pytest

from mxstack.project import package_names
from support import versions


def test_version(throwaway_home):
    said = throwaway_home.mxstack("--version").stdout
    assert re.fullmatch(rf"mxstack \d+\.\d+\.\d+, with Conan {version('conan')}\n", said)


def test_a_value_that_the_profile_cannot_have_is_shown_with_its_reason(throwaway_home):
    text = throwaway_home.mxstack("list", versions.MKL, "-pr=windows-mingw").stdout
    assert re.search(r"threading +sequential\*, \(gnu\), intel, tbb\n.*no layer for GNU", text)
    assert re.search(r"sdl +\(False\), True\*\n", text)


@pytest.mark.full("command")
def test_a_value_that_only_another_version_has_can_be_had(throwaway_home):
    def static(reference):
        [offer] = json.loads(throwaway_home.mxstack("list", reference, "-f=json").stdout)
        return next(choice for choice in offer["options"]["shared"] if choice["value"] == "False")

    assert not static("onednn")["refused"] and static(versions.NEWEST)["refused"]


@pytest.mark.full("command")
def test_every_package_for_a_host_without_mkl(throwaway_home):
    text = throwaway_home.mxstack("list", "-pr=linux-armv8").stdout
    assert re.findall(r"(?m)^([a-z-]+): ", text) == package_names()
    assert re.search(r"with_mkl +\(True\), False\*", text)
    assert f"({versions.MKL.partition('/')[2]})" in text and "Intel builds MKL" not in text
