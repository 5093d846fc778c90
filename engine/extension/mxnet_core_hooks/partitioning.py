"""Decides, once the arrays are known, what of a model runs on the core."""

from __future__ import annotations

import warnings
from typing import Any, Collection, NamedTuple

from mxnet_core_hooks.environment import is_asked_for, why_stock_must_train
from mxnet_core_hooks.norms import Norms
from mxnet_core_hooks.passes import graph_of, is_on_the_core, run_pass
from mxnet_core_hooks.ranks import require_ranks


class Input(NamedTuple):
    shape: tuple[int, ...]
    dtype: Any
    stype: str

    @staticmethod
    def of(array: Any) -> Input:
        return Input(array.shape, array.dtype, array.stype)


def nodes_of(symbol: Any) -> list[dict[str, Any]]:
    return without_variables(graph_of(symbol))


def without_variables(graph: dict[str, Any]) -> list[dict[str, Any]]:
    return [node for node in graph["nodes"] if node["op"] != "null"]


def partition(symbol: Any, name: str, inputs: dict[str, Input], **options: Any) -> Any:
    """Run a graph pass with the shapes, types and storage types of these inputs."""
    shapes = {name: one.shape for name, one in inputs.items()}
    require_ranks(symbol, shapes)
    types = {name: one.dtype for name, one in inputs.items()}
    sparse = [i for i, name in enumerate(symbol.list_inputs()) if inputs[name].stype != "default"]
    return run_pass(symbol, name, shapes, types, {"sparse": sparse, **options})


class Model:
    """A symbol that has groups or core_ operators."""

    def __init__(self, symbol: Any) -> None:
        self.symbol = symbol
        self.inputs: list[str] = symbol.list_inputs()
        self.opened = run_pass(symbol, "_core_open")
        self._norms: Norms | None = None

    @property
    def norms(self) -> Norms:
        self._norms = self._norms or Norms(graph_of(self.opened)["nodes"])
        return self._norms

    @staticmethod
    def of(symbol: Any) -> Model | None:
        if is_asked_for():
            symbol = run_pass(symbol, "core", options={"gradients": False})
        return Model(symbol) if is_on_the_core(symbol.handle) else None

    def on_stock(self) -> Any:
        return run_pass(self.opened, "stock")

    def guarded(self) -> Any:
        """The symbol with guard inputs added and its groups unchanged."""
        return run_pass(self.symbol, "_core_refit")

    def places(self, names: Collection[str]) -> list[int]:
        return [i for i, name in enumerate(self.opened.list_inputs()) if name in names]

    def options(self, trainable: Collection[str] | None) -> dict[str, Any]:
        """For `partition`. `trainable` is None, or the BatchNorm parameters with gradients."""
        if trainable is None:
            return {"gradients": False}
        frozen = [norm.statistics[0] for norm in self.norms.frozen(trainable)]
        return {"gradients": True, "enclosed": bool(self.norms.all), "frozen": self.places(frozen)}

    def partitioned(
        self,
        inputs: list[Input],
        trainable: Collection[str] | None,
        written: Collection[str] = (),
    ) -> tuple[Any, str | None]:
        """Partition for inputs ordered as `self.inputs`. Also return why, if MXNet runs it all."""
        named = dict(zip(self.inputs, inputs))
        reason = None if trainable is None else self.why_stock_trains(trainable)
        if reason:
            warnings.warn("mxnet-core leaves this model to stock MXNet: " + reason, stacklevel=4)
        elif any(named[name] != one for name, one in zip(self.inputs, inputs)):
            reason = "inputs of one name differ in shape or type"
        else:
            options = {"written": self.places(written), **self.options(trainable)}
            return partition(self.opened, "_core_refit", named, **options), None
        return self.on_stock(), reason

    def why_stock_trains(self, trainable: Collection[str]) -> str | None:
        # Always call this here, where its probe can bind with MXNET_SUBGRAPH_BACKEND hidden.
        reason = why_stock_must_train()
        # Only MXNet knows whether a frozen BatchNorm's backward pass runs. Leaving just one to it
        # costs little.
        frozen = self.norms.frozen(trainable)
        if len(frozen) > 1 or not all(norm.is_mxnets and norm.statistics for norm in frozen):
            return (
                "it has gradients, and BatchNorms that learn statistics but neither gamma nor "
                "beta. It predicts on the core outside autograd.record(), or when it is bound "
                "with grad_req='null'."
            )
        return reason
