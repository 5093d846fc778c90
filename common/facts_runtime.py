"""Reads the platform and linkage of a package of one of Intel's runtimes, for check.py."""

from __future__ import annotations

from pathlib import Path

from . import binaries, check


def read(folder: Path) -> dict[str, str]:
    linux = ("lib/libiomp5.so", "lib/libtbb.so.12", "lib/libimf.so", "lib/libmpi.so.12")
    linux_only = ("lib/libsycl.so.?", "lib/libOpenCL.so.1")
    windows = ("bin/libiomp5md.dll", "bin/tbb12.dll", "bin/libmmd.dll")
    library = check.only(folder, *linux, *linux_only, *windows)
    return {
        **binaries.target(library),
        "shared": str(binaries.is_shared(library)),
        "threading": "+".join(binaries.matching(binaries.RUNTIME_LIBRARIES, library.name))
        or "none",
    }
