"""Which arrays are known to have grad_req="write", and so need no guard that lets "add" add.

MXNet has no call that tells. Gluon gives each parameter its gradient through mark_variables, so
that is noted, until anything marks the array again.
"""

from __future__ import annotations

import functools
import weakref
from typing import Any

import mxnet as mx
from mxnet.base import _LIB

# The handle objects by their addresses. One lives as long as its array.
WRITTEN: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


def is_written(array: Any) -> bool:
    return WRITTEN.get(array.handle.value) is array.handle


def hook_marks() -> None:
    stock_call, stock = _LIB.MXAutogradMarkVariables, mx.autograd.mark_variables

    def call(count: int, handles: Any, *rest: Any) -> Any:
        for i in range(count):
            WRITTEN.pop(handles[i], None)
        return stock_call(count, handles, *rest)

    @functools.wraps(stock)
    def mark_variables(variables: Any, gradients: Any, grad_reqs: Any = "write") -> None:
        stock(variables, gradients, grad_reqs)
        if grad_reqs == "write" and isinstance(variables, list):
            for array, gradient in zip(variables, gradients):
                if gradient.stype == "default":
                    WRITTEN[array.handle.value] = array.handle

    _LIB.MXAutogradMarkVariables, mx.autograd.mark_variables = call, mark_variables
