"""Hooks the core_ operators of mx.nd."""

from __future__ import annotations

import functools
from typing import Any

import mxnet as mx

from mxnet_core_hooks.norms import updates_statistics
from mxnet_core_hooks.passes import PREFIX


def differentiable(name: str, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    return inputs[: {"core_BatchNorm": 3, "core_softmax": 1}.get(name)]


def hooked(name: str, ours: Any) -> Any:
    @functools.wraps(ours)
    def call(*inputs: Any, **attributes: Any) -> Any:
        recording = mx.autograd.is_recording()
        trains = name == "core_BatchNorm" and (recording or mx.autograd.is_training())
        if trains and updates_statistics(attributes):
            attributes.pop("training", None)
            return mx.nd.BatchNorm(*inputs, **attributes)
        # MXNet may keep an array in a oneDNN layout, which an extension cannot overwrite in place.
        out = attributes.get("out")
        in_place = any(out is one for one in inputs)
        if in_place:
            del attributes["out"]
        if recording:
            # Repeat the inputs as symbol/guards.cc does, so that grad_req="add" accumulates.
            repeated = differentiable(name, inputs)
            inputs += repeated
            attributes["__ext_extra_inputs__"] = len(repeated)
            attributes["__core_imperative__"] = True
        result = ours(*inputs, **attributes)
        return mx.nd.identity(result, out=out) if in_place else result

    return call


def hook_operators() -> None:
    """mx.library.load regenerates the operator functions after loading any library."""
    stock = mx.library._make_ndarray_function

    def make(handle: Any, name: str, function_name: str) -> Any:
        function = stock(handle, name, function_name)
        return hooked(name, function) if name.startswith(PREFIX) else function

    mx.library._make_ndarray_function = make
