"""A hybridized block runs its model through a CachedOp."""

from typing import Any

import mxnet as mx

from mxnet_core_hooks.fitting import TRUE, Input, Model

StockCachedOp = mx.nd.CachedOp


class CachedOp(StockCachedOp):  # type: ignore[misc, valid-type]
    """Keeps a stock CachedOp for each kind of call."""

    def __init__(self, sym: Any, flags: Any = ()) -> None:
        super().__init__(sym, flags)
        self.symbol = sym
        self.model = Model.of(sym)
        # The arrays of the latest kind of call, and whether it was recorded.
        self.latest: tuple[list[Input], bool] | None = None
        self._flags = dict(flags)
        self._hook: tuple[Any, ...] | None = None
        self._fitted: dict[Any, tuple[Any, list[int] | None, list[Input]]] = {}
        # A block makes a new CachedOp when the types of its parameters change.
        self._data = self._places("data_indices")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        model = self.model
        if model is None or len(args) != len(model.inputs):
            self.latest = self.latest or (list(map(Input.of, args)), False)
            return super().__call__(*args, **kwargs)
        data = args if self._data is None else [args[i] for i in self._data]
        recording = mx.autograd.is_recording()
        key = (recording, *map(kind_of, data))
        if key not in self._fitted:
            inputs = list(map(Input.of, args))
            self._fitted[key] = (*self._fit(model, inputs, recording), inputs)
        cached, order, inputs = self._fitted[key]
        self.latest = inputs, recording
        return cached(*(args if order is None else [args[i] for i in order]), **kwargs)

    def _register_op_hook(self, callback: Any, monitor_all: bool = False) -> None:
        super()._register_op_hook(callback, monitor_all)
        self._hook = callback, monitor_all
        for cached, _, _ in self._fitted.values():
            cached._register_op_hook(*self._hook)

    def _places(self, flag: str) -> "list[int] | None":
        given = self._flags.get(flag)
        return given if isinstance(given, (list, tuple)) else None  # type: ignore[return-value]

    def is_inlined_by_stock(self, model: Model) -> bool:
        """Only then does stock give the gradient of a gradient."""
        static = str(self._flags.get("static_alloc")) in TRUE
        return not static and len(model.operators()) <= int(self._flags.get("inline_limit", 2))

    def _fit(
        self, model: Model, inputs: "list[Input]", recording: bool
    ) -> "tuple[Any, list[int] | None]":
        flags = dict(self._flags)
        if recording:
            # With it, MXNet loses gradients in the step after one that called the block twice.
            flags["static_shape"] = False
        if recording and self.is_inlined_by_stock(model):
            symbol = model.on_stock()
        else:
            symbol = model.fitted(inputs, recording)
            # Groups are few, and inlining changes the gradient of an input that is an output.
            flags["inline_limit"] = 0
        order, names = None, symbol.list_inputs()
        # The groups of version 1 of `_core_model` may have put the inputs in another order.
        if names != model.inputs:
            places = {name: i for i, name in enumerate(model.inputs)}
            order = [places[name] for name in names]
            for flag in ("data_indices", "param_indices"):
                listed = set(self._places(flag) or ())
                flags[flag] = [i for i, old in enumerate(order) if old in listed]
        symbol = symbol.as_np_ndarray() if self.is_np_sym else symbol
        cached = StockCachedOp(symbol, list(flags.items()))
        if self._hook:
            cached._register_op_hook(*self._hook)
        return cached, order


def kind_of(array: Any) -> "tuple[Any, ...]":
    shape = array.shape
    return type(array), array.dtype, len(shape), 0 in shape


def hook_blocks() -> None:
    # mx.library.load goes on to copy all of mx.nd.op into mx.nd.
    mx.nd.CachedOp = mx.nd.op.CachedOp = CachedOp
