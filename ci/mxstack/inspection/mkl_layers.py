"""The libraries that shared MKL opens by name, at its first call."""

import re
from collections.abc import Iterator

from mxstack.inspection.binary import UNKNOWN, Binary
from mxstack.inspection.mkl_files import (
    INTERFACE,
    OUR_FILTER,
    OUR_THREADING_LAYER,
    THREADING,
    callers,
    component,
    components,
    own_folders,
    required_width,
    sibling,
)
from mxstack.inspection.process import Problem, Process

LAYER_OF = {threading: layer for layer, threading in THREADING.items()}
# mkl_rt loads these on Linux.
OPENMP_LIBRARIES = {"gnu": "libgomp.so.1", "intel": "libiomp5.so"}
# Windows's layers load these themselves.
RUNTIME_DLLS = {"intel_thread": "libiomp5md.dll", "tbb_thread": "tbb12.dll"}


def choice_of_single_library(process: Process) -> tuple[str, str, str]:
    """The width, convention and threading that mkl_rt would choose.

    The first call of its functions decides, then the environment. A choice that the program makes
    in its own code is not known.
    """

    def first(pattern: bytes) -> str | None:
        # A library's initializers run before those of the files that link it.
        files = (*components(process, OUR_FILTER), *callers(process))
        return next(filter(None, (file.search(pattern) for file in files)), None)

    def is_called(function: str) -> bool:
        return any(name.lower() == function for f in callers(process) for name in f.imports)

    def setting(name: str) -> str:
        """MKL ignores a value in mixed case."""
        value = process.environment.get(name, "")
        return value.lower() if value.islower() or value.isupper() else ""

    words = setting("MKL_INTERFACE_LAYER").split(",")
    width, gfortran = "ilp64" if "ilp64" in words else "lp64", "gnu" in words
    if ours := next(filter(None, map(required_width, callers(process))), None):
        width, gfortran = ours, bool(first(rb"mkl: this code needs gfortran's calling"))
    convention = "gfortran" if gfortran else "intel"
    if not ours and is_called("mkl_set_interface_layer"):
        width = convention = UNKNOWN

    # Intel documents `intel` as the default. It takes `gnu` when the process has libgomp.
    threading = "gnu" if any(f.soname == "libgomp.so.1" for f in process.files) else "intel"
    asked = re.sub("^seq$", "sequential", setting("MKL_THREADING_LAYER").strip())
    if asked in LAYER_OF and not (process.is_windows and asked == "gnu"):
        threading = asked
    if ours := first(OUR_THREADING_LAYER + rb"([A-Z]+)"):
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
        if threading in OPENMP_LIBRARIES and not process.is_windows:
            load(OPENMP_LIBRARIES[threading], single)
        if threading in LAYER_OF:
            load(sibling(single, LAYER_OF[threading]), single)
        if width != UNKNOWN and not process.is_windows:
            compiler = "gf" if convention == "gfortran" else "intel"
            load(sibling(single, f"{compiler}_{width}"), single)
    for forwarder in components(process, r"\w+_nofftw"):
        if name := forwarder.search(rb"mkl: cannot load (libmkl_[\w.]+),"):
            process.load(name, forwarder)
    for layer in components(process, "|".join(THREADING)) if process.is_windows else ():
        load(sibling(layer, "core"), layer)
        if component(layer) in RUNTIME_DLLS:
            load(RUNTIME_DLLS[component(layer)], layer)


def missing_layers(process: Process) -> Iterator[Problem]:
    """On Linux no layer names another, so a linker drops those that the program does not call."""
    if components(process, "rt"):
        return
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
