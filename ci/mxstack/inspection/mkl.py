"""Which MKL a process has, and what MKL itself would load at its first call."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mxstack.inspection.binary import Binary
from mxstack.inspection.process import Problem, Process

# auditwheel and delvewheel add a hash to the name.
NAME = re.compile(r"(?:lib)?mkl_(\w+?)(?:-[0-9a-f]+)?(\.so(?:\.\d+)?|(?:\.\d+)?\.dll)")
INTERFACE = re.compile(r"(intel|gf)_(i?lp64)(_nofftw)?")
THREADING = {"gnu_thread": "gnu", "intel_thread": "intel", "tbb_thread": "tbb"}
THREADING |= {"sequential": "sequential"}
LAYER_OF = {threading: layer for layer, threading in THREADING.items()}
# Windows's layers load these themselves.
RUNTIME_DLLS = {"intel_thread": "libiomp5md.dll", "tbb_thread": "tbb12.dll"}
UNKNOWN = "unknown"


@dataclass(frozen=True)
class Mkl:
    file: str
    release: str
    linkage: str
    interface: str
    convention: str
    threading: str


def component(file: Binary) -> str:
    """What follows `mkl_` in the name of one of MKL's libraries. Empty for any other file."""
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


def required_width(file: Binary) -> str | None:
    """The width that code on our package was compiled for, from a message of recipes/mkl/glue."""
    width = file.search(rb"mkl: this code needs (I?LP64) integers")
    return width and width.lower()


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


def choice_of_single_library(process: Process) -> tuple[str, str, str]:
    """The width, convention and threading that mkl_rt would choose.

    The first call of its functions decides, then the environment. A choice that the program makes
    in its own code is not known.
    """

    def first(pattern: bytes) -> str | None:
        return next(filter(None, (file.search(pattern) for file in callers(process))), None)

    def is_called(function: str) -> bool:
        return any(name.lower() == function for f in callers(process) for name in f.imports)

    words = process.environment.get("MKL_INTERFACE_LAYER", "").lower().split(",")
    width, gfortran = "ilp64" if "ilp64" in words else "lp64", "gnu" in words
    if ours := next(filter(None, map(required_width, callers(process))), None):
        width, gfortran = ours, bool(first(rb"mkl: this code needs gfortran's calling"))
    convention = "gfortran" if gfortran else "intel"
    if not ours and is_called("mkl_set_interface_layer"):
        width = convention = UNKNOWN

    # Intel documents `intel` as the default. It takes `gnu` when the process has libgomp.
    threading = "gnu" if any(f.soname == "libgomp.so.1" for f in process.files) else "intel"
    asked = process.environment.get("MKL_THREADING_LAYER", "").lower()
    threading = asked if asked in LAYER_OF else threading
    if ours := first(rb"this code was built for the threading layer ([A-Z]+)"):
        threading = ours.lower()
    elif is_called("mkl_set_threading_layer"):
        threading = UNKNOWN
    return width, convention, threading


def load_layers(process: Process) -> None:
    """Add the libraries that shared MKL opens by name."""

    def load(name: str, file: Binary) -> None:
        process.load(name, file, own_folders(process, file))

    for single in components(process, "rt")[:1]:
        width, convention, threading = choice_of_single_library(process)
        load(sibling(single, "core"), single)
        if threading == "intel" and not process.is_windows:
            load("libiomp5.so", single)
        if threading in LAYER_OF:
            load(sibling(single, LAYER_OF[threading]), single)
        if width != UNKNOWN and not process.is_windows:
            load(
                sibling(single, f"{'gf' if convention == 'gfortran' else 'intel'}_{width}"), single
            )
    for forwarder in components(process, r"\w+_nofftw"):
        if name := forwarder.search(rb"mkl: cannot load (libmkl_[\w.]+),"):
            process.load(name, forwarder)
    for layer in components(process, "|".join(THREADING)) if process.is_windows else ():
        load(sibling(layer, "core"), layer)
        if component(layer) in RUNTIME_DLLS:
            load(RUNTIME_DLLS[component(layer)], layer)


def shared(process: Process) -> Iterator[Mkl]:
    files = components(process, "core") or components(process, r"\w+")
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
        users = (f for f in callers(process) if any(NAME.fullmatch(n.lower()) for n in f.needed))
        width = "+".join(sorted(set(map(static_width, users)) - {UNKNOWN})) or UNKNOWN
        convention = "intel"
    linkage = "single dynamic library" if is_single else "shared"
    threading = next(iter(layers), threading)
    yield Mkl(str(files[0].path), release(files[0]), linkage, width, convention, threading)


def has_static_copy(file: Binary) -> bool:
    is_importer = any(NAME.fullmatch(name.lower()) for name in file.needed)
    return not is_importer and file.contains(b"MKL FATAL ERROR: ")


def static(file: Binary) -> Mkl:
    # The layer's name is there for MKL_VERBOSE, if the file has a function that reports to it.
    layers = (name for name in THREADING if file.contains(b"\0%b\0" % name.encode()))
    layer = next(layers, "") if file.contains(b"\0cdecl\0") else ""
    # The conventions differ only in functions that return a complex number.
    convention = "intel" if file.format == "PE" else UNKNOWN
    for name, suffix in ("intel", b"_\0"), ("gfortran", b"_gf\0"):
        if any(file.contains(f + suffix) for f in (b"cdotc", b"cdotu", b"zdotc", b"zdotu")):
            convention = name
    threading = THREADING.get(layer, UNKNOWN)
    return Mkl(str(file.path), release(file), "static", static_width(file), convention, threading)


def copies(process: Process) -> list[Mkl]:
    """Each static copy, and the shared one."""
    return [*map(static, filter(has_static_copy, callers(process))), *shared(process)]


def missing_layers(process: Process) -> Iterator[Problem]:
    """On Linux no layer names another, so a linker drops those that the program does not call."""
    for interface in components(process, INTERFACE.pattern)[:1]:
        absent = [lib.name for lib in process.libraries if not lib.path]
        for what, names in ("libmkl_core", "core"), ("a threading layer", "|".join(THREADING)):
            if not components(process, names) and not re.search(f"mkl_({names})", " ".join(absent)):
                yield Problem(
                    "missing library",
                    str(process.loader_of(interface).path),
                    f"{interface.path.name} needs {what}, which nothing loads.",
                    "Link all three of MKL's layers, with -Wl,--no-as-needed before them.",
                )
