"""The kernel libraries that shared MKL opens for the processor, at its first computation."""

import re
from collections.abc import Iterator

from mxstack.inspection.mkl_files import (
    INTERFACE,
    callers,
    components,
    own_folders,
    sibling,
)
from mxstack.inspection.process import Problem, Process

# Vector maths, random numbers, statistics and data fitting, in C's and Fortran's spellings.
VECTOR = r"(?i)(mkl_(vml|vsl|df)_|vm?[sdczhi]|vml|df[sdi](?!ft)|dfdelete)"
SERVICE = r"(?i)mkl_(serv_|[gs]et_|domain_|cbwr_|verbose|\w*(alloc|free)|finalize|enable_)|xerbla"


def called(process: Process) -> set[str]:
    """The functions of MKL that the other files import."""
    providers = components(process, r"\w+")
    if not process.is_windows:
        providers = components(process, f"rt|{INTERFACE.pattern}")
    # Those of the C library, such as vsnprintf, are not among MKL's exports.
    imported = set().union(*(file.imports for file in callers(process)))
    return {name for name in imported if any(file.exports(name) for file in providers)}


def problems(process: Process) -> Iterator[Problem]:
    """MKL falls back on the generic kernels, so only those must be there."""
    for core in components(process, "core")[:1]:
        folders = own_folders(process, core)
        absent = [
            n for n in ("def", "vml_def") if not process.find(sibling(core, n), core, folders)
        ]
        if not absent:
            return
        functions = sorted(name for name in called(process) if not re.match(SERVICE, name))
        for kernel in absent:
            users = [f for f in functions if bool(re.match(VECTOR, f)) == (kernel == "vml_def")]
            if users:
                yield Problem(
                    "missing kernel",
                    str(core.path),
                    f"{sibling(core, kernel)} will not be found. MKL needs it for {users[0]}, "
                    "on any processor for which it has no other kernel.",
                    f"Put it and MKL's other kernels in {core.path.parent}. In CMake, "
                    "mkl_install_runtime() installs them.",
                )
