"""Operators that the caller writes in Python."""

import json
import os
from collections.abc import Callable, Mapping
from typing import Any

from numpy.typing import NDArray

from mxnet_core import _binding as binding

Operators = Mapping[str, Callable[..., Any]]


def callback_for(operators: Operators) -> Any:
    """The Callback of binding.cc. It must outlive every model that has it."""
    functions = dict(operators)
    for name, function in functions.items():
        if not callable(function):
            raise TypeError(f"the operator {name} is not a function")

    def call(encoded: bytes, attributes: bytes, handle: int) -> bool:
        try:
            name = os.fsdecode(encoded)
            inputs: list[NDArray[Any]] = []
            binding.take_inputs(handle, inputs)
            [pairs] = json.loads(attributes.decode(errors="replace"))
            result = functions[name](*inputs, **dict(pairs))
            if result is None:
                raise ValueError(f"the operator {name} returned None, expected an array")
            for output in result if isinstance(result, list | tuple) else [result]:
                array = binding.as_input(f"the result of the operator {name}", output)
                binding.add_output(handle, (b"",), (array,))
        except BaseException as error:
            binding.pending.error = error
            return False
        return True

    return binding.Callback(call)
