"""Decides, once the arrays are known, what of a model runs on the core."""

import json
import warnings
from typing import Any, NamedTuple

from mxnet_core_hooks.environment import is_asked_for, why_stock_must_train
from mxnet_core_hooks.passes import is_on_the_core, run_pass

TRUE = ("True", "true", "1")


class Input(NamedTuple):
    shape: "tuple[int, ...]"
    dtype: Any
    stype: str

    @staticmethod
    def of(array: Any) -> "Input":
        return Input(array.shape, array.dtype, array.stype)


def learns_statistics(attributes: "dict[str, Any]") -> bool:
    """Of a BatchNorm. Stock's moves them in its backward pass, where ours may not write."""
    fixed = any(str(attributes.get(key)) != "None" for key in ("training", "__core_training__"))
    return not fixed and str(attributes.get("use_global_stats")) not in TRUE


def nodes_of(symbol: Any) -> "list[dict[str, Any]]":
    return without_variables(json.loads(symbol.tojson(remove_amp_cast=False), strict=False))


def without_variables(graph: "dict[str, Any]") -> "list[dict[str, Any]]":
    return [node for node in graph["nodes"] if node["op"] != "null"]


def fit(symbol: Any, name: str, inputs: "dict[str, Input]", **options: Any) -> Any:
    """Run a pass for arrays like these."""
    shapes = {name: one.shape for name, one in inputs.items()}
    types = {name: one.dtype for name, one in inputs.items()}
    sparse = [i for i, name in enumerate(symbol.list_inputs()) if inputs[name].stype != "default"]
    return run_pass(symbol, name, shapes, types, {"sparse": sparse, **options})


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

    def fitted(self, inputs: "list[Input]", gradients: bool) -> "tuple[Any, str | None]":
        """For such arrays, in the order of `self.inputs`. With the reason if it is all stock's."""
        named = dict(zip(self.inputs, inputs))
        reason = self.why_stock_trains() if gradients else None
        if reason:
            warnings.warn("mxnet-core leaves this model to stock MXNet: " + reason, stacklevel=4)
        elif any(named[name] != one for name, one in zip(self.inputs, inputs)):
            reason = "inputs of one name differ in shape or type"
        else:
            return fit(self.opened, "_core_refit", named, gradients=gradients), None
        return self.on_stock(), reason

    def why_stock_trains(self) -> "str | None":
        for node in nodes_of(self.opened):
            attributes = node.get("attrs", {})
            ours = "__core_opened__" in attributes
            is_norm = node["op"] == ("BatchNorm" if ours else "core_BatchNorm")
            if is_norm and learns_statistics(attributes):
                return (
                    "it has gradients and a BatchNorm that learns. It predicts on the core "
                    "outside autograd.record(), or when it is bound with grad_req='null'."
                )
        return why_stock_must_train()
