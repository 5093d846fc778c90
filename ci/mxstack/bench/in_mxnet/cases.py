"""The work that is timed, and the goal for each."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import mxnet as mx

from mxstack.bench.in_mxnet import models

THREADS = int(os.environ.get("OMP_NUM_THREADS", "1"))
ZOO = (
    "alexnet",
    "densenet121",
    "inceptionv3",
    "mobilenet1.0",
    "mobilenetv2_1.0",
    "resnet18_v1",
    "resnet50_v1",
    "resnet50_v2",
    "squeezenet1.1",
    "vgg11",
)
# Does the work once, and waits for it.
Call = Callable[[], object]
Prepare = Callable[[], Call]


@dataclass
class Peer:
    name: str
    goal: float
    # Its fastest counts.
    ways: list[Prepare]


@dataclass
class Case:
    work: str
    ours: Prepare
    peers: list[Peer]


def operator(name: str, inputs: Callable[[], list[Any]], attributes: dict[str, Any]) -> Call:
    function, arrays = getattr(mx.nd, name), inputs()
    out = function(*arrays, **attributes)
    # With `out`, neither side pays for the pages of a new array.
    return lambda: function(*arrays, out=out, **attributes).wait_to_read()


def operators() -> list[Case]:
    def normal(*shapes: Any) -> Callable[[], list[Any]]:
        return lambda: [mx.nd.random.normal(shape=shape) for shape in shapes]

    def with_lengths() -> list[Any]:
        return [*normal((96, 128, 128))(), mx.nd.random.randint(64, 129, (96, 128))]

    many = normal(3_000_000)
    image = normal((8, 64, 56, 56), (64, 64, 3, 3), 64)
    window = {"kernel": (3, 3), "pad": (1, 1), "num_filter": 64}
    table: list[tuple[str, Callable[[], list[Any]], dict[str, Any], float]] = [
        ("erf", many, {}, 6),
        ("tanh", many, {}, 4),
        ("exp", many, {}, 3),
        ("Dropout", many, {"mode": "always"}, 3),
        ("softmax", with_lengths, {"use_length": True}, 5),
        ("Convolution", image, window, 0.9),
        ("FullyConnected", normal((256, 1024), (1024, 1024), 1024), {"num_hidden": 1024}, 0.9),
        ("LayerNorm", normal((4096, 768), 768, 768), {}, 0.9),
    ]
    return [
        Case(
            name + " with use_length" * (name == "softmax"),
            partial(operator, f"core_{name}", inputs, attributes),
            [Peer("stock", goal, [partial(operator, name, inputs, attributes)])],
        )
        for name, inputs, attributes, goal in table
    ]


def network(name: str, batch: int, backend: str) -> Call:
    block, images = models.zoo(name, batch, backend)
    return lambda: block(images).asnumpy()


def minilm(batch: int, backend: str | None, *, interleaved: bool = False) -> Call:
    executor = models.minilm(models.tokens(batch, 128), backend, interleaved=interleaved)
    return lambda: executor.forward()[0].asnumpy()


def whole_models() -> list[Case]:
    cases = [
        Case(
            f"{name}, batch {batch}",
            partial(network, name, batch, "core"),
            [Peer("stock MKLDNN", 1.1, [partial(network, name, batch, "MKLDNN")])],
        )
        for name in ZOO
        for batch in (1, 16)
    ]
    for batch in (1, 8):
        stock: list[Prepare] = [
            partial(minilm, batch, backend, interleaved=interleaved)
            for backend in (None, "MKLDNN")
            for interleaved in (False, True)
        ]
        onnx = partial(models.minilm_on_onnxruntime, models.tokens(batch, 128), THREADS)
        peers = [Peer("stock", 1.5, stock), Peer("onnxruntime", 1, [onnx])]
        cases.append(Case(f"MiniLM, batch {batch}", partial(minilm, batch, "core"), peers))
    return cases
