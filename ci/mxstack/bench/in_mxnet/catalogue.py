"""Each operator as a Model of one node, against stock MXNet's operator with an existing output."""

import ctypes
import json
from collections.abc import Iterator, Sequence
from functools import partial
from tempfile import NamedTemporaryFile
from typing import Any

import mxnet as mx
import numpy as np
from mxnet.ndarray.register import _imperative_invoke

from mxstack.bench.in_mxnet.cases import THREADS, Call, Case, Peer
from mxstack.bench.in_mxnet.operator_table import requests
from mxstack.bench.in_mxnet.operators import GOAL
from mxstack.bench.in_mxnet.requests import Given, Request, Weight

# Stock infers their outputs' shapes only as it runs them, so it makes new outputs too.
DYNAMIC = ("_bincount", "_boolean_mask", "_delete", "_insert_scalar", "_nonzero", "_unique")


def in_np_shape(function: Any) -> Any:
    def call(*arguments: Any) -> Any:
        with mx.np_shape():
            return function(*arguments)

    return call


def arrays_of(given: Sequence[Given]) -> list[Any]:
    random = np.random.default_rng(0)
    return [
        random.uniform(0.1, 0.9, one).astype("f4") if isinstance(one, tuple) else one(random)
        for one in given
    ]


def on_stock(request: Request) -> Call:
    name, given, attributes = request
    handle = ctypes.c_void_p()
    mx.base.check_call(mx.base._LIB.NNGetOpHandle(name.encode(), ctypes.byref(handle)))
    arrays = [mx.nd.array(one, dtype=one.dtype) for one in arrays_of(given)]
    texts = list(attributes), list(map(str, attributes.values()))
    invoke = partial(_imperative_invoke, handle.value, arrays, *texts)
    invoke = in_np_shape(invoke) if name.endswith(DYNAMIC) else invoke
    out = None if name.endswith(DYNAMIC) else invoke(None, False, True)

    def call() -> None:
        results = invoke(out, False, True)
        (out or results)[0].wait_to_read()

    return call


def as_model(request: Request) -> Call:
    import mxnet_core

    name, given, attributes = request
    arrays = {f"data{i}": one for i, one in enumerate(arrays_of(given))}
    nodes: list[Any] = [{"op": "null", "name": each, "inputs": []} for each in arrays]
    texts = {key: str(value) for key, value in attributes.items()}
    inputs = [[i, 0] for i in range(len(arrays))]
    nodes.append({"op": name, "name": "timed", "attrs": texts, "inputs": inputs})
    symbol = json.dumps({"nodes": nodes, "heads": [[len(arrays), 0]]})
    weights = [f"data{i}" for i, one in enumerate(given) if isinstance(one, Weight)]
    with NamedTemporaryFile() as file:
        mx.nd.save(file.name, {each: mx.nd.array(arrays.pop(each)) for each in weights})
        params = file.read() if weights else b""
    model = mxnet_core.Model.from_memory(symbol, params, threads=THREADS, inputs=arrays)
    return partial(model.run, *(arrays[each] for each in model.input_names))


def cases() -> Iterator[Case]:
    for samples in (1, 30):
        for label, request in requests(samples):
            peer = Peer("stock", GOAL, [partial(on_stock, request)])
            work = f"{label}, {samples / 10} M, Model"
            yield Case(work, partial(as_model, request), [peer], seconds=0.02)
