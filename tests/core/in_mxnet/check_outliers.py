"""One input element becomes huge, infinite or NaN. Only what depends on it may change, and that as
the definition has it. Stock's float64 takes plain loops, and NumPy does the activations."""

import os

import numpy as np
import pytest
from draws import Draw
from exports import Export
from harness import mx

SEEDS = range(int(os.environ.get("MXNET_CORE_SEEDS", "12")))
OUTLIERS = (-9999, 1e9, -1e30, np.inf, -np.inf, np.nan)
ACTIVATIONS = {
    "none": (lambda x: x, lambda x: x),
    "relu": (lambda x: x.relu(), lambda x: np.maximum(x, 0)),
    "leaky": (lambda x: mx.sym.LeakyReLU(x, slope=0.25), lambda x: np.where(x > 0, x, x / 4)),
    "clip": (lambda x: x.clip(0, 6), lambda x: x.clip(0, 6)),
}


def convolution(draw, channels, filters, kernel, sides, groups=1, **more):
    window = {"kernel": kernel, "pad": tuple(size // 2 for size in kernel), **more}
    shapes = (draw.pick(1, 2), channels, *sides), (filters, channels // groups, *kernel)
    return "Convolution", shapes, {"num_filter": filters, "num_group": groups, **window}


def dense(rows, size, units):
    return "FullyConnected", ((rows, size), (units, size)), {"num_hidden": units}


# Each is meant for the kernel of its name, wherever the processor has that.
LAYERS = {
    "winograd, deep": lambda d: convolution(d, 256, 256, (3, 3), d.ints(6, 8, 2)),
    "winograd, wide": lambda d: convolution(d, d.pick(8, 35), 32, (3, 3), d.ints(40, 64, 2)),
    "direct": lambda d: convolution(d, d.pick(3, 40), 70, (5, 3), d.ints(9, 20, 2), stride=(2, 1)),
    "pointwise": lambda d: convolution(d, 64, d.pick(24, 72), (1, 1), d.ints(9, 30, 2)),
    "dilated": lambda d: convolution(d, 20, 20, (3,), d.ints(40, 300, 1), dilate=(4,)),
    "depthwise": lambda d: convolution(d, 24, 24, (3, d.pick(3, 5)), d.ints(9, 30, 2), groups=24),
    "groups": lambda d: convolution(d, 12, 18, (3, 3), d.ints(9, 20, 2), groups=3),
    "volume": lambda d: convolution(d, 5, 9, (3, 3, 3), d.ints(5, 9, 3)),
    "sparing": lambda d: dense(1, 900, 700),
    "rows": lambda d: dense(d.pick(2, 7, 70), d.pick(33, 900), d.pick(10, 300)),
}


def on_each_interface(export, activation, single):
    model = export.model(threads=1)
    yield model.run(**export.inputs)[0]
    yield model.with_threads(3).run(**export.inputs)[0]
    yield export.on_stock("core")[0]
    arrays = {"x": mx.nd.array(export.inputs["x"]), **mx.nd.load_frombuffer(export.params)}
    x, weight = arrays["x"], arrays["arg:w"]
    symbol = mx.sym.load_json(export.symbol).optimize_for("core")
    training = symbol.bind(mx.cpu(), [x, weight], [x.copy(), weight.copy()])
    yield training.forward(True)[0].asnumpy()
    yield activation(single(x, weight).asnumpy())


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", LAYERS)
def test_a_layer(kind, seed):
    draw = Draw(seed)
    op, (shape, filters), attributes = LAYERS[kind](draw)
    attributes["no_bias"] = True
    x = draw.pick(draw.normal(shape), draw.normal(shape).clip(0))
    weight = draw.normal(filters, np.prod(filters[1:]) ** -0.5)
    x.flat[draw.random.integers(x.size)] = OUTLIERS[seed % len(OUTLIERS)]
    symbolic, activation = ACTIVATIONS[draw.pick(*ACTIVATIONS)]

    def exactly(*inputs):
        arrays = (mx.nd.array(one, dtype="f8") for one in inputs)
        return getattr(mx.nd, op)(*arrays, **attributes).asnumpy()

    def single(*inputs):
        return getattr(mx.nd, f"core_{op}")(*inputs, **attributes)

    # Of float32's rounding in each output's own window.
    expected, bound = activation(exactly(x, weight)), 1e-5 * exactly(abs(x), abs(weight)) + 2e-5
    finite = np.isfinite(expected) & np.isfinite(bound)
    symbol = symbolic(getattr(mx.sym, op)(mx.sym.var("x"), mx.sym.var("w"), **attributes))
    export = Export.of_symbol(symbol, {"x": x}, {"w": weight})
    for number, ours in enumerate(on_each_interface(export, activation, single)):
        np.testing.assert_array_equal(ours[~finite], expected[~finite], f"interface {number}")
        assert (abs(ours[finite] - expected[finite]) <= bound[finite]).all(), f"interface {number}"


def test_those_layers_meet_each_kernel():
    plans = ""
    for layer in LAYERS.values():
        op, (shape, filters), attributes = layer(Draw(0))
        symbol = getattr(mx.sym, op)(mx.sym.var("x"), mx.sym.var("w"), no_bias=True, **attributes)
        export = Export.of_symbol(
            symbol, {"x": np.ones(shape, "f4")}, {"w": np.ones(filters, "f4")}
        )
        plans += export.model(threads=1).explain(**export.inputs)
    own = ["winograd", "direct", "depthwise", "sparing"]
    assert "oneDNN" in plans or "gemm" in plans
    assert [kernel for kernel in own if kernel in plans] in (own, [])


def attention(x):
    return mx.sym.batch_dot(mx.sym.softmax(mx.sym.batch_dot(x, x, transpose_b=True)), x)


def pooling(kind):
    return lambda x: mx.sym.Pooling(x, kernel=(3,), stride=(2,), pool_type=kind)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "layer",
    [
        *(attention, pooling("max"), pooling("avg"), mx.sym.softmax, mx.sym.tanh),
        lambda x: mx.sym.LayerNorm(x, mx.sym.ones(37), mx.sym.zeros(37)),
        lambda x: mx.sym.Deconvolution(x, mx.sym.ones((19, 4, 3)), kernel=(3,), num_filter=4),
    ],
    ids=["attention", "max", "avg", "softmax", "tanh", "LayerNorm", "Deconvolution"],
)
def test_an_outlier_stays_within_its_window(layer, seed):
    draw = Draw(seed)
    x = draw.normal((3, 19, 37))
    place, symbol = draw.random.integers(x.size), layer(mx.sym.var("x"))

    def run(value, how):
        given = x.copy()
        given.flat[place] = value
        return how(Export.of_symbol(symbol, {"x": given}))[0]

    clean = run(0, Export.on_the_library)
    free = run(0, Export.on_stock) == run(9, Export.on_stock)
    free &= run(0, Export.on_stock) == run(-9, Export.on_stock)
    # One large score hides the others from softmax, so that a step shows no dependence.
    if layer is attention:
        free[np.unravel_index(place, x.shape)[0]] = False
    spoilt = run(OUTLIERS[seed % len(OUTLIERS)], Export.on_the_library)
    np.testing.assert_array_equal(spoilt[free], clean[free])
    # As in stock, the maximum of a window passes over a NaN.
    if np.isnan(OUTLIERS[seed % len(OUTLIERS)]) and symbol.attr("pool_type") != "max":
        assert np.isnan(spoilt[~free]).all()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ["winograd, wide", "direct", "pointwise", "rows"])
def test_in_int8_it_stays_within_its_window_or_its_row(kind, seed):
    draw = Draw(seed)
    op, (shape, filters), attributes = LAYERS[kind](draw)
    attributes["no_bias"] = True
    x, marked = draw.normal(shape), np.zeros(shape, "f4")
    symbol = getattr(mx.sym, op)(mx.sym.var("x"), mx.sym.var("w"), **attributes)
    model = Export.of_symbol(symbol, {}, {"w": draw.normal(filters)}).model().quantize([x])
    [clean], place = model.run(x), draw.random.integers(x.size)
    x.flat[place], marked.flat[place] = OUTLIERS[seed % len(OUTLIERS)], 1
    free = getattr(mx.nd, op)(mx.nd.array(marked), mx.nd.ones(filters), **attributes).asnumpy() == 0
    np.testing.assert_array_equal(model.run(x)[0][free], clean[free])
