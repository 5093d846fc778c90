"""Real models on the core. Each prints its largest error."""

import os

import numpy as np
import pytest
from harness import mx, normal

from mxstack.bench.in_mxnet import cases, models

# One of each kind of block; the rest are deeper or wider.
ZOO = cases.ZOO if "MXNET_CORE_SEEDS" in os.environ else ("mobilenetv2_0.75", "squeezenet1.1")


def largest_error(name, ours, theirs):
    error = abs(ours - theirs).max()
    print(f"{name}: largest error {error:.1e}, of values up to {abs(theirs).max():.1e}")
    return error / abs(theirs).max()


@pytest.mark.parametrize(("batch", "length"), [(1, 128), (8, 128), (3, 17)])
def test_minilm_agrees_with_onnxruntime(batch, length):
    inputs = models.tokens(batch, length)
    expected = models.minilm_on_onnxruntime(inputs, 1)()
    for backend, interleaved in ("core", False), (None, True):
        (out,) = models.minilm(inputs, backend, interleaved=interleaved).forward()
        assert largest_error(f"MiniLM on {backend or 'stock'}", out.asnumpy(), expected) < 5e-6


def test_resnet18_is_as_close_to_float64_as_stock():
    symbol = models.resnet_symbol(18)

    def logits(backend, dtype="float32"):
        arrays = models.weights(models.RESNET18, symbol)
        arrays["image"] = mx.nd.array(normal((2, 3, 224, 224))[0])
        arrays = {name: array.astype(dtype) for name, array in arrays.items()}
        return models.bind(symbol, arrays, backend).forward()[0].asnumpy()

    ours, stock, exact = logits("core"), logits(None), logits(None, "float64")
    assert largest_error("ResNet-18 against stock", ours, stock) < 5e-6
    errors = [largest_error("ResNet-18 against float64", one, exact) for one in (ours, stock)]
    assert errors[0] < 1.5 * errors[1]


@pytest.mark.parametrize("name", ZOO)
def test_model_zoo(name):
    def scores(backend):
        network, images = models.zoo(name, 2, backend)
        return network(images).asnumpy()

    ours, stock = scores("core"), scores(None)
    assert np.ptp(stock) > 0
    assert largest_error(name, ours, stock) < 2e-5
