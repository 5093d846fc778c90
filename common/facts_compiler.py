"""Reads the version and platform of a package of Intel's compiler, for check.py."""

from __future__ import annotations

import re
from pathlib import Path

from . import binaries, check


def read(folder: Path) -> dict[str, str]:
    compiler = check.only(folder, "bin/icpx")
    version = re.search(r"Compiler (\d+\.\d+\.\d+)", binaries.run(str(compiler), "--version"))
    return {"version": version.group(1) if version else "unknown", **binaries.target(compiler)}
