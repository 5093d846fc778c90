"""Reads the version of an mxnet-headers package from its files, for check.py."""

from __future__ import annotations

from pathlib import Path

from . import check


def read(folder: Path) -> dict[str, str]:
    check.only(folder, "src/lib_api.cc")
    macros = check.macros(check.only(folder, "include/mxnet/base.h"))
    return {
        "version": ".".join(macros[f"MXNET_{part}"] for part in ("MAJOR", "MINOR", "PATCH")),
        # These only choose the macros in package_info, which the test package asserts.
        "blas": check.UNSEEN,
        "mkldnn": check.UNSEEN,
    }
