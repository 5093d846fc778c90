"""The types that describe a benchmark case, and the cases for whole models in the extension."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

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
VISION = [(name, batch) for name in ZOO for batch in (1, 16)]
# Runs the workload once and waits for it to finish.
Call = Callable[[], Any]
Prepare = Callable[[], Call]


@dataclass
class Peer:
    name: str
    goal: float
    # Alternative ways to run the peer. The fastest one is compared.
    ways: list[Prepare]
    # The target for the geometric mean of the suite's ratios against this peer.
    mean_goal: float | None = None


@dataclass
class Case:
    work: str
    ours: Prepare
    peers: list[Peer]
    # Gives the float32 reference result, if numerical error is to be compared too.
    exact: Prepare | None = None
    # Which geometric mean it counts in.
    group: str = ""
    # How long each side runs in a round.
    seconds: float = 0.25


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
            [Peer("stock MKLDNN", 1.05, [partial(network, name, batch, "MKLDNN")], 1.35)],
        )
        for name, batch in VISION
    ]
    for batch in (1, 8):
        stock: list[Prepare] = [
            partial(minilm, batch, backend, interleaved=interleaved)
            for backend in (None, "MKLDNN")
            for interleaved in (False, True)
        ]
        onnx = partial(models.minilm_on_onnxruntime, models.tokens(batch, 128), THREADS)
        peers = [Peer("stock", 1.5, stock), Peer("onnxruntime", 1.05, [onnx])]
        cases.append(Case(f"MiniLM, batch {batch}", partial(minilm, batch, "core"), peers))
    return cases
