"""`mxstack list` and `mxstack --version`."""

import json
import re
from importlib.metadata import version

import pytest
from conan.tools.scm import Version

from mxstack.helpers import index
from mxstack.project import ROOT, VERSION, package_names
from support import versions


def test_version(throwaway_home):
    said = throwaway_home.mxstack("--version").stdout
    assert said == f"mxstack {VERSION}, with Conan {version('conan')}\n"


def test_the_changelog_starts_with_this_version_and_versions_rise():
    releases = re.findall(r"(?m)^## (\S+)$", (ROOT / "CHANGELOG.md").read_text())
    assert releases[0] == VERSION
    assert releases == sorted(set(releases), key=Version, reverse=True)


def test_a_value_that_the_profile_cannot_have_is_shown_with_its_reason(throwaway_home):
    text = throwaway_home.mxstack("list", versions.MKL, "-pr=windows-mingw").stdout
    assert re.search(r"threading +sequential\*, \(gnu\), intel, tbb\n.*no layer for GNU", text)
    assert re.search(r"sdl +\(False\), True\*\n", text)


@pytest.mark.full("command")
def test_a_value_that_only_another_version_has_can_be_had(throwaway_home):
    def static(reference):
        [offer] = json.loads(throwaway_home.mxstack("list", reference, "-f=json").stdout)
        return next(choice for choice in offer["options"]["shared"] if choice["value"] == "False")

    assert not static("onednn")["refused"] and static("onednn/2.4.0")["refused"]


@pytest.mark.full("command")
def test_every_package_for_a_host_without_mkl(throwaway_home):
    text = throwaway_home.mxstack("list", "-pr=linux-armv8").stdout
    assert re.findall(r"(?m)^([a-z-]+): ", text) == package_names()
    assert re.search(r"with_mkl +\(True\), False\*", text)
    assert f"({versions.MKL.partition('/')[2]})" in text and "Intel builds MKL" not in text


def test_the_known_faults_of_onednns_binaries_are_shown(home, tmp_path):
    [withdrawn] = (version for version, pin in index.pins("onednn").items() if "withdrawn" in pin)
    listed = " ".join(home.mxstack("list", f"onednn/{withdrawn}").stdout.split())
    assert f"{withdrawn} is withdrawn" in listed and f"Require {versions.NEWEST}" in listed
    assert f"fault {withdrawn}: The weight gradient" in listed
    home.install(versions.NEWEST, tmp_path)
    inspected = home.mxstack("inspect", versions.NEWEST).stdout
    assert f"Known fault of {versions.NEWEST}: The weight gradient" in inspected
