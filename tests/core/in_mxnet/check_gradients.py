"""Training on our own kernels, with the channels last, against stock in float64."""

import os
import warnings

import numpy as np
import pytest
from draws import Draw
from harness import assert_matches_stock, mx, normal, operators, run_nd
from tangles import array, widened

sym = mx.sym
SEEDS = range(10 * int(os.environ.get("MXNET_CORE_SEEDS", "4")))


def executed(symbol, values, head):
    """The output, each gradient, and the statistics after the step."""
    arrays = {name: array(value) for name, value in values.items()}
    grads = {name: arrays[name] * np.nan for name in symbol.list_arguments()}
    executor = symbol.bind(mx.cpu(), arrays, grads, aux_states=arrays)
    (out,) = executor.forward(is_train=True)
    executor.backward(array(head))
    mx.nd.waitall()  # To read a statistic does not wait for stock's backward pass.
    results = {"out": out, **executor.aux_dict, **{f"d {name}": one for name, one in grads.items()}}
    return {name: one.asnumpy() for name, one in results.items()}, executor


def assert_trains_as_stock(draw, symbol, shape, tolerance):
    arguments, (out,), states = symbol.infer_shape(x=shape)
    shapes = zip(symbol.list_arguments(), arguments, strict=True)
    values = {
        name: draw.normal(one, np.prod(one[1:]) ** -0.5 if name.endswith("weight") else 1)
        for name, one in shapes
    }
    shapes = zip(symbol.list_auxiliary_states(), states, strict=True)
    values |= {name: draw.uniform(one, 0.5, 2) for name, one in shapes}
    head = draw.normal(out)
    wide = {name: value.astype("float64") for name, value in values.items()}
    stock, _ = executed(widened(symbol), wide, head.astype("float64"))
    with warnings.catch_warnings(action="error"):  # That the model was left to stock.
        ours, executor = executed(symbol.optimize_for("core"), values, head)
    assert not {"Convolution", "BatchNorm"} & set(operators(executor.get_optimized_symbol()))
    for name, expected in stock.items():
        bound = tolerance * max(1, abs(expected).max())
        np.testing.assert_allclose(ours[name], expected, rtol=0, atol=bound, err_msg=name)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_convolutions(seed):
    draw = Draw(seed)
    axes, channels = draw.pick(1, 2, 2, 2), draw.pick(1, 3, 8, 20, 70, 300)
    usual = draw.pick(1, 3, 3, 5)
    kernel = draw.pick((usual,) * axes, (usual,) * axes, draw.ints(1, 7, axes))
    stride, dilate = (draw.pick(*[(1,) * axes] * n, draw.ints(1, 3, axes)) for n in (1, 3))
    reach = np.subtract(kernel, 1) * dilate
    pad = draw.pick(tuple(map(int, reach // 2)), draw.ints(0, 3, axes))
    least = np.maximum(1, reach + 1 - np.multiply(pad, 2))
    size = least + draw.ints(0, 9 if channels > 70 else 30, axes)
    depthwise = draw.pick(False, False, True)
    layer = sym.Convolution(
        sym.var("x"),
        **{"kernel": kernel, "stride": stride, "dilate": dilate, "pad": pad},
        num_filter=channels if depthwise else draw.pick(1, 5, 16, 40, 150),
        num_group=channels if depthwise else 1,
        no_bias=draw.flag(),
    )
    assert_trains_as_stock(draw, layer, (draw.pick(1, 2, 5), channels, *map(int, size)), 2e-5)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_random_products(seed):
    draw = Draw(seed)
    rows, features, units = (draw.pick(1, 7, 13, 64, 300, 1100) for _ in range(3))
    layer = sym.FullyConnected(sym.var("x"), num_hidden=units, no_bias=draw.flag())
    assert_trains_as_stock(draw, layer, (rows, features), 2e-5)


def layer_after(draw, x, channels, axes):
    """It keeps the shape. The sizes are small, so that no value lies at a kink by chance."""
    window = {"kernel": (3,) * axes, "pad": (1,) * axes}

    def convolved(y, groups=1, **shape):
        return sym.Convolution(y, num_filter=channels, num_group=groups, **(shape or window))

    def normed(y):
        return sym.BatchNorm(y, eps=0.1, fix_gamma=draw.flag(), use_global_stats=draw.flag())

    def gate():
        mean = sym.Pooling(x, pool_type="avg", global_pool=True, kernel=(1,) * axes)
        return convolved(mean, kernel=(1,) * axes).sigmoid()

    return draw.pick(
        lambda: normed(convolved(x)).relu(),
        lambda: normed(convolved(x, channels)).clip(-0.5, 1),
        lambda: normed(x).tanh(),
        lambda: (normed(convolved(x)) + x).relu(),
        lambda: convolved(sym.concat(x, convolved(x).tanh(), x)),
        lambda: convolved(x, 2) * x,
        lambda: sym.broadcast_mul(x, gate()),
        lambda: sym.Pooling(convolved(x), pool_type=draw.pick("max", "avg", "sum"), **window),
        lambda: sym.softmax(x, axis=1) + x,
        lambda: sym.BatchNorm(x, axis=2, eps=0.1),
    )()


@pytest.mark.parametrize("seed", SEEDS)
def test_random_networks(seed):
    draw = Draw(seed)
    axes, channels = draw.pick(1, 2, 2), draw.pick(2, 8, 18)
    x = sym.Convolution(sym.var("x"), kernel=(1,) * axes, num_filter=channels)
    for _ in range(draw.pick(1, 2, 4)):
        x = layer_after(draw, x, channels, axes)
    x = draw.pick(x, sym.FullyConnected(x.flatten(), num_hidden=3))
    assert_trains_as_stock(draw, x, (draw.pick(1, 3), 3, *draw.ints(2, 5, axes)), 2e-4)


def test_moments_far_from_zero_and_of_many_rows():
    x = Draw(0).normal((70_001, 3)) + np.float32([0, 1000, -30])
    x[0, 0] = 1e4
    inputs = [array(x), *(mx.nd.ones(3) for _ in range(4))]
    mx.nd.core_BatchNorm(*inputs, momentum=0, training=True).wait_to_read()
    np.testing.assert_allclose(inputs[3].asnumpy(), x.mean(0, "float64"), rtol=1e-5)
    np.testing.assert_allclose(inputs[4].asnumpy(), x.var(0, "float64"), rtol=1e-4)


@pytest.mark.parametrize("channels", [1, 4, 16, 20])
@pytest.mark.parametrize("stride", [(2, 2), (1, 3), (2,), (2, 1, 2)])
def test_the_weights_of_a_strided_pointwise_layer(channels, stride):
    """With AVX2, oneDNN 3.11 to 3.13 would hang on some of these, or get them wrong."""
    rank = len(stride)
    inputs = normal((32, channels, *(32, 32, 5)[:rank]), (8, channels, *(1,) * rank))
    layer = {"kernel": (1,) * rank, "stride": stride, "num_filter": 8, "no_bias": True}
    assert_matches_stock(run_nd, "Convolution", inputs, 2e-3, **layer)
