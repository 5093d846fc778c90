"""Symbol.bind and Symbol.simple_bind, and so Module."""

import copy
import functools
import inspect
from typing import Any

import mxnet as mx

from mxnet_core_hooks.environment import backend_hidden
from mxnet_core_hooks.fitting import Input, Model


def by_name(given: Any, names: "list[str]") -> "dict[str, Any]":
    """An argument that is a dict, a list in the order of `names`, or one string for all."""
    if isinstance(given, str):
        return dict.fromkeys(names, given)
    return given if isinstance(given, dict) else dict(zip(names, given or ()))


def given_arrays(symbol: Any, call: "dict[str, Any]") -> "tuple[dict[str, Input], set[str]]":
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


def inferred_arrays(symbol: Any, call: "dict[str, Any]") -> "tuple[dict[str, Input], set[str]]":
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


def fit(model: Model, inputs: "dict[str, Input]", learnt: "set[str]") -> "tuple[Any, list[str]]":
    """With the statistics that its backward pass moves on the core."""
    if not all(name in inputs for name in model.inputs):
        return model.guarded(), []  # For MXNet to say what is missing.
    symbol, reason = model.fitted([inputs[name] for name in model.inputs], learnt or None)
    # An executor's arrays go by place. Groups of version 1 of `_core_model` may have another order.
    if symbol.list_inputs() != model.inputs:
        return model.guarded(), []
    norms = model.norms.all if learnt and not reason else []
    return symbol, [name for norm in norms for name in norm.statistics]


def hooked(stock: Any, describe: Any) -> Any:
    signature = inspect.signature(stock)

    @functools.wraps(stock)
    def bind(*args: Any, **kwargs: Any) -> Any:
        call = signature.bind(*args, **kwargs)
        call.apply_defaults()
        symbol = call.arguments["self"]
        model = Model.of(symbol)
        if model is not None:
            call.arguments["self"], statistics = fit(model, *describe(symbol, call.arguments))
        with backend_hidden():
            executor = stock(*call.args, **call.kwargs)
        if model is not None:
            executor._symbol = copy.deepcopy(symbol)
            executor.core_statistics = statistics
        return executor

    return bind


def hook_executors() -> None:
    symbol = mx.sym.Symbol
    symbol.bind = hooked(symbol.bind, given_arrays)
    symbol.simple_bind = hooked(symbol.simple_bind, inferred_arrays)
