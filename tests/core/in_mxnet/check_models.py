"""Real models on the core. Each prints its largest error."""

import os

import networks
import numpy as np
import pytest
from harness import mx, normal
from matplotlib import cbook, image

from mxstack.bench.in_mxnet import cases, models
from mxstack.bench.in_mxnet.exported import has_bfloat16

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


@pytest.mark.parametrize(("precision", "least"), [("int8", 0.99), ("fastest", 0.9999)])
def test_minilm_keeps_each_sentence(precision, least):
    export, tokens = networks.minilm(), models.tokens(8, 128)
    model = export.model()
    other = model.quantize() if precision == "int8" else export.model(precision=precision)

    def sentences(one):
        pooled = (one.run(**tokens)[0] * tokens["mask"][..., None]).sum(axis=1, dtype="f8")
        return pooled / np.linalg.norm(pooled, axis=1, keepdims=True)

    cosines = (sentences(model) * sentences(other)).sum(axis=1)
    print(f"MiniLM, {precision}: least cosine {cosines.min():.6f}")
    assert least < cosines.min()
    assert (cosines.min() < 1 - 1e-8) == (precision == "int8" or has_bfloat16())


# Stock's int8 has 18% here.
@pytest.mark.parametrize(("precision", "most"), [("int8", 0.11), ("fastest", 0.03)])
def test_resnet18_on_parts_of_a_photograph(precision, most):
    photo = image.imread(cbook.get_sample_data("grace_hopper.jpg"))
    pixels = ((photo / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).transpose(2, 0, 1)
    corners = np.random.default_rng(0).integers(0, 280, (2, 8, 2))
    samples, images = (
        np.float32([pixels[:, y : y + 224, x : x + 224] for y, x in some]) for some in corners
    )
    export = networks.pretrained(models.RESNET18, models.resnet_symbol(18), {})
    model = export.model()
    other = model.quantize([samples]) if precision == "int8" else export.model(precision=precision)
    [exact], [small] = model.run(images), other.run(images)
    noise = np.linalg.norm(small - exact) / np.linalg.norm(exact - exact.mean())
    same = (small.argmax(axis=1) == exact.argmax(axis=1)).sum()
    print(f"ResNet-18, {precision}: error {noise:.1%} of the spread, {same} of 8 classes the same")
    assert noise < most


@pytest.mark.parametrize("name", ZOO)
def test_model_zoo(name):
    def scores(backend):
        network, images = models.zoo(name, 2, backend)
        return network(images).asnumpy()

    ours, stock = scores("core"), scores(None)
    assert np.ptp(stock) > 0
    assert largest_error(name, ours, stock) < 2e-5
