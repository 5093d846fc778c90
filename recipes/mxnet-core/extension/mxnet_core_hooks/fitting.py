"""Decides, once the arrays are known, what of a model runs on the core."""

import functools
import json
import os
import warnings
from typing import Any, NamedTuple

import mxnet as mx

from mxnet_core_hooks.passes import is_on_the_core, run_pass

BACKEND = "MXNET_SUBGRAPH_BACKEND"
NO_CAP = "2147483647"  # As bridge.cc sets it.
TRUE = ("True", "true", "1")


class Input(NamedTuple):
    shape: "tuple[int, ...]"
    dtype: Any
    stype: str

    @staticmethod
    def of(array: Any) -> "Input":
        return Input(array.shape, array.dtype, array.stype)


def is_asked_for() -> bool:
    return os.environ.get(BACKEND) == "core"


def learns_statistics(attributes: "dict[str, Any]") -> bool:
    """Of a BatchNorm. Stock's moves them in its backward pass, where ours may not write."""
    fixed = any(str(attributes.get(key)) != "None" for key in ("training", "__core_training__"))
    return not fixed and str(attributes.get("use_global_stats")) not in TRUE


@functools.cache
def sums_gradients_in_place() -> bool:
    """MXNet reads its limit once, perhaps before the extension could raise it."""
    terms, x, grad = 16, mx.sym.var("x", shape=(1,)), mx.nd.zeros(1)
    # os.environ has only what the user set.
    if os.environ.get("MXNET_EXEC_INPLACE_GRAD_SUM_CAP", NO_CAP) != NO_CAP:
        return True
    total = mx.sym.core_add_n(*[x] * terms, num_args=terms)
    with mx.autograd.pause():
        one = mx.nd.ones(1)
        executor = STOCK_BIND(total, mx.cpu(), [one], [grad])
        executor.forward(is_train=True)
        executor.backward(one)
    return bool(grad.asscalar() != terms)


STOCK_BIND = mx.sym.Symbol.bind


class Model:
    """A symbol that has nodes of ours."""

    def __init__(self, symbol: Any) -> None:
        self.symbol = symbol
        self.inputs: list[str] = symbol.list_inputs()
        self.opened = run_pass(symbol, "_core_open")

    @staticmethod
    def of(symbol: Any) -> "Model | None":
        if is_asked_for():
            symbol = run_pass(symbol, "core")
        return Model(symbol) if is_on_the_core(symbol.handle) else None

    def on_stock(self) -> Any:
        return run_pass(self.symbol, "stock")

    def guarded(self) -> Any:
        """With the groups as they are."""
        return run_pass(self.symbol, "_core_refit")

    def operators(self) -> "list[dict[str, Any]]":
        nodes = json.loads(self.opened.tojson(remove_amp_cast=False), strict=False)["nodes"]
        return [node for node in nodes if node["op"] != "null"]

    def fitted(self, inputs: "list[Input]", gradients: bool) -> Any:
        """For arrays like these, given in the order of `self.inputs`."""
        reason = self.why_stock_trains() if gradients else None
        if reason:
            warnings.warn("mxnet-core leaves this model to stock MXNet: " + reason, stacklevel=4)
        named = dict(zip(self.inputs, inputs))
        ambiguous = any(named[name] != one for name, one in zip(self.inputs, inputs))
        if reason or ambiguous:
            return self.on_stock()
        shapes = {name: one.shape for name, one in named.items()}
        types = {name: one.dtype for name, one in named.items()}
        names = self.opened.list_inputs()
        sparse = [i for i, name in enumerate(names) if named[name].stype != "default"]
        options = {"sparse": sparse, "gradients": gradients}
        return run_pass(self.opened, "_core_refit", shapes, types, options)

    def why_stock_trains(self) -> "str | None":
        for node in self.operators():
            attributes = node.get("attrs", {})
            ours = "__core_opened__" in attributes
            is_norm = node["op"] == ("BatchNorm" if ours else "core_BatchNorm")
            if is_norm and learns_statistics(attributes):
                return (
                    "it has gradients and a BatchNorm that learns. It predicts on the core "
                    "outside autograd.record(), or when it is bound with grad_req='null'."
                )
        for variable in ("MXNET_BACKWARD_DO_MIRROR", "MXNET_MEMORY_OPT"):
            if os.environ.get(variable, "0") != "0":
                return variable + " runs nodes twice, and ours would drop other units each time."
        if sums_gradients_in_place():
            return (
                "MXNet sums gradients in place. Load the extension before the first backward "
                "pass, and leave MXNET_EXEC_INPLACE_GRAD_SUM_CAP unset."
            )
        return None
