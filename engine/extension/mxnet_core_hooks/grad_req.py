"""Tracks the arrays known to have grad_req="write", which need no guard input for "add".

MXNet has no query for grad_req. Gluon attaches each parameter's gradient through mark_variables, so
that call is recorded, until anything marks the array again.
"""

from __future__ import annotations

import functools
import weakref
from typing import Any

import mxnet as mx
from mxnet.base import _LIB

# Handle objects by address. Each lives as long as its array.
WRITTEN: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


def is_written(array: Any) -> bool:
    return WRITTEN.get(array.handle.value) is array.handle


def hook_mark_variables() -> None:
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
