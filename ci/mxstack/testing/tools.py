"""Pinned tools that the tests run, installed once, outside the checkout."""

import hashlib
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from mxstack import files
from mxstack.errors import Failure
from mxstack.project import CACHE


def installed(pins: object, install: Callable[[Path], object]) -> Path:
    """The `bin` of a folder that is named after the pins, and that `install` fills on first use."""
    folder = CACHE / "tools" / hashlib.sha256(repr((pins, sys.version)).encode()).hexdigest()[:12]
    folder.parent.mkdir(parents=True, exist_ok=True)
    with files.locked(folder.with_suffix(".lock"), folder):
        if not (folder / "installed").exists():
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            (folder / "installed").touch()
    return folder / "bin"


def pip_programs(*pins: str) -> Path:
    """The `bin` of a virtual environment that has these packages."""

    def install(folder: Path) -> None:
        create = [sys.executable, "-m", "venv", str(folder)]
        fill = [str(folder / "bin/python"), "-m", "pip", "install", "--quiet", *pins]
        if any(subprocess.run(step, check=False).returncode for step in (create, fill)):
            raise Failure(f"could not install {', '.join(pins)}. The reason is above.")

    return installed(pins, install)
