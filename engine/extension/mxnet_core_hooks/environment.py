"""MXNet's environment variables that affect the core."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager

import mxnet as mx

from mxnet_core_hooks.passes import run_pass

BACKEND = "MXNET_SUBGRAPH_BACKEND"
MIRROR = "MXNET_BACKWARD_DO_MIRROR"
LOCK = threading.RLock()


def is_asked_for() -> bool:
    with LOCK:
        return os.environ.get(BACKEND) == "core"


@contextlib.contextmanager
def hidden(names: Sequence[str]) -> Iterator[None]:
    if not names:
        yield
        return
    with LOCK:
        values = {name: os.environ.pop(name) for name in names if name in os.environ}
        try:
            yield
        finally:
            os.environ.update(values)


def backend_hidden() -> AbstractContextManager[None]:
    """Hide MXNET_SUBGRAPH_BACKEND=core, or MXNet's bind would look for such a partitioner."""
    return hidden([BACKEND] if is_asked_for() else [])


def why_stock_must_train() -> str | None:
    with LOCK, backend_hidden():
        answer = run_pass(mx.sym.var("x"), "_core_why_stock_must_train")
    reason: str | None = answer.attr("__core_reason__")
    return reason
