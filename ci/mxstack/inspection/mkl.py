"""Which MKL a process has: its release, linkage and layers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from mxstack.inspection.binary import UNKNOWN, Binary
from mxstack.inspection.mkl_files import (
    INTERFACE,
    THREADING,
    callers,
    component,
    components,
    links_mkl,
)
from mxstack.inspection.mkl_layers import choice_of_single_library
from mxstack.inspection.process import Problem, Process


@dataclass(frozen=True)
class Mkl:
    file: str
    release: str
    linkage: str
    interface: str
    convention: str
    threading: str


def static_width(file: Binary) -> str:
    """The width of a statically linked interface layer, from its formats for MKL_VERBOSE."""
    if file.contains(b"mkl_glue_") and (named := file.search(rb"mkl_glue_(i?lp64)")):
        return named
    # Such as DGEMM(%c,%c,%d,... DGEMM_64 has 64-bit integers in either layer, and does not match.
    conversion = file.search(rb"\((?<=[A-Z]{3}\()(?:%[cp],)*%(d|lli),(?:%(?:c|d|lli),)*%p,")
    return {"d": "lp64", "lli": "ilp64", None: UNKNOWN}[conversion]


def release(file: Binary) -> str:
    """The numbers that mkl_get_version returns, or else the date of the build."""
    date = file.search(rb"Product\0{1,8}(20\d{6})\0")
    if date is None:
        return UNKNOWN
    # A release may come out in the year before its number. The year and the update are adjacent
    # constants, or the operands of two `mov` instructions into MKLVersion.
    for year in int(date[:4]), int(date[:4]) + 1:
        as_data = rb"\0{4}([\0-\x09])\0{3}.{0,400}?Product\0"
        as_code = rb".{0,24}?\xc7[\x40-\x47]\x08([\0-\x09])\0{3}"
        update = file.search(
            b"%b(?:%b|%b)" % (re.escape(year.to_bytes(4, "little")), as_data, as_code)
        )
        if update is not None:
            return f"{year}.{ord(update)}"
    return f"build {date}"


def shared(process: Process) -> Iterator[Mkl]:
    files = components(process, "core") or components(process, r"\w+")[:1]
    if not files:
        return
    layers = [THREADING[component(file)] for file in components(process, "|".join(THREADING))]
    interfaces = components(process, INTERFACE.pattern)
    is_single = bool(components(process, "rt"))
    width, convention, threading = UNKNOWN, UNKNOWN, UNKNOWN
    if is_single:
        width, convention, threading = choice_of_single_library(process)
    if interfaces:
        kind, width = component(interfaces[0]).split("_")[:2]
        convention = "gfortran" if kind == "gf" else "intel"
    elif process.is_windows and not is_single:
        # There the interface layer is linked into each file that calls MKL.
        users = filter(links_mkl, callers(process))
        width = "+".join(sorted(set(map(static_width, users)) - {UNKNOWN})) or UNKNOWN
        convention = "intel"
    linkage = "single dynamic library" if is_single else "shared"
    threading = next(iter(layers), threading)
    for file in files:
        yield Mkl(str(file.path), release(file), linkage, width, convention, threading)


def has_static_copy(file: Binary) -> bool:
    return not links_mkl(file) and file.contains(b"MKL FATAL ERROR: ")


def static(file: Binary) -> Mkl:
    # The layer's name is there for MKL_VERBOSE, if the file has a function that reports to it.
    layers = (name for name in THREADING if file.contains(b"\0%b\0" % name.encode()))
    layer = next(layers, "") if file.contains(b"\0cdecl\0") else ""
    # The conventions differ only in functions that return a complex number.
    convention = "intel" if file.format == "PE" else UNKNOWN
    for name, suffix in ("intel", "_"), ("gfortran", "_gf"):
        if any(file.symbol(function + suffix) for function in ("cdotc", "cdotu", "zdotc", "zdotu")):
            convention = name
    threading = THREADING.get(layer, UNKNOWN)
    return Mkl(str(file.path), release(file), "static", static_width(file), convention, threading)


def copies(process: Process) -> list[Mkl]:
    """Each static copy, and each shared one."""
    return [*map(static, filter(has_static_copy, callers(process))), *shared(process)]


def problems(process: Process) -> Iterator[Problem]:
    """On Linux the first copy's symbols serve the other's callers too."""
    first, *others = components(process, "core") or [process.root]
    for other in () if process.is_windows else others:
        users = [process.loader_of(file).path.name for file in (first, other)]
        message = f"{first.path} is loaded for {users[0]}, and {other.path} for {users[1]}."
        yield Problem("two copies of MKL", str(other.path), message, "Link both with one of them.")
