"""The variables of MXNet that bear on the core."""

import contextlib
import functools
import os
import threading
from typing import Iterator

import mxnet as mx

BACKEND = "MXNET_SUBGRAPH_BACKEND"
NO_CAP = "2147483647"  # As bridge.cc sets it.
LOCK = threading.RLock()
STOCK_BIND = mx.sym.Symbol.bind


def is_asked_for() -> bool:
    with LOCK:
        return os.environ.get(BACKEND) == "core"


@contextlib.contextmanager
def backend_hidden() -> Iterator[None]:
    """While MXNet binds, as it would look for a partitioner of our name."""
    if not is_asked_for():
        yield
        return
    with LOCK:
        del os.environ[BACKEND]
        try:
            yield
        finally:
            os.environ[BACKEND] = "core"


@functools.lru_cache(maxsize=None)
def sums_gradients_in_place() -> bool:
    """MXNet reads its limit once, perhaps before the extension could raise it."""
    # os.environ has only what the user set.
    if os.environ.get("MXNET_EXEC_INPLACE_GRAD_SUM_CAP", NO_CAP) != NO_CAP:
        return True
    terms, x = 16, mx.sym.var("x", shape=(1,))
    # Only terms that come from different nodes are added in place.
    total = mx.sym.add_n(*(mx.sym.core_identity(x) for _ in range(terms)))
    with mx.autograd.pause(), backend_hidden():
        one, grad = mx.nd.ones(1, mx.cpu()), mx.nd.zeros(1, mx.cpu())
        executor = STOCK_BIND(total, mx.cpu(), [one], [grad])
    executor.forward(is_train=True)
    executor.backward(one)
    return bool(grad.asscalar() != terms)


def why_stock_must_train() -> "str | None":
    for variable in ("MXNET_BACKWARD_DO_MIRROR", "MXNET_MEMORY_OPT"):
        if os.environ.get(variable, "0") != "0":
            return variable + " runs nodes twice, and ours would drop other units each time."
    if sums_gradients_in_place():
        return (
            "MXNet sums gradients in place. Load the extension before the first backward "
            "pass, and leave MXNET_EXEC_INPLACE_GRAD_SUM_CAP unset."
        )
    return None
