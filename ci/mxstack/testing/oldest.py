"""A Python with the oldest of each of the command's dependencies, kept between runs."""

from typing import Any

import tomllib

from mxstack.project import ROOT
from mxstack.testing.tools import pip_programs

# The test tools that it needs too, by the start of their names.
TOOLS = ("cyclonedx", "py-rattler", "pytest")


def project() -> Any:
    return tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def dependencies() -> list[str]:
    return [each.partition(",")[0].replace(">=", "==") for each in project()["dependencies"]]


def python() -> str:
    tools = [pin for pin in project()["optional-dependencies"]["test"] if pin.startswith(TOOLS)]
    return str(pip_programs(*dependencies(), *tools) / "python")
