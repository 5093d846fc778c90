"""Reads the graph that mx.autograd has recorded."""

from __future__ import annotations

import ctypes
from typing import Any, NamedTuple

import mxnet as mx
from mxnet.base import _LIB

from mxnet_core_hooks.passes import graph_of


class Call(NamedTuple):
    """A recorded call of a hybridized block."""

    inputs: list[str]  # Their names in the recorded graph.
    differentiated: list[int]  # The indices of the inputs that depend on a variable.


def history_of(array: Any) -> list[dict[str, Any]]:
    """The recorded nodes behind an NDArray handle. Empty if no recorded operator has used it."""
    symbol = ctypes.c_void_p()
    failed = _LIB.MXAutogradGetSymbol(ctypes.cast(array, ctypes.c_void_p), ctypes.byref(symbol))
    return [] if failed else list(graph_of(mx.sym.Symbol(symbol))["nodes"])


def name_in_history(array: Any) -> str | None:
    """MXNet numbers the arrays that it records, so no two have one name."""
    return next((str(node["name"]) for node in history_of(array)[-1:]), None)


def calls_before(heads: list[int], variables: list[int]) -> list[Call]:
    """The calls that a backward pass from the heads to the variables goes through."""
    names, calls = set(map(name_in_history, variables)), []
    for nodes in map(history_of, heads):
        depends: list[bool] = []
        for node in nodes:
            sources = [entry[0] for entry in node["inputs"]]
            places = [place for place, source in enumerate(sources) if depends[source]]
            depends.append(bool(places) or node["name"] in names)
            if places and node["op"] == "_CachedOp":
                calls.append(Call([nodes[source]["name"] for source in sources], places))
    return calls
