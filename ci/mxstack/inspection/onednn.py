"""The copies of oneDNN in a process, and their known faults."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass

from mxstack.helpers import index
from mxstack.inspection.binary import UNKNOWN, Binary
from mxstack.inspection.mkl_files import callers
from mxstack.inspection.process import Problem, Process

# dnnl_version_t up to cpu_runtime, and the DNNL_RUNTIME_ constants.
VERSION = struct.Struct("<3i4x8xI")
RUNTIMES = {1: "sequential", 2: "openmp", 4: "tbb", 8: "threadpool", 512: "sycl"}
# `lea rax, [rip + offset]`
LOAD_ADDRESS = re.compile(rb"\x48\x8d\x05(.{4})", re.DOTALL)
# From engine/src/vendor/onednn/call.cc, which the linker keeps wherever the core calls oneDNN.
IN_THE_CORE = b"`workload` must be training"


@dataclass(frozen=True)
class OneDnn:
    file: str
    version: str
    linkage: str
    threading: str
    known_faults: list[str]


def version_address(file: Binary) -> int | None:
    """The address of the structure that dnnl_version returns."""
    function = file.symbol("dnnl_version") if file.arch == "x86_64" else None
    if function is not None and (found := LOAD_ADDRESS.search(file.read(function, 64))):
        return function + found.end() + int.from_bytes(found[1], "little", signed=True)
    return file.symbol("_ZZ12dnnl_versionE3ver")


def has_onednn(file: Binary) -> bool:
    # A build without verbose output lacks the string, and a stripped static one the symbol.
    names = (b"onednn_verbose,", b"dnnl_verbose,", b"dnnl_primitive_execute")
    return file.exports("dnnl_version") or (
        any(map(file.contains, names)) and "dnnl_primitive_execute" not in file.imports
    )


def faults(file: Binary, version: str) -> list[index.Fault]:
    """Those of the makers' binaries. Our recipe mends what it compiles."""
    origin = file.path.resolve().parents[:2][-1] / "origin.txt"
    is_ours = origin.is_file() and origin.read_bytes() == b"source"
    return [] if is_ours or file.arch != "x86_64" else index.known_faults("onednn", version)


def copies(process: Process) -> dict[Binary, OneDnn]:
    found = {}
    for file in filter(has_onednn, callers(process)):
        version = threading = UNKNOWN
        address = version_address(file)
        fields = b"" if address is None else file.read(address, VERSION.size)
        if len(fields) == VERSION.size:
            *numbers, runtime = VERSION.unpack(fields)
            version, threading = ".".join(map(str, numbers)), RUNTIMES.get(runtime, UNKNOWN)
        linkage = "shared" if "dnn" in file.soname and not file.is_program else "static"
        known = [fault.text for fault in faults(file, version)]
        found[file] = OneDnn(str(file.path), version, linkage, threading, known)
    return found


def caller_of(process: Process, library: Binary, copy: OneDnn, function: str) -> Binary | None:
    """A file that may reach the function. The core avoids each fault, so it does not count."""
    files = [file for file in callers(process) if not file.contains(IN_THE_CORE)]
    for file in files:
        if file.imports & {function, "dnnl_graph_partition_compile"}:
            return file
    is_own_caller = copy.linkage == "static" or library is process.root
    return library if is_own_caller and library in files else None


def problems(process: Process, found: dict[Binary, OneDnn]) -> Iterator[Problem]:
    cure = f"Use onednn/{index.source_onednn()}, which our recipe compiles with the cure."
    for library, copy in found.items():
        for fault in faults(library, copy.version):
            message = f"{library.path} is oneDNN {copy.version}. {fault.text}"
            if fault.function is None:
                yield Problem("known fault", copy.file, message, cure)
            elif caller := caller_of(process, library, copy, fault.function):
                message += f" {caller.path.name} can reach that code."
                yield Problem("known fault", copy.file, message, cure)
