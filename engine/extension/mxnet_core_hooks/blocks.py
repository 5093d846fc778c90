"""Hooks CachedOp, through which a hybridized Gluon block runs its model."""

from __future__ import annotations

from typing import Any, NamedTuple

import mxnet as mx

from mxnet_core_hooks.environment import MIRROR, hidden
from mxnet_core_hooks.grad_req import is_written
from mxnet_core_hooks.layouts import make_row_major
from mxnet_core_hooks.norms import TRUE
from mxnet_core_hooks.partitioning import Input, Model, nodes_of
from mxnet_core_hooks.running_stats import expect_backward

StockCachedOp = mx.nd.CachedOp


class Call(NamedTuple):
    """The signature of a call, and how it was partitioned."""

    inputs: list[Input]
    trainable: frozenset[str] | None = None  # The argument of Model.options.
    fallback_reason: str | None = None


class CachedOp(StockCachedOp):  # type: ignore[misc, valid-type]
    """Keeps one of MXNet's CachedOps for each call signature."""

    def __init__(self, sym: Any, flags: Any = ()) -> None:
        super().__init__(sym, flags)
        self.symbol = sym
        self.model = Model.of(sym)
        self.latest: Call | None = None
        self._flags = dict(flags)
        self._hook: tuple[Any, ...] | None = None
        self._partitioned: dict[Any, tuple[Any, Call]] = {}
        # A block makes a new CachedOp when the types of its parameters change.
        data = self._flags.get("data_indices")
        self._data = data if isinstance(data, (list, tuple)) else None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        model = self.model
        if model is None or len(args) != len(model.inputs):
            self.latest = self.latest or Call(list(map(Input.of, args)))
            return super().__call__(*args, **kwargs)
        data = args if self._data is None else [args[i] for i in self._data]
        arrays = dict(zip(model.inputs, args)) if mx.autograd.is_recording() else None
        trainable = None if arrays is None else trainable_among(model, arrays)
        written = frozenset() if arrays is None else written_among(model, args)
        key = (trainable, written, *map(kind_of, data))
        if key not in self._partitioned:
            self._partitioned[key] = self._partition(
                model, list(map(Input.of, args)), trainable, written
            )
            make_row_major(one for i, one in enumerate(args) if i not in (self._data or ()))
        cached, self.latest = self._partitioned[key]
        if arrays and model.norms.all and not self.latest.fallback_reason:
            expect_backward(model.norms, model.inputs, arrays)
        if not self.latest.fallback_reason:
            return cached(*args, **kwargs)
        # A CachedOp never mirrors (recomputes nodes), so the remaining core nodes need not refuse.
        with hidden([MIRROR]):
            return cached(*args, **kwargs)

    def _register_op_hook(self, callback: Any, monitor_all: bool = False) -> None:
        super()._register_op_hook(callback, monitor_all)
        self._hook = callback, monitor_all
        for cached, _ in self._partitioned.values():
            cached._register_op_hook(*self._hook)

    def _is_inlined_by_stock(self, model: Model) -> bool:
        static = str(self._flags.get("static_alloc")) in TRUE
        return not static and len(nodes_of(model.opened)) <= int(self._flags.get("inline_limit", 2))

    def _partition(
        self,
        model: Model,
        inputs: list[Input],
        trainable: frozenset[str] | None,
        written: frozenset[str],
    ) -> tuple[Any, Call]:
        flags, recording = dict(self._flags), trainable is not None
        if recording:
            # With static_shape, MXNet loses gradients in the step after one with two calls.
            flags["static_shape"] = False
        reason: str | None
        if recording and self._is_inlined_by_stock(model):
            symbol = model.on_stock()
            reason = "stock inlines a block this small, for the gradient of a gradient"
        else:
            symbol, reason = model.partitioned(inputs, trainable, written)
            # A grouped graph has few nodes, so MXNet might inline it, which changes the gradient of
            # an input that is also an output.
            flags["inline_limit"] = 0
        symbol = symbol.as_np_ndarray() if self.is_np_sym else symbol
        cached = StockCachedOp(symbol, list(flags.items()))
        if self._hook:
            cached._register_op_hook(*self._hook)
        return cached, Call(inputs, trainable, reason)


def trainable_among(model: Model, arrays: dict[str, Any]) -> frozenset[str]:
    names = (name for norm in model.norms.all for name in norm.parameters)
    return frozenset(name for name in names if arrays[name].grad is not None)


def written_among(model: Model, args: tuple[Any, ...]) -> frozenset[str]:
    """The names whose arrays all have grad_req="write". Several inputs may share a name."""
    others = (name for name, array in zip(model.inputs, args) if not is_written(array))
    return frozenset(model.inputs).difference(others)


def kind_of(array: Any) -> tuple[Any, ...]:
    shape = array.shape
    return type(array), array.dtype, len(shape), 0 in shape


def hook_blocks() -> None:
    # mx.library.load goes on to copy all of mx.nd.op into mx.nd.
    mx.nd.CachedOp = mx.nd.op.CachedOp = CachedOp
