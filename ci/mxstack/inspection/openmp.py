"""The OpenMP runtimes in a process."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mxstack.helpers import binaries
from mxstack.inspection.binary import Binary
from mxstack.inspection.mkl_files import (
    callers,
    component,
    components,
)
from mxstack.inspection.process import Problem, Process

# The runtimes that have the entry points of each of MKL's threading layers.
SERVES = {"gnu_thread": ("gnu", "intel", "llvm"), "intel_thread": ("intel", "llvm")}


@dataclass(frozen=True)
class OpenMp:
    runtime: str
    file: str
    needed_by: str


def runtime_in(file: Binary) -> str | None:
    """By content, since a runtime may be linked statically, or installed under another's name."""
    if file.contains(b"KMP_DUPLICATE_LIB_OK") and file.contains(b" OMP version: "):
        return "llvm" if file.contains(b"LLVM OMP version: ") else "intel"
    return "gnu" if file.contains(b"\nlibgomp: ") else None


def runtimes(process: Process) -> list[OpenMp]:
    found = [
        OpenMp(runtime, str(file.path), str(process.loader_of(file).path))
        for file in callers(process)
        if (runtime := runtime_in(file))
    ]
    for library in process.libraries:
        named = () if library.path else binaries.matching(binaries.RUNTIME_LIBRARIES, library.name)
        found += [OpenMp(name, library.name, library.needed_by) for name in named if name != "tbb"]
    return found


def origin(runtime: OpenMp) -> str:
    if runtime.file == runtime.needed_by:
        return f"{runtime.file} has a runtime linked in"
    return f"{runtime.file} is loaded for {runtime.needed_by}"


def problems(process: Process, found: list[OpenMp]) -> Iterator[Problem]:
    for second in found[1:]:
        users = " and ".join(dict.fromkeys(Path(e.needed_by).name for e in (found[0], second)))
        yield Problem(
            "two OpenMP runtimes",
            second.file,
            f"{origin(found[0])}, and {origin(second)}. They do not share threads or settings.",
            f"Build {users} for one runtime. With Conan, give all packages the same value of the "
            "option threading.",
        )
    for layer in components(process, "|".join(map(re.escape, SERVES))):
        if not any(each.runtime in SERVES[component(layer)] for each in found):
            flag = "-lgomp" if component(layer) == "gnu_thread" else "-liomp5"
            yield Problem(
                "missing library",
                str(layer.path),
                f"{layer.path.name} needs its OpenMP runtime, which nothing loads.",
                f"Link {process.loader_of(layer).path.name} with -Wl,--no-as-needed {flag}.",
            )
