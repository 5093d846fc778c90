"""Tells MKL's libraries from the files that call them."""

import re
from pathlib import Path

from mxstack.inspection.binary import Binary
from mxstack.inspection.process import Process

# auditwheel and delvewheel add a hash to the name.
NAME = re.compile(r"(?:lib)?mkl_(\w+?)(?:-[0-9a-f]+)?(\.so(?:\.\d+)?|(?:\.\d+)?\.dll)")
INTERFACE = re.compile(r"(intel|gf)_(i?lp64)(_nofftw)?")
THREADING = {"gnu_thread": "gnu", "intel_thread": "intel", "tbb_thread": "tbb"}
THREADING |= {"sequential": "sequential"}
# Our package's libmkl_rt.so, which selects a threading layer and loads Intel's, and its message.
OUR_FILTER = "rt_filter"
OUR_THREADING_LAYER = b"this code was built for the threading layer "


def component(file: Binary) -> str:
    """What follows `mkl_` in the name of one of MKL's libraries. Empty for any other file."""
    if file.soname == "libmkl_rt.so" and file.contains(OUR_THREADING_LAYER):
        return OUR_FILTER
    found = NAME.fullmatch(file.soname)
    return found[1] if found else ""


def components(process: Process, pattern: str) -> list[Binary]:
    return [file for file in process.files if re.fullmatch(pattern, component(file))]


def sibling(file: Binary, name: str) -> str:
    """The file name of another library of the same release."""
    suffix = NAME.sub(r"\2", file.soname)
    return f"{'' if suffix.endswith('.dll') else 'lib'}mkl_{name}{suffix}"


def own_folders(process: Process, file: Binary) -> list[Path]:
    """MKL looks beside itself and beside the program, before it asks the system's loader."""
    return [file.path.parent, *[process.root.path.parent] * process.root.is_program]


def callers(process: Process) -> list[Binary]:
    return [file for file in process.files if not component(file)]


def links_mkl(file: Binary) -> bool:
    return any(NAME.fullmatch(name.lower()) for name in file.needed)


def required_width(file: Binary) -> str | None:
    """The width that code on our package was compiled for, from a message of recipes/mkl/glue."""
    width = file.search(rb"mkl: this code needs (I?LP64) integers")
    return width and width.lower()
