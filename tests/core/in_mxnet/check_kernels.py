"""The kernels of inference at the edges of their tiles, and in bands, against stock MXNet."""

import os

import numpy as np
import pytest
from check_backend import arrays_for
from draws import Draw
from exports import Export, largest_error
from harness import mx

SEEDS = range(int(os.environ.get("MXNET_CORE_SEEDS", "25")))


def check(symbol, shape, seed):
    """Returns the plan."""
    args, aux = arrays_for(symbol, seed, data=shape)
    export = Export.of_symbol(symbol, {"data": args.pop("data")}, args | aux)
    model, stock = export.model(threads=1), export.on_stock()
    assert largest_error(export.on_stock("core"), stock) < 2e-5
    for threads in 1, 2, 5:
        assert largest_error(model.with_threads(threads).run(**export.inputs), stock) < 2e-5
    return model.explain(**export.inputs)


def convolution(x, filters, size=1, stride=1, **more):
    window = {"kernel": (size,) * 2, "stride": (stride,) * 2, "pad": (size // 2,) * 2}
    return mx.sym.Convolution(x, num_filter=filters, **window | more)


def any_activation(draw, x):
    leaky = mx.sym.LeakyReLU(x, act_type=draw.pick("leaky", "gelu"))
    return draw.pick(x, x.relu(), x.clip(-0.5, 1), leaky)


@pytest.mark.parametrize("seed", SEEDS)
def test_any_window(seed):
    draw = Draw(seed)
    rank, channels = draw.pick(1, 2, 2), draw.pick(1, 3, 17, 64, 200)
    x = mx.sym.var("data")
    for _ in range(2):
        window = {name: draw.ints(1, 2, rank) for name in ("stride", "dilate")}
        window |= {"kernel": draw.ints(1, 4, rank), "pad": draw.ints(0, 4, rank)}
        x = any_activation(
            draw, mx.sym.Convolution(x, num_filter=draw.pick(1, 9, 70, 130), **window)
        )
    check(x, (draw.pick(1, 3), channels, *draw.ints(19, 30, rank)), seed)


def test_a_window_with_far_more_padding_than_data():
    far = 100_000
    x = convolution(mx.sym.var("x"), 1, 1, far, pad=(far, far), no_bias=True, name="c")
    export = Export.of_symbol(
        x, {"x": np.ones((1, 1, 2, 2), "f4")}, {"c_weight": np.full((1,) * 4, 3, "f4")}
    )
    assert export.on_the_library()[0].ravel().tolist() == [0, 0, 0, 0, 3, 0, 0, 0, 0]


@pytest.mark.parametrize("seed", SEEDS)
def test_winograds_tiles(seed):
    draw = Draw(seed)
    channels = draw.pick(24, 67, 144)
    x = convolution(mx.sym.var("data"), channels, 3, pad=draw.ints(0, 3, 2))
    y = convolution(x, channels, 3)
    plan = check(any_activation(draw, draw.pick(y, y + x)), (3, 40, *draw.ints(6, 30, 2)), seed)
    assert "winograd" in plan or "oneDNN" in plan or "gemm" in plan


@pytest.mark.parametrize("seed", SEEDS)
def test_depthwise_windows(seed):
    draw = Draw(seed)
    channels, kernel = draw.pick(3, 16, 40), (draw.pick(1, 2, 3, 5), draw.pick(3, 5, 7))
    window = {"kernel": kernel, "pad": draw.ints(0, 3, 2), "stride": draw.ints(1, 2, 2)}
    x = mx.sym.Convolution(mx.sym.var("data"), num_filter=channels, num_group=channels, **window)
    check(any_activation(draw, x), (2, channels, *draw.ints(7, 40, 2)), seed)


@pytest.mark.parametrize("seed", SEEDS)
def test_products_of_few_rows(seed):
    draw = Draw(seed)
    x = mx.sym.FullyConnected(mx.sym.var("data").relu(), num_hidden=draw.pick(50, 333, 2100))
    y = mx.sym.FullyConnected(any_activation(draw, x), num_hidden=draw.pick(3, 128, 150))
    check(y, (draw.pick(1, 1, 2, 7, 8, 70), draw.pick(5, 900)), seed)


@pytest.mark.parametrize("seed", SEEDS)
def test_images_of_one_pixel(seed):
    draw = Draw(seed)
    image = convolution(mx.sym.var("data"), draw.pick(8, 900), 3).relu()
    pixel = mx.sym.Pooling(image, global_pool=True, pool_type="avg")
    x = convolution(pixel, draw.pick(5, 700), draw.pick(1, 1, 3), draw.pick(1, 2))
    x = any_activation(draw, draw.pick(x, mx.sym.BatchNorm(x, fix_gamma=False)))
    y = convolution(x, 24) + convolution(pixel, 24, no_bias=True)
    check(convolution(y, 3, pad=draw.ints(0, 1, 2)), (draw.pick(1, 1, 5, 40), 3, 4, 5), seed)


@pytest.mark.parametrize("seed", SEEDS)
def test_data_of_many_zeros(seed):
    draw = Draw(seed)
    x = (mx.sym.var("data") - draw.pick(0, 0, 1, 100)).relu()
    filters, size, stride = draw.pick(57, 64, 72, 112, 203), draw.pick(1, 1, 3), draw.pick(1, 2)
    y = convolution(x, filters, size, stride, dilate=draw.ints(1, 2, 2))
    y = draw.pick(y, y + convolution(y.relu(), filters, no_bias=True))
    shape = (draw.pick(1, 3), draw.pick(11, 32, 64, 100, 600), *draw.ints(7, 20, 2))
    check(any_activation(draw, y), shape, seed)


@pytest.mark.parametrize("channels", [40, 200, 700])
def test_skipping_zeros_changes_no_bit_and_hides_no_nan(channels):
    """Whether zeros are skipped depends on the other rows, which are here all zeros or all ones."""
    random = np.random.default_rng(channels)
    weight, bias = (random.normal(size=shape).astype("f4") for shape in ((400, channels), 400))
    weight[3, 5], weight[390, -1] = np.nan, np.inf
    few = random.normal(size=(2, channels)).astype("f4").clip(0)
    few[:, [5, -1]] = 0
    symbol = mx.sym.FullyConnected(mx.sym.var("x"), num_hidden=400, name="c")
    results = []
    for others in 0, 1:
        x = np.concatenate([few, np.full((62, channels), others, "f4")])
        export = Export.of_symbol(symbol, {"x": x}, {"c_weight": weight, "c_bias": bias})
        results.append(export.model(threads=1).run(x=x)[0][:2])
    np.testing.assert_array_equal(*results)
    assert np.flatnonzero(np.isnan(results[0][0])).tolist() == [3, 390]


def test_a_weight_that_is_not_finite_is_not_spared():
    weight = np.ones((600, 600), "f4")
    weight[3, 5] = np.nan
    symbol = mx.sym.FullyConnected(mx.sym.var("x"), mx.sym.var("w"), no_bias=True, num_hidden=600)
    export = Export.of_symbol(symbol, {"x": np.zeros((1, 600), "f4")}, {"w": weight})
    assert np.flatnonzero(np.isnan(export.on_the_library()[0])).tolist() == [3]


@pytest.mark.parametrize("seed", SEEDS[:12])
def test_large_images_in_bands(seed):
    draw = Draw(seed)
    x = first = convolution(mx.sym.var("data"), 16, 3).relu()
    channels, shrunk = 16, False
    for _ in range(5):
        kind, stride = (
            draw.pick("dense", "depthwise", "pool", "norm", "join"),
            draw.pick(1, 1, 1, 2),
        )
        if kind == "dense":
            channels = draw.pick(16, 48)
            x = convolution(x, channels, draw.pick(1, 3), stride)
        elif kind == "depthwise":
            x = convolution(x, channels, draw.pick(3, 5), stride, num_group=channels)
        elif kind == "pool":
            window = {"kernel": (3, 3), "pad": (1, 1), "stride": (stride,) * 2}
            x = mx.sym.Pooling(x, pool_type=draw.pick("max", "avg"), **window)
        elif kind == "join" and not shrunk:
            x, channels = (
                mx.sym.BatchNorm(mx.sym.concat(mx.sym.concat(first, x), first)),
                channels + 32,
            )
        else:
            x = mx.sym.BatchNorm(x.relu(), fix_gamma=False)
        shrunk |= stride > 1 and kind in ("dense", "depthwise", "pool")
        x = draw.pick(x, x + first) if channels == 16 and not shrunk else x
        x = any_activation(draw, x)
    check(x, (draw.pick(1, 2), 3, *draw.ints(100, 150, 2)), seed)


def test_a_wide_value_between_narrow_ones_is_never_whole():
    x = convolution(convolution(mx.sym.var("data"), 96).relu(), 96, 3, num_group=96)
    plan = check(convolution(x.relu(), 8), (1, 8, 128, 128), 0)
    assert int(plan.split()[-2]) < 96 * 128 * 128 or "oneDNN" in plan or "gemm" in plan


@pytest.mark.parametrize("seed", SEEDS)
def test_a_stride_moves_ahead(seed):
    draw = Draw(seed)
    first = convolution(mx.sym.var("data"), 16, 3).relu()
    inner = convolution(first, 8, draw.pick(1, 3), dilate=(1, 1)).relu()
    total = mx.sym.BatchNorm(convolution(inner, 16) + first).relu()
    strides = draw.pick((2, 2), (2, 2), (3, 3), (2, 3))
    heads = mx.sym.Group([convolution(total, 5, 1, stride) for stride in strides])
    height, width = draw.ints(9, 14, 2)
    plan = check(heads, (2, 3, height, width), seed)
    assert (f"(2, 8, {height}, {width})" in plan) == (strides == (2, 3))


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_large_single_layers(seed):
    draw = Draw(seed)
    channels, filters, size = draw.pick(1, 3, 40), draw.pick(1, 21, 130), draw.pick(1, 3, 5)
    side = 8 + int(np.sqrt(4e6 / (channels * filters * size**2)))
    shapes = (draw.pick(3, 7), channels, side, side + 3), (filters, channels, size, size), filters
    window = {"kernel": (size,) * 2, "pad": draw.ints(0, 2, 2), "stride": draw.pick((1, 1), (1, 2))}
    rows, features = draw.pick((40, 900), (3000, 70))
    for name, given, attributes in (
        ("Convolution", shapes, {"num_filter": filters, **window}),
        ("FullyConnected", ((rows, features), (301, features), 301), {"num_hidden": 301}),
    ):
        attributes["no_bias"] = draw.flag()
        inputs = [draw.normal(shape) for shape in given[: 3 - attributes["no_bias"]]]
        inputs[0].flat[0] = np.inf
        ours, exact = (
            getattr(mx.nd, op)(*(mx.nd.array(one, dtype=dtype) for one in inputs), **attributes)
            for op, dtype in ((f"core_{name}", "f4"), (name, "f8"))
        )
        np.testing.assert_allclose(ours.asnumpy(), exact.asnumpy(), rtol=0, atol=2e-4)


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_many_weights_on_a_small_image(seed):
    draw = Draw(seed)
    filters, size, side = draw.pick(130, 300), draw.pick(1, 3, 5), draw.pick(5, 7, 11)
    inputs = (
        draw.normal((draw.pick(1, 2), 300, side, side)),
        draw.normal((filters, 300, size, size)),
    )
    window = {"kernel": (size,) * 2, "pad": (size // 2,) * 2, "num_filter": filters}
    ours, exact = (
        op(*(mx.nd.array(one, dtype=dtype) for one in inputs), no_bias=True, **window).asnumpy()
        for op, dtype in ((mx.nd.core_Convolution, "f4"), (mx.nd.Convolution, "f8"))
    )
    # A float32 sum of 7,500 terms, taken in order, is off by up to 4e-6 of the largest value.
    assert np.abs(ours - exact).max() < 5e-6 * np.abs(exact).max()


@pytest.mark.parametrize("seed", SEEDS)
def test_large_transposes_and_many_planes(seed):
    draw = Draw(seed)
    shape = draw.random.permutation([draw.pick(1, 3), draw.pick(9, 70), draw.pick(33, 300), 8])
    x, axes = draw.normal(tuple(shape)), tuple(draw.random.permutation(4).tolist())
    given = mx.nd.array(x)
    assert (mx.nd.core_transpose(given, axes=axes).asnumpy() == x.transpose(axes)).all()
    bits = mx.nd.core_swapaxes(mx.nd.array(x.view("i4"), dtype="i4"), dim1=axes[0], dim2=axes[1])
    assert (bits.asnumpy() == x.view("i4").swapaxes(*axes[:2])).all()
    window = {"kernel": (3, 3), "pad": (1, 1), "stride": draw.ints(1, 2, 2)}
    window["pool_type"] = draw.pick("max", "avg")
    ours, stock = (op(given, **window).asnumpy() for op in (mx.nd.core_Pooling, mx.nd.Pooling))
    np.testing.assert_allclose(ours, stock, rtol=0, atol=1e-6)


@pytest.mark.parametrize("seed", range(3 * len(SEEDS)))
def test_pooling_of_long_rows(seed):
    """Stock's float64 takes its own loops, which follow the definition."""
    draw = Draw(seed)
    rank = draw.pick(1, 2, 2)
    kernel = draw.ints(2, 5, rank)
    window = {"kernel": kernel, "stride": draw.ints(1, 2, rank)}
    window["pad"] = tuple(draw.pick(0, (size - 1) // 2) for size in kernel)
    window["pool_type"] = draw.pick("max", "avg", "sum")
    window["pooling_convention"] = draw.pick("valid", "full")
    window["count_include_pad"] = draw.flag()
    x = draw.normal((draw.pick(1, 3), draw.pick(1, 25), *draw.ints(14, 50, rank))) - 1
    ours = mx.nd.core_Pooling(mx.nd.array(x), **window).asnumpy()
    stock = mx.nd.Pooling(mx.nd.array(x, dtype="f8"), **window).asnumpy()
    np.testing.assert_allclose(ours, stock, rtol=1e-6, atol=2e-6)


def test_a_change_to_any_one_weight_takes_effect():
    """The digest reads them in several runs, and then what is left over."""
    weight, x = mx.nd.zeros((3, 199, 1, 1)), mx.nd.ones((1, 199, 2, 2))
    symbol = convolution(mx.sym.var("x"), 3, no_bias=True).optimize_for("core")
    executor = symbol.bind(mx.cpu(), [x, weight])
    for place in range(weight.size):
        weight.reshape(-1)[place] = 1
        assert executor.forward()[0].asnumpy().sum() == 4 * (place + 1)


@pytest.mark.parametrize("length", [1, 7, 16, 33, 100, 1025, 2049, 300_001])
def test_rows_of_any_length_keep_their_digits(length):
    random = np.random.default_rng(length)
    x = random.uniform(-80, 0, (3, length)).astype("f4")
    x[:, -1] = 0
    weights = np.exp(x.astype("f8"))
    shares = weights / weights.sum(1, keepdims=True)
    # Far below zero, the quotient is subnormal.
    np.testing.assert_allclose(mx.nd.core_softmax(mx.nd.array(x)).asnumpy(), shares, 5e-7, 1e-44)
    logs = mx.nd.core_log_softmax(mx.nd.array(x)).asnumpy()
    np.testing.assert_allclose(logs, np.log(shares), 2e-7, 2e-7)

    far = (1000 + random.normal(size=(3, length))).astype("f4")
    centred = far - far.mean(1, keepdims=True, dtype="f8")
    normal = mx.nd.core_LayerNorm(mx.nd.array(far), mx.nd.ones(length), mx.nd.zeros(length))
    expected = centred / np.sqrt(centred.var(1, keepdims=True) + 1e-5)
    np.testing.assert_allclose(normal.asnumpy(), expected, 1e-6, 2e-4)


def test_attention_with_huge_scores_picks_the_largest():
    x = mx.sym.var("x")
    symbol = mx.sym.batch_dot(mx.sym.softmax(mx.sym.batch_dot(x, x, transpose_b=True) / 3), x)
    given = np.random.default_rng(0).normal(0, 1e6, (2, 21, 5)).astype("f4")
    model = Export.of_symbol(symbol, {"x": given}, {}).model()
    assert "batch_dot+_div_scalar+softmax+batch_dot" in model.explain(x=given)
    largest = (given @ given.swapaxes(1, 2)).argmax(2)
    np.testing.assert_array_equal(model.run(given)[0], given[[[0], [1]], largest])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("size", [1, 3])
def test_a_single_convolution_on_planes(seed, size):
    """As one product for each sample, or in Winograd's tiles, which give way to an infinity."""
    draw = Draw(seed)
    channels, filters = draw.pick(33, 64, 300), draw.pick(40, 64, 150)
    # A smaller image would be left to oneDNN, whose long sums are less exact.
    side = 16 + int(np.sqrt(9e6 / (channels * filters * size**2)))
    shapes = (draw.pick(1, 3), channels, side, side + 1), (filters, channels, size, size), filters
    inputs = [draw.normal(shape) for shape in shapes[: draw.pick(2, 3)]]
    inputs[0].flat[-1] = draw.pick(0, 0, np.inf, 1e30)
    window = {"kernel": (size,) * 2, "pad": draw.ints(0, size - 1, 2), "num_filter": filters}
    window["no_bias"] = len(inputs) == 2
    ours = mx.nd.core_Convolution(*map(mx.nd.array, inputs), **window).asnumpy()
    exact = mx.nd.Convolution(*(mx.nd.array(one, dtype="f8") for one in inputs), **window).asnumpy()
    np.testing.assert_allclose(ours, exact, rtol=1e-6, atol=5e-6 * np.sqrt(channels) * size)
