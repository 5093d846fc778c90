"""Hooks CachedOp, through which a hybridized Gluon block runs its model."""

from __future__ import annotations

from typing import Any, NamedTuple

import mxnet as mx

from mxnet_core_hooks.environment import MIRROR, hidden
from mxnet_core_hooks.fitting import Input, Model, nodes_of
from mxnet_core_hooks.learning import expect_backward
from mxnet_core_hooks.marks import is_written
from mxnet_core_hooks.norms import TRUE

StockCachedOp = mx.nd.CachedOp


class Call(NamedTuple):
    """The signature of a call, and how it was partitioned."""

    inputs: list[Input]
    learnt: frozenset[str] | None = None  # The argument of Model.options.
    why_all_is_left: str | None = None


class CachedOp(StockCachedOp):  # type: ignore[misc, valid-type]
    """Keeps one of MXNet's CachedOps for each call signature."""

    def __init__(self, sym: Any, flags: Any = ()) -> None:
        super().__init__(sym, flags)
        self.symbol = sym
        self.model = Model.of(sym)
        self.latest: Call | None = None
        self._flags = dict(flags)
        self._hook: tuple[Any, ...] | None = None
        self._fitted: dict[Any, tuple[Any, Call]] = {}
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
        learnt = None if arrays is None else learnt_among(model, arrays)
        written = frozenset() if arrays is None else written_among(model, args)
        key = (learnt, written, *map(kind_of, data))
        if key not in self._fitted:
            self._fitted[key] = self._fit(model, list(map(Input.of, args)), learnt, written)
        cached, self.latest = self._fitted[key]
        if arrays and model.norms.all and not self.latest.why_all_is_left:
            expect_backward(model.norms, model.inputs, arrays)
        if not self.latest.why_all_is_left:
            return cached(*args, **kwargs)
        # A CachedOp never mirrors (recomputes nodes), so the remaining core nodes need not refuse.
        with hidden([MIRROR]):
            return cached(*args, **kwargs)

    def _register_op_hook(self, callback: Any, monitor_all: bool = False) -> None:
        super()._register_op_hook(callback, monitor_all)
        self._hook = callback, monitor_all
        for cached, _ in self._fitted.values():
            cached._register_op_hook(*self._hook)

    def _is_inlined_by_stock(self, model: Model) -> bool:
        static = str(self._flags.get("static_alloc")) in TRUE
        return not static and len(nodes_of(model.opened)) <= int(self._flags.get("inline_limit", 2))

    def _fit(
        self,
        model: Model,
        inputs: list[Input],
        learnt: frozenset[str] | None,
        written: frozenset[str],
    ) -> tuple[Any, Call]:
        flags, recording = dict(self._flags), learnt is not None
        if recording:
            # With static_shape, MXNet loses gradients in the step after one with two calls.
            flags["static_shape"] = False
        reason: str | None
        if recording and self._is_inlined_by_stock(model):
            symbol = model.on_stock()
            reason = "stock inlines a block this small, for the gradient of a gradient"
        else:
            symbol, reason = model.fitted(inputs, learnt, written)
            # A grouped graph has few nodes, so MXNet might inline it, which changes the gradient of
            # an input that is also an output.
            flags["inline_limit"] = 0
        symbol = symbol.as_np_ndarray() if self.is_np_sym else symbol
        cached = StockCachedOp(symbol, list(flags.items()))
        if self._hook:
            cached._register_op_hook(*self._hook)
        return cached, Call(inputs, learnt, reason)


def learnt_among(model: Model, arrays: dict[str, Any]) -> frozenset[str]:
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
