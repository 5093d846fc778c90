"""What a package that puts MKL under another library's names is, read from its files."""

from __future__ import annotations

from pathlib import Path

from . import check

# These ask something of MKL, and its own package is checked.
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
