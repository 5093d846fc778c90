"""Calls that would reach another BLAS than MKL, or MKL with the wrong integers or convention."""

from collections.abc import Iterator

from mxstack.inspection import mkl
from mxstack.inspection.binary import UNKNOWN, Binary
from mxstack.inspection.mkl_files import (
    INTERFACE,
    callers,
    component,
    components,
    links_mkl,
    required_width,
)
from mxstack.inspection.process import Problem, Process

# Every BLAS or LAPACK has one of these, unless it has renamed them all, as NumPy's has.
PROBES = ("dgemm_", "cblas_dgemm", "dgesv_", "LAPACKE_dgesv")
RETURN_COMPLEX = {"cdotc_", "cdotu_", "zdotc_", "zdotu_", "cladiv_", "zladiv_"}
ONE_WIDTH = "Build all of them for one width. With Conan, that is the option mkl/*:interface."


def others(process: Process) -> list[Binary]:
    libraries = (file for file in callers(process) if any(map(file.exports, PROBES)))
    return [file for file in libraries if not mkl.has_static_copy(file)]


def before_mkl(process: Process, other: Binary) -> Binary | None:
    """The file to relink, if its calls would go to `other` although it has MKL."""
    if process.is_windows:
        # Each import names its DLL, so the linker has made the choice.
        for file in process.files:
            if other.soname in map(str.lower, file.needed) and links_mkl(file):
                return file
        return None
    interfaces = components(process, f"rt|{INTERFACE.pattern}")
    if interfaces and process.files.index(other) < process.files.index(interfaces[0]):
        return process.loader_of(other)
    return None


def widths(process: Process, copies: list[mkl.Mkl]) -> dict[str, Binary]:
    """For each integer width, the first file that offers or needs it through a shared symbol."""
    found: dict[str, Binary] = {}
    statics = {copy.file: copy.interface for copy in copies if copy.linkage == "static"}
    shares_symbols = not process.is_windows or components(process, "rt")
    for file in process.files if shares_symbols and copies else ():
        if layer := INTERFACE.fullmatch(component(file)):
            found.setdefault(layer[2], file)
        elif str(file.path) in statics:
            if not process.is_windows and any(
                map(file.exports, (*PROBES, "mkl_serv_iface_xerbla"))
            ):
                found.setdefault(statics[str(file.path)], file)
        elif not component(file) and (needed := required_width(file)):
            found.setdefault(needed, file)
    found.pop(UNKNOWN, None)
    return found


def problems(process: Process, copies: list[mkl.Mkl]) -> Iterator[Problem]:
    by_width = widths(process, copies)
    if len(by_width) > 1:
        lp64, ilp64 = by_width["lp64"].path, by_width["ilp64"].path
        message = f"{lp64} has 32-bit integers (lp64), and {ilp64} has 64-bit ones (ilp64)."
        yield Problem("two integer widths", str([*by_width.values()][1].path), message, ONE_WIDTH)
    for other in others(process):
        if culprit := before_mkl(process, other):
            message = f"{other.path} comes before MKL, so BLAS or LAPACK calls go to it."
            cure = f"Link {culprit.path.name} without it, or with MKL first."
            if other is process.root:
                message = f"{other.path} has another BLAS linked in, which comes before MKL."
            elif {other.soname, str(other.path)} & set(process.search.preloaded):
                cure = "Take it out of LD_PRELOAD."
            yield Problem("another BLAS", str(other.path), message, cure)
        elif len(by_width) == 1 and not process.is_windows:
            [(width, layer)] = by_width.items()
            if width != ("ilp64" if "64" in other.soname else "lp64"):
                user = process.loader_of(other).path
                message = (
                    f"{user} was linked with {other.path.name}, but its calls go to "
                    f"{layer.path.name}, whose integers have the other width."
                )
                yield Problem("two integer widths", str(user), message, ONE_WIDTH)
    yield from wrong_convention(process, copies)


def wrong_convention(process: Process, copies: list[mkl.Mkl]) -> Iterator[Problem]:
    intels = [copy for copy in copies if copy.convention == "intel"]
    statics = {copy.file for copy in intels if copy.linkage == "static"}
    has_shared = any(copy.linkage != "static" for copy in intels)
    cure = "Link MKL's layer for gfortran first: -lmkl_gf_lp64, or -lmkl_gf on our package."
    if components(process, "rt"):
        cure += " With Intel's mkl_rt, set MKL_INTERFACE_LAYER=GNU instead."
    # MKL replaces the functions of another LAPACK, so that library's own calls never run.
    unused = others(process)
    for file in callers(process) if intels and not process.is_windows else ():
        if file in unused or file.soname.startswith("libgfortran"):
            continue
        # Its library may be linked statically, and stripped.
        is_fortran = file.contains(b"libgfortran.so") or file.contains(b"GFORTRAN_STDIN_UNIT")
        if is_fortran and (
            str(file.path) in statics or (has_shared and file.imports & RETURN_COMPLEX)
        ):
            message = (
                f"{file.path.name} was compiled by gfortran and calls a complex function such as "
                "zdotc, but MKL returns complex numbers in Intel's way."
            )
            yield Problem("calling convention", str(file.path), message, cure)
