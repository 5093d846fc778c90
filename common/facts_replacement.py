"""What a package that puts MKL under another library's names is, read from its files."""

from pathlib import Path

from . import check

# These ask something of MKL, and its own package is checked.
PASSED_ON = {
    "include/openblas/cblas.h": ("build_lapack", "dynamic_arch", "use_thread"),
    "include/fftw3.h": (
        *(f"precision_{name}" for name in ("single", "double", "longdouble", "quad")),
        *("openmp", "threads"),
    ),
}


def read(folder: Path) -> "dict[str, str]":
    header = check.only(folder, *PASSED_ON).relative_to(folder).as_posix()
    return dict.fromkeys(PASSED_ON[header], check.UNSEEN)
