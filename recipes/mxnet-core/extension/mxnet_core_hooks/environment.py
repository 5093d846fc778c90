"""The variables of MXNet that bear on the core."""

import contextlib
import os
import threading
from typing import Iterator

import mxnet as mx

from mxnet_core_hooks.passes import run_pass

BACKEND = "MXNET_SUBGRAPH_BACKEND"
LOCK = threading.RLock()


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


def why_stock_must_train() -> "str | None":
    with backend_hidden():
        answer = run_pass(mx.sym.var("x"), "_core_why_stock_must_train")
    reason: str | None = answer.attr("__core_reason__")
    return reason
