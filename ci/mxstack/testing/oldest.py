"""A Python with the oldest of each of the command's dependencies, kept between runs."""

import hashlib
import subprocess
import sys
from typing import Any

import tomllib

from mxstack import files
from mxstack.errors import Failure
from mxstack.project import CACHE, ROOT

# What the tests on it import besides.
TOOLS = ("cyclonedx", "py-rattler", "pytest")


def project() -> Any:
    return tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def dependencies() -> list[str]:
    return [each.partition(",")[0].replace(">=", "==") for each in project()["dependencies"]]


def python() -> str:
    tools = [pin for pin in project()["optional-dependencies"]["test"] if pin.startswith(TOOLS)]
    pins = [*dependencies(), *tools]
    digest = hashlib.sha256(repr((pins, sys.version)).encode()).hexdigest()
    folder = CACHE / "tools" / f"oldest-{digest[:12]}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    program = str(folder / "bin/python")
    with files.turn(folder.with_suffix(".lock"), folder):
        if not (folder / "installed").exists():
            create = [sys.executable, "-m", "venv", "--clear", str(folder)]
            install = [program, "-m", "pip", "install", "--quiet", *pins]
            if any(subprocess.run(step, check=False).returncode for step in (create, install)):
                raise Failure("could not install the oldest dependencies; the reason is above.")
            (folder / "installed").touch()
    return program
