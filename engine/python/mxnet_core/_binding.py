"""The functions of binding.cc. Each call releases the GIL."""

import ctypes
import os
import re
import sys
import threading
from ctypes import POINTER, c_bool, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

SUFFIX = {"win32": ".dll"}.get(sys.platform, ".so")
FILE = Path(__file__).parent / "lib" / f"libmxnet_core_python{SUFFIX}"
REDISTRIBUTABLE = rb"(?:concrt|msvcp|vcomp|vcruntime)140(?:_\w+)?\.dll"

# Indexed by MXNet's type flag.
DTYPES: list[np.dtype[Any]] = [
    np.dtype(code) for code in ("f4", "f8", "f2", "u1", "i4", "i1", "i8", "?")
]
ERRORS = (ValueError, MemoryError, RuntimeError)


class ArrayDescriptor(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("data", c_void_p),
        ("shape", POINTER(c_int64)),
        ("rank", c_int),
        ("type", c_int),
        ("owner", c_void_p),
    )


def loads(name: str) -> bool:
    try:
        ctypes.CDLL(name, winmode=0x1000)  # LOAD_LIBRARY_SEARCH_DEFAULT_DIRS, as for our library.
    except OSError:
        return False
    return True


def load_library() -> ctypes.CDLL:
    """Load the library. On Windows, name the missing runtime DLL, since the system does not."""
    try:
        return ctypes.CDLL(str(FILE))
    except OSError as error:
        code = b"".join(file.read_bytes().lower() for file in FILE.parent.glob("*.dll"))
        needed = sorted({name.decode() for name in re.findall(REDISTRIBUTABLE, code)})
        if "vcruntime140.dll" not in needed:
            raise
        missing = ", ".join(name for name in needed if not loads(name))
        cause = f"this machine lacks {missing}" if missing else f"it may be too old here ({error})"
        raise ImportError(
            f"mxnet_core needs the Microsoft Visual C++ Redistributable for x64, and {cause}. "
            "Install the latest one."
        ) from None


library = load_library()


def declared(name: str, result: Any, *arguments: Any, kind: Any = ctypes.CFUNCTYPE) -> Any:
    return kind(result, *arguments)((f"mxnet_core_{name}", library))


def checked(name: str, *arguments: Any, kind: Any = ctypes.CFUNCTYPE) -> Any:
    def check(status: int, *_: Any) -> None:
        if status > len(ERRORS):
            raise OSError(status - len(ERRORS) - 1, text())
        if status:
            raise ERRORS[status - 1](text())

    function = declared(name, c_int, *arguments, kind=kind)
    function.errcheck = check
    return function


def interruptible(name: str, *arguments: Any) -> Any:
    """On the main thread, the library releases the GIL itself, and takes it to handle signals."""
    names = "PyEval_SaveThread", "PyEval_RestoreThread", "PyErr_CheckSignals"
    addresses = (ctypes.cast(getattr(ctypes.pythonapi, each), c_void_p) for each in names)
    interpreter = (c_void_p * len(names))(*addresses)
    plain = checked(name, c_void_p, *arguments)
    polling = checked(name, c_void_p, *arguments, kind=ctypes.PYFUNCTYPE)

    def call(*given: Any) -> None:
        if threading.get_ident() == threading.main_thread().ident:
            polling(interpreter, *given)
        else:
            plain(None, *given)

    return call


Strings, Handle, Arrays = POINTER(c_char_p), POINTER(c_void_p), POINTER(ArrayDescriptor)
load = checked(
    "load", c_bool, c_char_p, c_size_t, c_char_p, c_size_t, c_int, c_bool, Strings, Strings, Handle
)
with_threads = checked("with_threads", c_void_p, c_int, Handle)
copy = checked("copy", c_void_p, Handle)
quantize = interruptible(
    "quantize", c_void_p, POINTER(Arrays), POINTER(c_size_t), c_size_t, Strings, Handle
)
save = checked("save", c_void_p, c_char_p, c_char_p)
run = interruptible("run", c_void_p, Arrays, c_size_t, Arrays)
explain = checked("explain", c_void_p, Arrays, c_size_t)
describe_runtime = checked("runtime_info")
threads = declared("threads", c_int, c_void_p)
item = declared("item", c_char_p, c_void_p, c_int, c_size_t)
free_model = declared("free_model", None, c_void_p)
free_array = declared("free_array", None, c_void_p)
latest_text = declared("text", c_char_p)


def text() -> str:
    """The error message or text result of this thread's latest call."""
    return str(latest_text().decode(errors="replace"))


def runtime_info() -> dict[str, str]:
    """The versions, instruction sets and threading that the loaded libraries report."""
    describe_runtime()
    return {key: value for key, _, value in (line.partition(": ") for line in text().splitlines())}


def encoded(name: str | os.PathLike[str]) -> bytes:
    result = os.fsencode(name)
    if b"\0" in result:
        raise ValueError(f"{name!r} has a null character")
    return result


def strings(names: list[str]) -> Any:
    return (c_char_p * (len(names) + 1))(*map(encoded, names))


def as_input(name: str, given: ArrayLike) -> NDArray[Any]:
    """A contiguous, aligned array of one of MXNet's types. It is copied only if necessary."""
    array = np.asarray(given)
    dtype = array.dtype.newbyteorder("=")
    if dtype not in DTYPES:
        if not np.can_cast(dtype, np.int64):
            raise ValueError(f"{name} is {dtype}, expected one of {', '.join(map(str, DTYPES))}")
        dtype = np.dtype(np.int64)
    return np.require(array, dtype, ["C", "A"])


def described(arrays: dict[str, NDArray[Any]]) -> Any:
    """The caller keeps the arrays alive."""
    result = (ArrayDescriptor * len(arrays))()
    for one, (name, array) in zip(result, arrays.items(), strict=True):
        one.name, one.data = encoded(name), array.ctypes.data
        one.shape, one.rank = (c_int64 * array.ndim)(*array.shape), array.ndim
        one.type = DTYPES.index(array.dtype)
    return result


class Output:
    """Owns an output's memory, and exposes it to NumPy without a copy."""

    def __init__(self, output: ArrayDescriptor) -> None:
        self.owner, self.free = output.owner, free_array
        self.__array_interface__ = {
            "version": 3,
            "data": (output.data, False),
            "shape": tuple(output.shape[: output.rank]),
            "typestr": DTYPES[output.type].str,
        }

    def __del__(self) -> None:
        self.free(self.owner)
