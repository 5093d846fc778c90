"""The functions of binding.cc. Each call releases the GIL."""

import ctypes
import os
import re
import sys
import threading
from ctypes import POINTER, c_bool, c_char_p, c_int, c_size_t, c_uint64, c_void_p, py_object
from functools import lru_cache
from importlib import import_module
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
NEEDS_CONVERSION = -1
# Its `error` is what an operator of the caller's has raised, on the way up through the library.
pending = threading.local()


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


def check(status: int, *_: Any) -> None:
    if status and "error" in vars(pending):
        raise vars(pending).pop("error")
    if status > len(ERRORS):
        raise OSError(status - len(ERRORS) - 1, text())
    if status:
        raise ERRORS[status - 1](text())


def checked(name: str, *arguments: Any, kind: Any = ctypes.CFUNCTYPE) -> Any:
    function = declared(name, c_int, *arguments, kind=kind)
    function.errcheck = check
    return function


def api_table() -> Any:
    """The struct Api of interpreter.h."""
    names = (
        "PyEval_SaveThread PyEval_RestoreThread PyErr_CheckSignals PyErr_Clear PyObject_IsInstance "
        "PyObject_GetBuffer PyBuffer_Release PyTuple_Size PyTuple_GetItem PyBytes_AsString "
        "PyList_Append Py_DecRef PyCapsule_New PyCapsule_GetPointer"
    )
    pythons = [ctypes.cast(ctypes.pythonapi[name], c_void_p) for name in names.split()]
    core = "core" if np.__version__.startswith("1.") else "_core"
    capsule = import_module(f"numpy.{core}.multiarray")._ARRAY_API
    pointer_of = ctypes.PYFUNCTYPE(POINTER(c_void_p), py_object, c_char_p)
    table = pointer_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, None)
    # PyArray_Type, PyArray_New and PyArray_SetBaseObject keep these places in every NumPy.
    entries = [*pythons, table[2], table[93], table[282], *(dtype.num for dtype in DTYPES)]
    return (c_void_p * len(entries))(*entries)


def on_main_thread() -> bool:
    return threading.get_ident() == threading.main_thread().ident


declared("set_api", None, c_void_p)(api_table())
Strings, Handle = POINTER(c_char_p), POINTER(c_void_p)
Callback = ctypes.CFUNCTYPE(c_bool, c_char_p, c_char_p, c_void_p)


class LoadOptions(ctypes.Structure):
    _fields_ = (
        *(("threads", c_int), ("precision", c_int), ("inputs", Strings), ("outputs", Strings)),
        *(("seed", POINTER(c_uint64)), ("operators", Strings), ("callback", Callback)),
        ("allow_missing_operators", c_bool),
    )


describe = checked("describe", c_void_p)
with_threads = checked("with_threads", c_void_p, c_int, Handle)
copy = checked("copy", c_void_p, Handle)
save = checked("save", c_void_p, c_char_p, c_char_p)
# These take Python's objects, and so release the GIL themselves.
Sources = c_bool, c_char_p, c_size_t, c_char_p, c_size_t
Named = py_object, py_object
load = checked("load", *Sources, POINTER(LoadOptions), *Named, Handle, kind=ctypes.PYFUNCTYPE)
to_memory = checked("to_memory", c_void_p, py_object, kind=ctypes.PYFUNCTYPE)
profile = checked("profile", c_void_p, c_bool, *Named, kind=ctypes.PYFUNCTYPE)
take_inputs = checked("take_inputs", c_void_p, py_object, kind=ctypes.PYFUNCTYPE)
add_output = checked("add_output", c_void_p, *Named, kind=ctypes.PYFUNCTYPE)
quantize = checked("quantize", c_void_p, c_bool, py_object, Strings, Handle, kind=ctypes.PYFUNCTYPE)
explain = checked("explain", c_void_p, py_object, py_object, kind=ctypes.PYFUNCTYPE)
run = declared("run", c_int, c_void_p, c_bool, *[py_object] * 3, kind=ctypes.PYFUNCTYPE)
describe_runtime = checked("runtime_info")
threads = declared("threads", c_int, c_void_p)
item = declared("item", c_char_p, c_void_p, c_int, c_size_t)
free_model = declared("free_model", None, c_void_p)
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


@lru_cache
def encoded_names(names: tuple[str, ...]) -> tuple[bytes, ...]:
    return tuple(map(encoded, names))


def strings(names: list[str]) -> Any:
    return (c_char_p * (len(names) + 1))(*map(encoded, names))


def as_input(name: str, given: ArrayLike) -> NDArray[Any]:
    """A contiguous, aligned array of one of MXNet's types. It is copied only if necessary."""
    # NumPy would read it one element at a time, into an array of objects.
    if hasattr(given, "asnumpy") and not hasattr(given, "__array__"):
        raise ValueError(f"{name} is an array of MXNet's. Pass its asnumpy()")
    array = np.asarray(given)
    dtype = array.dtype.newbyteorder("=")
    if dtype not in DTYPES:
        if not np.can_cast(dtype, np.int64):
            raise ValueError(f"{name} is {dtype}, expected one of {', '.join(map(str, DTYPES))}")
        dtype = np.dtype(np.int64)
    return np.require(array, dtype, ["C", "A"]).view(dtype)


def described(arrays: dict[str, NDArray[Any]]) -> tuple[tuple[bytes, ...], tuple[Any, ...]]:
    return encoded_names(tuple(arrays)), tuple(arrays.values())
