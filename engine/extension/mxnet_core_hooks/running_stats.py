"""Brackets each backward pass with the two calls that statistics.h describes."""

from __future__ import annotations

import contextlib
import functools
import sys
import threading
from typing import Any, Iterable, Iterator, NamedTuple

import mxnet as mx
from mxnet.base import _LIB

from mxnet_core_hooks.history import Call, calls_before, name_in_history
from mxnet_core_hooks.norms import Norm, Norms

UNEQUAL = (
    "This autograd.grad goes back through two calls of one block, and further in one than in the "
    "other. mxnet-core cannot then update each BatchNorm's statistics as often as MXNet does. Give "
    "it the block's first parameters too, or use autograd.backward."
)


class RecordedBlock(NamedTuple):
    """A recorded call of a block whose BatchNorms update running statistics."""

    norms: Norms
    statistics: dict[str, int]  # Keys of ARRAYS, by name.
    inputs: list[str]


RECORDED: dict[tuple[int, ...], RecordedBlock] = {}
ARRAYS: dict[int, Any] = {}
LOCK = threading.Lock()


def expect_backward(norms: Norms, inputs: list[str], arrays: dict[str, Any]) -> None:
    statistics = {name: id(arrays[name]) for norm in norms.all for name in norm.statistics}
    with LOCK:
        ARRAYS.update({key: arrays[name] for name, key in statistics.items()})
        RECORDED[tuple(statistics.values())] = RecordedBlock(norms, statistics, inputs)


def drop_unreferenced() -> None:
    """Drop blocks whose statistics only we reference. NDArray supports no weak references."""
    with LOCK:
        seen = {key for key in ARRAYS if sys.getrefcount(ARRAYS[key]) > 2}
        for keys in [keys for keys in RECORDED if seen.isdisjoint(keys)]:
            del RECORDED[keys]
        for key in set(ARRAYS).difference(*RECORDED):
            del ARRAYS[key]


def set_mode(statistics: Iterable[Any], **mode: bool) -> None:
    arrays = [array.as_nd_ndarray() for array in statistics]
    if arrays:
        with mx.autograd.pause():
            mx.nd._internal._core_statistics(*arrays, count=len(arrays), **mode)


@contextlib.contextmanager
def enclosed(models: list[tuple[list[Any], list[Any]]], trains: bool) -> Iterator[None]:
    """Bracket a backward pass, given each model's statistics to update and to leave unchanged.

    MXNet propagates an array's error to all arrays of a call, so each model gets its own calls.
    """
    for updated, unchanged in models:
        set_mode(unchanged, trains=trains, updates=False)
        set_mode(updated, trains=trains, updates=trains)
    try:
        yield
    finally:
        for updated, unchanged in models:
            set_mode(updated + unchanged)


def norms_reached(block: RecordedBlock, calls: list[Call]) -> list[Norm]:
    """The BatchNorms that autograd.grad reaches: it stops at its variables."""
    statistics = {name_in_history(ARRAYS[key].handle) for key in block.statistics.values()}
    reached = []
    for call in calls:
        if statistics <= set(call.inputs) and len(call.inputs) == len(block.inputs):
            reached.append(block.norms.after({block.inputs[i] for i in call.differentiated}))
    if any(norms != reached[0] for norms in reached):
        raise mx.MXNetError(UNEQUAL)
    return reached[0] if reached else block.norms.all


def split_statistics(block: RecordedBlock, calls: list[Call] | None) -> tuple[list[Any], list[Any]]:
    norms = block.norms.all if calls is None else norms_reached(block, calls)
    updated = {block.statistics[name] for norm in norms for name in norm.statistics}
    unchanged = set(block.statistics.values()) - updated
    return [ARRAYS[key] for key in updated], [ARRAYS[key] for key in unchanged]


def number(argument: Any) -> int:
    return int(getattr(argument, "value", argument))


def point_to_a_copy(pointer: Any, count: int) -> None:
    """MXNet returns a list in memory that its next call overwrites."""
    element = pointer._type_
    pointer.contents = element.from_buffer((element * count)(*pointer[:count]))


def hook_autograd() -> None:
    stock = _LIB.MXAutogradBackwardEx

    def run(*args: Any) -> None:
        heads, variables = args[1][: number(args[0])], (args[4] or [])[: number(args[3])]
        with LOCK:
            calls = calls_before(heads, variables) if variables and RECORDED else None
            models = [split_statistics(block, calls) for block in RECORDED.values()]
        with enclosed(models, bool(number(args[7]))):
            mx.base.check_call(stock(*args))
            for result in args[8:] if variables else ():
                point_to_a_copy(result._obj, len(variables))

    def backward(*args: Any) -> int:
        run(*args)
        drop_unreferenced()
        return 0

    _LIB.MXAutogradBackwardEx = backward


def hook_executor_passes() -> None:
    stock = mx.executor.Executor.backward

    @functools.wraps(stock)
    def backward(self: Any, out_grads: Any = None, is_train: bool = True) -> Any:
        names = self.core_partitioned.statistics
        arrays = {**self.arg_dict, **self.aux_dict} if names else {}
        with enclosed([([arrays[name] for name in names], [])], bool(is_train)):
            return stock(self, out_grads, is_train)

    mx.executor.Executor.backward = backward
