"""What one recipe has to know of the others. It reads their files, so it works only in the
checkout, and an exported recipe carries the answers in its conandata.yml."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml
from conan.tools.scm import Version

RECIPES = Path(__file__).parents[1] / "recipes"


def folders(name: str) -> dict[str, Path]:
    """The recipe's folder for each listed version, oldest first."""
    listed = yaml.safe_load((RECIPES / name / "config.yml").read_bytes())["versions"]
    return {
        v: (RECIPES / name / listed[v]["folder"]).resolve() for v in sorted(listed, key=Version)
    }


def pins(name: str) -> dict[str, Any]:
    """The entry in conandata.yml for each listed version, oldest first."""
    places = folders(name)
    data = {f: yaml.safe_load((f / "conandata.yml").read_bytes()) for f in set(places.values())}
    return {version: data[folder]["sources"][version] for version, folder in places.items()}


def default_mkl() -> str:
    """The newest release that a range reaches. One that lacks a linkage has a label."""
    return [version for version in folders("mkl") if not Version(version).pre][-1]


def source_onednn() -> str:
    """The newest release that has only a source, which has been run. A fork is taken by name."""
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


def faults(name: str, version: str) -> list[str]:
    """What that version's binaries are known to get wrong."""
    pin = pins(name).get(version, {})
    return [*filter(None, [pin.get("withdrawn")]), *pin.get("faults", ())]


def sycl_onednn() -> list[str]:
    built = {version: pin.get("built", {}) for version, pin in pins("onednn").items()}
    return [version for version in built if built[version].get("gpu") == "sycl"]


def sycl_mkl() -> list[str]:
    return [version for version, pin in pins("mkl").items() if "sycl" in pin]


# Conan's trim_conandata drops a mapping that is not by version, so none of these gives one.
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
