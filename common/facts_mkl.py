"""Reads the settings and options of an MKL package from its files, for check.py."""

from __future__ import annotations

import re
from pathlib import Path

from . import binaries, check


def release(prefix: Path) -> str:
    """Year and update, such as 2025.3. Intel's patch releases leave the header as it is."""
    macros = check.macros(check.only(prefix, "include/mkl_version.h"))
    return f"{macros['__INTEL_MKL__']}.{macros['__INTEL_MKL_UPDATE__']}"


def library(folder: Path, *names: str) -> Path:
    """The library that holds a layer's code, as opposed to its import library."""
    forms = ("lib/libmkl_{}.so.*", "lib/libmkl_{}.a", "bin/mkl_{}.*.dll", "lib/mkl_{}.lib")
    return check.only(folder, *(form.format(name) for form in forms for name in names))


def kernels(folder: Path) -> dict[str, str]:
    """`isa` and `domains`, from the kernels that shared MKL can load."""
    names = " ".join(file.name for file in (*folder.glob("lib/*.so.*"), *folder.glob("bin/*")))
    vector = set(re.findall(r"mkl_vml_(\w+)\.", names))
    others = set(re.findall(r"mkl_(def|mc3|avx\d+)\.", names))
    special = sorted(vector - {"def", "cmpt", "avx10"})
    return {
        "isa": "all" if "mc3" in vector else "+".join(special) or "generic",
        "domains": "all" if others == vector - {"cmpt"} else "+".join(sorted(others)) or "vector",
    }


def linked(folder: Path) -> list[Path]:
    """The libraries that -lmkl gives on Linux, if they are shared."""
    script = "".join(file.read_text("ascii") for file in folder.glob("lib/libmkl.so"))
    return [folder / "lib" / name for name in re.findall(r"libmkl_[\w.]+", script)]


def single_library(folder: Path) -> bool:
    names = [file.name for file in (*linked(folder), *folder.glob("bin/*"))]
    return any("mkl_rt." in name for name in names)


def fftw(folder: Path) -> str:
    if (folder / "include/fftw/fftw3.h").is_file():
        return "True"
    hidden = linked(folder) and "fftw_execute" not in binaries.symbols(linked(folder)[0])
    return "False" if hidden else "functions without headers"


def mpi(folder: Path) -> str:
    """The MPI that BLACS was built for. Only Open MPI's handles show up as undefined symbols."""
    if not any(folder.glob("lib/libmkl_blacs_*")):
        return "none"
    library(folder, "scalapack_*")
    library(folder, "cdft_core")
    expected = binaries.symbols(library(folder, "blacs_*"), undefined=True)
    return "openmpi" if "ompi_mpi_comm_world" in expected else "intelmpi"


def sycl(folder: Path) -> str:
    libraries = list(folder.glob("lib/libmkl_sycl_*.so.*"))
    has_headers = (folder / "include/oneapi/mkl.hpp").is_file()
    if not libraries:
        return "False"
    on_sycl = all("libsycl" in " ".join(binaries.needed(file)) for file in libraries)
    return "True" if on_sycl and has_headers else "incomplete"


def read(folder: Path) -> dict[str, str]:
    layer = library(folder, "sequential", "*_thread")
    shared = binaries.is_shared(library(folder, "core"))
    # The integer width shows in the name of Intel's interface layer, and in our glue's symbols.
    evidence = [file.name for file in folder.glob("lib/*mkl_intel_*")]
    evidence += [binaries.symbols(file) for file in folder.glob("lib/*mkl_glue.*")]
    widths = set(re.findall(r"mkl_(?:intel|glue)_(i?lp64)", " ".join(evidence)))
    # Unlike our own code, each of MKL's layers is written for one runtime.
    threading = binaries.threading(layer).partition("|")[0]
    return {
        "release": release(folder),
        **binaries.target(layer),
        "shared": str(shared),
        "sdl": str(single_library(folder)),
        "interface": "+".join(sorted(widths)) or "none",
        "threading": threading,
        **(kernels(folder) if shared else {"isa": "all", "domains": "all"}),
        "fortran": str(any(folder.glob("include/*.f90"))),
        "fftw": fftw(folder),
        "mpi": mpi(folder),
        "sycl": sycl(folder),
    }
