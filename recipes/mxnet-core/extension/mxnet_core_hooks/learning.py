"""Encloses each backward pass in the two calls that statistics.h describes."""

import contextlib
import functools
import sys
import threading
import warnings
from typing import Any, Iterable, Iterator, NamedTuple

import mxnet as mx
from mxnet.base import _LIB

from mxnet_core_hooks.norms import Norms

AMBIGUOUS = (
    "mxnet-core moves the statistics of all of a block's BatchNorms in this autograd.grad. Stock "
    "moves those before the block's given parameters only if the other variables come before them."
)


class Learner(NamedTuple):
    """A call of a block that was recorded."""

    norms: Norms
    statistics: "dict[str, int]"  # Keys of ARRAYS, by name.
    inputs: "dict[int, str]"  # The names, by the arrays' handles.


LEARNERS: "dict[tuple[int, ...], Learner]" = {}
ARRAYS: "dict[int, Any]" = {}
LOCK = threading.Lock()


def expect_backward(norms: Norms, arrays: "dict[str, Any]") -> None:
    statistics = {name: id(arrays[name]) for norm in norms.all for name in norm.statistics}
    inputs = {array.handle.value: name for name, array in arrays.items()}
    with LOCK:
        ARRAYS.update({key: arrays[name] for name, key in statistics.items()})
        LEARNERS[tuple(statistics.values())] = Learner(norms, statistics, inputs)


def forget_unseen() -> None:
    """The learners whose statistics nobody else has. An NDArray takes no weak reference."""
    with LOCK:
        seen = {key for key in ARRAYS if sys.getrefcount(ARRAYS[key]) > 2}
        for keys in [keys for keys in LEARNERS if seen.isdisjoint(keys)]:
            del LEARNERS[keys]
        for key in set(ARRAYS).difference(*LEARNERS):
            del ARRAYS[key]


def tell(statistics: "Iterable[Any]", **order: bool) -> None:
    arrays = [array.as_nd_ndarray() for array in statistics]
    if arrays:
        with mx.autograd.pause():
            mx.nd._internal._core_statistics(*arrays, count=len(arrays), **order)


@contextlib.contextmanager
def enclosed(models: "list[tuple[list[Any], list[Any]]]", trains: bool) -> Iterator[None]:
    """Takes each model's statistics that move, and those that stay.

    An array that holds an error hands it to all of one call, so each model has its own.
    """
    for moving, staying in models:
        tell(staying, trains=trains, moves=False)
        tell(moving, trains=trains, moves=trains)
    try:
        yield
    finally:
        for moving, staying in models:
            tell(moving + staying)


def divided(learner: Learner, variables: "list[int]") -> "tuple[list[Any], list[Any]]":
    """autograd.grad runs no further back than its variables lie."""
    own = {learner.inputs[handle] for handle in variables if handle in learner.inputs}
    norms = learner.norms.after(own) if own else learner.norms.all
    if len(own) < len(set(variables)) and len(norms) < len(learner.norms.all):
        warnings.warn(AMBIGUOUS, stacklevel=6)
        norms = learner.norms.all
    moving = {learner.statistics[name] for norm in norms for name in norm.statistics}
    staying = set(learner.statistics.values()) - moving
    return [ARRAYS[key] for key in moving], [ARRAYS[key] for key in staying]


def number(argument: Any) -> int:
    return int(getattr(argument, "value", argument))


def point_to_a_copy(pointer: Any, count: int) -> None:
    """MXNet returns a list in memory that its next call writes over."""
    element = pointer._type_
    pointer.contents = element.from_buffer((element * count)(*pointer[:count]))


def hook_autograd() -> None:
    stock = _LIB.MXAutogradBackwardEx

    def run(*args: Any) -> None:
        variables = [args[4][i] for i in range(number(args[3]))]
        with LOCK:
            models = [divided(learner, variables) for learner in LEARNERS.values()]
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
