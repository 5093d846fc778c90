"""Teaches binaries.py to read Apple's libraries."""

from __future__ import annotations

import re
import sys
from pathlib import Path

from . import binaries


def is_mach_o(file: Path) -> bool:
    """Whether it is a Mach-O file, or an Apple archive, which starts with a __.SYMDEF member."""
    with file.open("rb") as stream:
        start = stream.read(80)
    return start.startswith(b"\xcf\xfa\xed\xfe") or b"__.SYMDEF" in start


def target(file: Path) -> dict[str, str]:
    # LLVM's objdump, which is also Apple's, refuses -f for a Mach-O file.
    header = binaries.run("objdump", "--macho", "--private-header", file)
    kinds = " ".join(re.findall(r"MH_MAGIC_64 +\w+", header))
    arch = "+".join(binaries.matching(binaries.ARCHITECTURES, kinds))
    return {"os": "Macos", "arch": arch or "unknown"}


# GNU's programs do not read these files.
FORMAT = binaries.Format(is_mach_o, needs_llvm=sys.platform != "darwin", target=target)
