"""Hooks Symbol.bind and Symbol.simple_bind, and therefore Module."""

from __future__ import annotations

import copy
import functools
import inspect
from typing import Any, NamedTuple, Sequence

import mxnet as mx

from mxnet_core_hooks.environment import MIRROR, backend_hidden, hidden
from mxnet_core_hooks.layouts import make_row_major
from mxnet_core_hooks.partitioning import Input, Model
from mxnet_core_hooks.passes import is_on_the_core


def by_name(given: Any, names: list[str]) -> dict[str, Any]:
    """An argument that is a dict, a list in the order of `names`, or one string for all."""
    if isinstance(given, str):
        return dict.fromkeys(names, given)
    return given if isinstance(given, dict) else dict(zip(names, given or ()))


def given_arrays(symbol: Any, call: dict[str, Any]) -> tuple[dict[str, Input], set[str]]:
    names = symbol.list_arguments()
    arrays = {
        **by_name(call["args"], names),
        **by_name(call["aux_states"], symbol.list_auxiliary_states()),
    }
    grads, requests = by_name(call["args_grad"], names), by_name(call["grad_req"], names)
    return (
        {name: Input.of(one) for name, one in arrays.items() if isinstance(one, mx.nd.NDArray)},
        {name for name, req in requests.items() if grads.get(name) is not None and req != "null"},
    )


def inferred_arrays(symbol: Any, call: dict[str, Any]) -> tuple[dict[str, Input], set[str]]:
    arguments = symbol.list_arguments()
    names = arguments + symbol.list_auxiliary_states()
    known = set(names)
    shapes = {k: v for k, v in call["kwargs"].items() if k in known and isinstance(v, tuple)}
    arg_shapes, _, aux_shapes = symbol.infer_shape_partial(**shapes)
    types = call["type_dict"]
    if types is None:
        declared = {name for name, own in symbol.attr_dict().items() if "__dtype__" in own}
        types = {name: "float32" for name in arguments if name not in declared}
    arg_types, _, aux_types = symbol.infer_type_partial(**{k: types[k] for k in known & set(types)})
    stypes = call["stype_dict"] or {}
    found = zip(names, arg_shapes + aux_shapes, arg_types + aux_types)
    inputs = {
        name: Input(shape, dtype, stypes.get(name, "default"))
        for name, shape, dtype in found
        if shape is not None and dtype is not None
    }
    requests = by_name(call["grad_req"], arguments)
    return inputs, {name for name, req in requests.items() if req != "null"}


class Partitioned(NamedTuple):
    """What is bound in place of the user's symbol."""

    symbol: Any
    statistics: Sequence[str] = ()  # The running statistics that the core's backward pass updates.
    hidden: Sequence[str] = ()  # Environment variables to hide from MXNet as it binds.


def partition(model: Model, inputs: dict[str, Input], trainable: set[str]) -> Partitioned:
    if not all(name in inputs for name in model.inputs):
        return Partitioned(model.guarded())  # Let MXNet report the missing input.
    symbol, reason = model.partitioned([inputs[name] for name in model.inputs], trainable or None)
    norms = model.norms.all if trainable and not reason else []
    return Partitioned(
        symbol,
        [name for norm in norms for name in norm.statistics],
        # A node with a pinned mode cannot go back to MXNet, and mirroring must not run it twice.
        [MIRROR] if reason and is_on_the_core(symbol.handle) else [],
    )


def hooked(stock: Any, describe: Any) -> Any:
    signature = inspect.signature(stock)

    @functools.wraps(stock)
    def bind(*args: Any, **kwargs: Any) -> Any:
        call = signature.bind(*args, **kwargs)
        call.apply_defaults()
        symbol = call.arguments["self"]
        model = Model.of(symbol)
        if model is None:
            with backend_hidden():
                return stock(*args, **kwargs)
        partitioned = partition(model, *describe(symbol, call.arguments))
        call.arguments["self"] = partitioned.symbol
        with backend_hidden(), hidden(partitioned.hidden):
            executor = stock(*call.args, **call.kwargs)
        make_row_major(executor.arg_arrays)
        executor._symbol = copy.deepcopy(symbol)
        executor.core_partitioned = partitioned
        return executor

    return bind


def hook_executors() -> None:
    symbol, executor = mx.sym.Symbol, mx.executor.Executor
    symbol.bind = hooked(symbol.bind, given_arrays)
    symbol.simple_bind = hooked(symbol.simple_bind, inferred_arrays)
    stock_reshape = executor.reshape

    @functools.wraps(stock_reshape)
    def reshape(self: Any, *args: Any, **kwargs: Any) -> Any:
        with hidden(self.core_partitioned.hidden):
            reshaped = stock_reshape(self, *args, **kwargs)
        reshaped.core_partitioned = self.core_partitioned
        return reshaped

    executor.core_partitioned, executor.reshape = Partitioned(None), reshape
