"""Upgrades `_core_model` nodes from format 1 when MXNet loads a symbol."""

import ctypes
from typing import Any

import mxnet as mx
from mxnet.base import _LIB

from mxnet_core_hooks.passes import graph_of, is_on_the_core, run_pass

# Version 2 always has one of these.
LATER = {"__ext_extra_inputs__", "__core_forward_only__"}


def has_version_1(symbol: Any) -> bool:
    groups = (node for node in graph_of(symbol)["nodes"] if node["op"] == "_core_model")
    return any(LATER.isdisjoint(group.get("attrs", {})) for group in groups)


def converting(stock: Any) -> Any:
    def load(source: Any, out: Any) -> Any:
        status, handle = stock(source, out), out._obj
        if status or not is_on_the_core(handle):
            return status
        symbol = mx.sym.Symbol(ctypes.c_void_p(handle.value))  # It takes ownership of the handle.
        if has_version_1(symbol):
            symbol = run_pass(symbol, "core", options={"gradients": False})
        return _LIB.MXSymbolCopy(symbol.handle, out)

    return load


def hook_loading() -> None:
    _LIB.MXSymbolCreateFromFile = converting(_LIB.MXSymbolCreateFromFile)
    _LIB.MXSymbolCreateFromJSON = converting(_LIB.MXSymbolCreateFromJSON)
