"""Facts that one recipe needs about the others, such as their versions.

This module reads the other recipes' files, so it works only in a checkout. On export, a recipe
stores the answers that it needs in its conandata.yml.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from conan.tools.scm import Version

RECIPES = Path(__file__).parents[1] / "recipes"


@lru_cache
def parsed(text: bytes) -> Any:
    """Parsing is slow, and `mxstack list` asks thousands of times. Do not change the result."""
    return yaml.safe_load(text)


def folders(name: str) -> dict[str, Path]:
    """The recipe's folder for each listed version, oldest first."""
    listed = parsed((RECIPES / name / "config.yml").read_bytes())["versions"]
    return {
        v: (RECIPES / name / listed[v]["folder"]).resolve() for v in sorted(listed, key=Version)
    }


def pins(name: str) -> dict[str, Any]:
    """The entry in conandata.yml for each listed version, oldest first."""
    places = folders(name)
    data = {f: parsed((f / "conandata.yml").read_bytes()) for f in set(places.values())}
    return {version: data[folder]["sources"][version] for version, folder in places.items()}


def default_mkl() -> str:
    """The newest release that a version range matches. Ranges skip those marked -shared."""
    return [version for version in folders("mkl") if not Version(version).pre][-1]


def source_onednn() -> str:
    """The newest source-only release, and so one whose build was tested. Forks are skipped."""
    compiled = [version for version, pin in pins("onednn").items() if "builds" not in pin]
    return [version for version in compiled if re.fullmatch(r"\d+\.\d+\.\d+", version)][-1]


def onednn_3() -> list[str]:
    return [version for version in folders("onednn") if Version(version).major == 3]


def cpu_onednn_builds() -> list[dict[str, Any]]:
    """The binaries of oneDNN 3 that need no SYCL and are not withdrawn, oldest first."""
    return [
        {"version": version, **{key: build[key] for key in build if key != "files"}}
        for version, pin in pins("onednn").items()
        if version in onednn_3() and "builds" in pin and pin["built"]["gpu"] == "none"
        if "withdrawn" not in pin
        for build in pin["builds"]
    ]


def newest_onednn_binary() -> str:
    return str(cpu_onednn_builds()[-1]["version"])


class Fault(NamedTuple):
    text: str
    # What a program must call to be affected. None if ordinary use is.
    function: str | None = None


def known_faults(name: str, version: str) -> list[Fault]:
    """The known bugs of that version's prebuilt binaries."""
    pin = pins(name).get(version, {})
    withdrawn = [Fault(pin["withdrawn"])] if "withdrawn" in pin else []
    return [*withdrawn, *(Fault(**each) for each in pin.get("faults", ()))]


def faults(name: str, version: str) -> list[str]:
    return [fault.text for fault in known_faults(name, version)]


def sycl_onednn() -> list[str]:
    built = {version: pin.get("built", {}) for version, pin in pins("onednn").items()}
    return [version for version in built if built[version].get("gpu") == "sycl"]


def sycl_mkl() -> list[str]:
    return [version for version, pin in pins("mkl").items() if "sycl" in pin]


# None of these may return a dict: Conan's trim_conandata drops any that is not keyed by version.
ANSWERS: dict[str, Callable[[], Any]] = {
    each.__name__: each
    for each in (
        default_mkl,
        source_onednn,
        onednn_3,
        cpu_onednn_builds,
        newest_onednn_binary,
        sycl_onednn,
        sycl_mkl,
    )
}
