"""Reads the options of an OpenBLAS or FFTW replacement package, for check.py."""

from __future__ import annotations

from pathlib import Path

from . import check

# The options of each replacement, by its header. They only constrain MKL, whose package is checked
# separately.
PASSED_ON = {
    "include/openblas/cblas.h": (
        *("build_lapack", "build_relapack", "dynamic_arch", "target"),
        *("use_fortran", "use_locking", "use_thread"),
    ),
    "include/fftw3.h": (
        *(f"precision_{name}" for name in ("single", "double", "longdouble", "quad")),
        *("openmp", "threads", "combinedthreads", "simd"),
    ),
}


def read(folder: Path) -> dict[str, str]:
    header = check.only(folder, *PASSED_ON).relative_to(folder).as_posix()
    return dict.fromkeys(("shared", "fPIC", *PASSED_ON[header]), check.UNSEEN)
