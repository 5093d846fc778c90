"""Runs the extension's graph passes."""

from __future__ import annotations

import ctypes
import itertools
import json
import re
from typing import Any

import mxnet as mx
import numpy as np
from mxnet.base import _LIB, c_array, c_handle_array, c_str, c_str_array, check_call

PREFIX = "core_"
OURS = re.compile(rb'"op": "(?:_core_model"|core_)')


def json_of(handle: Any) -> bytes:
    text = ctypes.c_char_p()
    check_call(_LIB.MXSymbolSaveToJSON(handle, ctypes.byref(text)))
    return text.value or b""


def parse(text: bytes) -> dict[str, Any]:
    return dict(json.loads(text, strict=False))


def graph_of(symbol: Any) -> dict[str, Any]:
    return parse(json_of(symbol.handle))


def graph_if_on_the_core(symbol: Any) -> dict[str, Any] | None:
    text = json_of(symbol.handle)
    return parse(text) if OURS.search(text) else None


def is_on_the_core(handle: Any) -> bool:
    return OURS.search(json_of(handle)) is not None


def type_flag(dtype: Any) -> int:
    """MXNet's flag for a type. Its bfloat16 is a NumPy structured dtype."""
    dtype = np.dtype(dtype)
    return int(mx.nd.ndarray._DTYPE_NP_TO_MX[dtype if dtype.names else dtype.type])


def run_pass(
    symbol: Any,
    name: str,
    shapes: dict[str, tuple[int, ...]] | None = None,
    types: dict[str, Any] | None = None,
    options: dict[str, Any] | None = None,
) -> Any:
    """Like Symbol.optimize_for, but takes shapes and types (of all inputs or none), not arrays.

    That method takes quadratic time in the number of arguments. MXNet also touches a given array
    without waiting for it, which loses the values of one that is still being initialised.
    """
    shapes, types, options = shapes or {}, types or {}, options or {}

    # MXNet infers nothing unless it gets lists of arrays. An argument may be missing from its list.
    arguments = len(symbol.list_arguments()) if shapes else 0
    names = symbol.list_auxiliary_states() if shapes else []
    states = [mx.nd.empty(shapes[name], mx.cpu(), types[name]) for name in names]
    ends = [0, *itertools.accumulate(map(len, shapes.values()))]
    out = ctypes.c_void_p()
    new_arrays = [ctypes.c_void_p() for _ in range(6)]
    check_call(
        _LIB.MXOptimizeForBackend(
            *(symbol.handle, c_str(name), mx.cpu().device_typeid, ctypes.byref(out)),
            *(arguments, (ctypes.c_void_p * arguments)(), len(states), c_handle_array(states)),
            *(len(options), c_str_array(options), c_str_array(list(map(str, options.values())))),
            *(len(shapes), c_str_array(shapes)),
            c_array(ctypes.c_int64, list(itertools.chain(*shapes.values()))),
            c_array(ctypes.c_uint, ends),
            *(len(types), c_str_array(types)),
            c_array(ctypes.c_int, list(map(type_flag, types.values()))),
            *(0, None, None, ctypes.c_bool(False)),  # No storage types, and do infer.
            *map(ctypes.byref, new_arrays),
        )
    )
    return mx.sym.Symbol(out)
