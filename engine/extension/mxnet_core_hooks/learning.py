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


class Learner(NamedTuple):
    """A recorded call of a block whose BatchNorms update running statistics."""

    norms: Norms
    statistics: dict[str, int]  # Keys of ARRAYS, by name.
    inputs: list[str]


LEARNERS: dict[tuple[int, ...], Learner] = {}
ARRAYS: dict[int, Any] = {}
LOCK = threading.Lock()


def expect_backward(norms: Norms, inputs: list[str], arrays: dict[str, Any]) -> None:
    statistics = {name: id(arrays[name]) for norm in norms.all for name in norm.statistics}
    with LOCK:
        ARRAYS.update({key: arrays[name] for name, key in statistics.items()})
        LEARNERS[tuple(statistics.values())] = Learner(norms, statistics, inputs)


def forget_unseen() -> None:
    """Drop learners whose statistics only we reference. NDArray supports no weak references."""
    with LOCK:
        seen = {key for key in ARRAYS if sys.getrefcount(ARRAYS[key]) > 2}
        for keys in [keys for keys in LEARNERS if seen.isdisjoint(keys)]:
            del LEARNERS[keys]
        for key in set(ARRAYS).difference(*LEARNERS):
            del ARRAYS[key]


def tell(statistics: Iterable[Any], **order: bool) -> None:
    arrays = [array.as_nd_ndarray() for array in statistics]
    if arrays:
        with mx.autograd.pause():
            mx.nd._internal._core_statistics(*arrays, count=len(arrays), **order)


@contextlib.contextmanager
def enclosed(models: list[tuple[list[Any], list[Any]]], trains: bool) -> Iterator[None]:
    """Bracket a backward pass, given each model's statistics to update and to leave unchanged.

    MXNet propagates an array's error to all arrays of a call, so each model gets its own calls.
    """
    for moving, staying in models:
        tell(staying, trains=trains, moves=False)
        tell(moving, trains=trains, moves=trains)
    try:
        yield
    finally:
        for moving, staying in models:
            tell(moving + staying)


def norms_reached(learner: Learner, calls: list[Call]) -> list[Norm]:
    """The BatchNorms that autograd.grad reaches: it stops at its variables."""
    statistics = {name_in_history(ARRAYS[key].handle) for key in learner.statistics.values()}
    reached = []
    for call in calls:
        if statistics <= set(call.inputs) and len(call.inputs) == len(learner.inputs):
            reached.append(learner.norms.after({learner.inputs[i] for i in call.differentiated}))
    if any(norms != reached[0] for norms in reached):
        raise mx.MXNetError(UNEQUAL)
    return reached[0] if reached else learner.norms.all


def divided(learner: Learner, calls: list[Call] | None) -> tuple[list[Any], list[Any]]:
    norms = learner.norms.all if calls is None else norms_reached(learner, calls)
    moving = {learner.statistics[name] for norm in norms for name in norm.statistics}
    staying = set(learner.statistics.values()) - moving
    return [ARRAYS[key] for key in moving], [ARRAYS[key] for key in staying]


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
            calls = calls_before(heads, variables) if variables and LEARNERS else None
            models = [divided(learner, calls) for learner in LEARNERS.values()]
        with enclosed(models, bool(number(args[7]))):
            mx.base.check_call(stock(*args))
            for result in args[8:] if variables else ():
                point_to_a_copy(result._obj, len(variables))

    def backward(*args: Any) -> int:
        run(*args)
        forget_unseen()
        return 0

    _LIB.MXAutogradBackwardEx = backward


def hook_executor_passes() -> None:
    stock = mx.executor.Executor.backward

    @functools.wraps(stock)
    def backward(self: Any, out_grads: Any = None, is_train: bool = True) -> Any:
        names = self.core_fitted.statistics
        arrays = {**self.arg_dict, **self.aux_dict} if names else {}
        with enclosed([([arrays[name] for name in names], [])], bool(is_train)):
            return stock(self, out_grads, is_train)

    mx.executor.Executor.backward = backward
