"""One step of training in Gluon: forward, backward and the update."""

from functools import partial
from typing import Any

import mxnet as mx

from mxstack.bench.in_mxnet import models
from mxstack.bench.in_mxnet.cases import Call, Case, Peer

LARGE_BATCHES = {"resnet18_v1": 16, "resnet34_v2": 8, "mobilenet1.0": 16, "LSTM": 16, "MiniLM": 8}


def block_and_inputs(name: str, batch: int) -> tuple[Any, list[Any]]:
    mx.random.seed(0)
    if name == "LSTM":
        block = mx.gluon.nn.HybridSequential()
        block.add(mx.gluon.rnn.LSTM(512, 2, input_size=512), mx.gluon.nn.Dense(512, flatten=False))
        block.initialize()
        return block, [mx.nd.random.normal(shape=(35, batch, 512))]
    if name == "MiniLM":
        symbol, tokens = models.minilm_symbol(), models.tokens(batch, 128)
        block = mx.gluon.SymbolBlock(symbol, list(map(mx.sym.var, tokens)))
        block.collect_params().load_dict(models.weights(models.MINILM, symbol))
        return block, list(map(mx.nd.array, tokens.values()))
    block, images = models.zoo(name, batch, None)
    return block, [images]


def step(name: str, batch: int, backend: str | None) -> Call:
    block, inputs = block_and_inputs(name, batch)
    block.hybridize(backend=backend, static_alloc=True)
    trainer = mx.gluon.Trainer(block.collect_params(), "sgd", {"learning_rate": 1e-6})

    def call() -> None:
        with mx.autograd.record():
            loss = block(*inputs).square().mean()
        loss.backward()
        trainer.step(batch)
        mx.nd.waitall()

    return call


def cases() -> list[Case]:
    return [
        Case(
            f"{name}, batch {batch}, training",
            partial(step, name, batch, "core"),
            [Peer("stock", 1, [partial(step, name, batch, None)], 1.3)],
        )
        for name, large in LARGE_BATCHES.items()
        for batch in (1, large)
    ]
