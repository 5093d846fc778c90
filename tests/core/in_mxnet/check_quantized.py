"""Model.quantize and Model.save, and models that stock MXNet has quantized."""

import json
import os
import re
from dataclasses import replace
from functools import cache

import networks
import numpy as np
import pytest
from check_backend import arrays_for, random_network
from draws import Draw
from exports import Export, largest_error
from harness import mx
from mxnet.contrib import quantization

import mxnet_core

SEEDS = range(int(os.environ.get("MXNET_CORE_SEEDS", "20")))


def export_of(symbol, shape, seed=0, **given):
    args, aux = arrays_for(symbol, seed, given, data=shape)
    return Export.of_symbol(symbol, {"data": args.pop("data")}, args | aux)


def noise(ours, exact):
    return np.linalg.norm(ours - exact) / np.linalg.norm(exact)


def rounded_weights(weights):
    largest = abs(weights).max(axis=tuple(range(1, weights.ndim)), keepdims=True)
    return np.round(weights / largest * 127) * largest / 127


def rounded_data(data, axis=None):
    low = data.min(axis=axis, keepdims=True, initial=0)
    step = data.max(axis=axis, keepdims=True, initial=0) / 255 - low / 255
    zero = np.rint(-low / step)
    return (np.clip(np.rint(data / step + zero), 0, 255) - zero) * step


def on_a_grid(draw, shape):
    """So that no value lies half-way, where either neighbour is right."""
    values = draw.random.integers(0, 256, shape)
    values[..., 0], values[..., -1] = 0, 255
    return ((values - draw.pick(0, 100, 255) + draw.uniform(shape, -0.1, 0.1)) / 64).astype("f4")


def steps(model, inputs):
    return model.explain(**inputs).splitlines()[:-1]


def saved_and_loaded(model, folder):
    files = folder / "m-symbol.json", folder / "m-0000.params"
    model.save(*files)
    return mxnet_core.Model(*files)


def readers_of_zeros(export):
    """The convolutions that stock gives only zeros, which `quantize` refuses."""
    layers = mx.sym.load_json(export.symbol).get_internals()
    layers = [one for one in layers if re.fullmatch(r"convolution\d+", one.name)]
    if not layers:
        return []
    read = mx.sym.Group([one.get_children()[0] * 1 for one in layers])
    values = replace(export, symbol=read.tojson()).on_stock()
    return [one.name for one, data in zip(layers, values, strict=True) if not data.any()]


def near_a_grid(weight):
    return rounded_weights(weight) + np.cos(weight * 1000) * 1e-3 * abs(weight)


def assert_is_the_layer_on_rounded_values(symbol, data, weight, axis=None, corrected=None):
    export = export_of(symbol, data.shape, data=data, layer_weight=weight)
    small = export.model().quantize([data])
    assert any("(int8)" in step for step in steps(small, export.inputs))
    rounded = {"data": rounded_data(data, axis), "layer_weight": rounded_weights(weight)}
    expected = export_of(
        symbol if corrected is None else corrected, data.shape, **rounded
    ).on_stock()
    # An activation may leave only results that are far smaller than their terms.
    [ours], [stock] = small.run(data), expected
    assert (ours.shape, ours.dtype) == (stock.shape, stock.dtype)
    assert abs(ours - stock).max() < 2e-5 * max(abs(stock).max(), 0.01)


@pytest.mark.parametrize("seed", SEEDS)
def test_one_convolution(seed):
    draw = Draw(seed)
    rank, channels, filters = draw.pick(1, 2, 2), draw.pick(1, 3, 16, 37), draw.pick(1, 16, 70, 150)
    kernel = draw.ints(1, 4, rank)
    window = {name: draw.ints(1, 2, rank) for name in ("stride", "dilate")}
    window |= {"kernel": kernel, "pad": draw.ints(0, 2, rank), "no_bias": draw.flag()}
    x = mx.sym.Convolution(mx.sym.var("data"), num_filter=filters, name="layer", **window)
    finish = draw.pick(lambda y: y, mx.sym.relu, lambda y: mx.sym.LeakyReLU(y, act_type="gelu"))
    data = on_a_grid(draw, (draw.pick(1, 3), channels, *draw.ints(7, 30, rank)))
    weight = near_a_grid(draw.normal((filters, channels, *kernel)))

    # The bias makes up for what rounding the weights does to the mean of each channel.
    others = (0, *range(2, data.ndim))
    means = np.broadcast_to(data.mean(axis=others, keepdims=True), data.shape)
    arrays = map(mx.nd.array, (means, weight - rounded_weights(weight)))
    lost = mx.nd.Convolution(*arrays, num_filter=filters, **window | {"no_bias": True})
    shifts = [mx.sym.full((1,) * data.ndim, one) for one in lost.mean(others).asnumpy().tolist()]
    corrected = finish(mx.sym.broadcast_add(x, mx.sym.concat(*shifts)))
    assert_is_the_layer_on_rounded_values(finish(x), data, weight, corrected=corrected)


@pytest.mark.parametrize("seed", SEEDS)
def test_one_product_with_a_range_for_each_row(seed):
    draw = Draw(seed)
    rows, features, units = draw.pick(1, 5, 130), draw.pick(2, 33, 600), draw.pick(1, 24, 200)
    x = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=units, flatten=False, name="layer")
    data = on_a_grid(draw, (2, rows, features)) * draw.uniform((2, rows, 1), 0.5, 4)
    weight = near_a_grid(draw.normal((units, features)))
    assert_is_the_layer_on_rounded_values(x, data, weight, axis=-1)


def whole_numbers(draw, shape, zero):
    """Bytes that are mostly near `zero`, less that. Each row has both ends of the range."""
    near = zero + draw.random.normal(0, draw.pick(3, 15, 40, 200), shape).round()
    values = np.where(draw.random.random(shape) < 0.01, 255, near).clip(0, 255)
    values[..., 0], values[..., -1] = 0, 255
    return (values - zero).astype("f4")


def whole_weights(draw, shape):
    """Some filters are all 127 or all -127, which makes short sums overflow."""
    weight = draw.random.integers(-127, 128, shape).astype("f4")
    weight[::3], weight[1::5] = 127, -127
    weight.reshape(len(weight), -1)[:, 0] = 127
    return weight


@pytest.mark.parametrize("seed", range(3 * len(SEEDS)))
def test_one_layer_of_whole_numbers_is_exact(seed, tmp_path):
    draw = Draw(seed)
    zero, filters = draw.pick(0, 0, 9, 128, 250), draw.pick(5, 16, 40, 130)
    size, channels = draw.pick(0, 1, 3, 3), draw.pick(6, 16, 24, 48, 272)
    if size:
        op, shape = "Convolution", (draw.pick(1, 3), channels, *draw.ints(5, 30, 2))
        weight = whole_weights(draw, (filters, channels, size, size))
        attributes = {"kernel": (size, size), "pad": draw.ints(0, 2, 2), "num_filter": filters}
    else:
        op, shape = "FullyConnected", (draw.pick(1, 50, 200), channels)
        weight, attributes = whole_weights(draw, (filters, channels)), {"num_hidden": filters}
    data = whole_numbers(draw, shape, zero)
    wide = (mx.nd.array(one, dtype="f8") for one in (data, weight))
    expected = getattr(mx.nd, op)(*wide, no_bias=True, **attributes).asnumpy()
    symbol = getattr(mx.sym, op)(mx.sym.var("data"), name="layer", no_bias=True, **attributes)
    small = export_of(symbol, shape, layer_weight=weight).model().quantize([data])
    assert "(int8)" in small.explain(data=data)
    # A wrong 16-bit sum is off by thousands. Only the step to floats may round.
    rounding = 2**-22 * 255 * abs(weight[0]).sum()
    first = small.with_threads(1).run(data)[0]
    np.testing.assert_allclose(first, expected, rtol=0, atol=rounding)
    np.testing.assert_array_equal(small.with_threads(3).run(data)[0], first)
    np.testing.assert_array_equal(saved_and_loaded(small, tmp_path).run(data)[0], first)


@pytest.mark.parametrize("seed", range(2 * len(SEEDS)))
def test_one_window_over_the_edge_is_exact(seed):
    """Where the byte 0 is zero, the taps that lie on the padding are left out."""
    draw = Draw(seed)
    kernel, channels, filters = draw.ints(1, 7, 2), draw.pick(4, 20, 64), draw.pick(7, 40, 100)
    window = {"kernel": kernel, "pad": draw.ints(0, 4, 2), "stride": draw.ints(1, 2, 2)}
    window |= {"num_filter": filters, "no_bias": True}
    data = whole_numbers(draw, (draw.pick(1, 5), channels, *draw.ints(7, 18, 2)), 0)
    weight = whole_weights(draw, (filters, channels, *kernel))
    layer = mx.nd.Convolution(*(mx.nd.array(one, dtype="f8") for one in (data, weight)), **window)
    addend = draw.normal(layer.shape) * 1e5
    symbol = mx.sym.Convolution(mx.sym.var("data"), name="layer", **window)
    symbol = symbol + mx.sym.var("addend", shape=layer.shape)
    small = export_of(symbol, data.shape, layer_weight=weight, addend=addend).model()
    small = small.quantize([data])
    assert "(int8)" in small.explain(data=data)
    for threads in 1, 3:
        ours = small.with_threads(threads).run(data)[0]
        np.testing.assert_allclose(ours, layer.asnumpy() + addend, rtol=2**-22, atol=0.1)


@pytest.mark.parametrize("seed", SEEDS)
def test_one_average_of_bytes_is_exact(seed):
    draw = Draw(seed)
    channels, size = draw.pick(5, 32, 70), draw.pick(2, 3, 3, 7)
    weight = np.eye(channels, dtype="f4")[..., None, None]
    x = mx.sym.var("data")
    window = {"kernel": (size,) * 2, "pad": (size // 2,) * 2, "stride": draw.ints(1, 2, 2)}
    average = mx.sym.Pooling(x, pool_type="avg", count_include_pad=draw.flag(), **window)
    same = mx.sym.Convolution(x, kernel=(1, 1), num_filter=channels, no_bias=True, name="same")
    data = whole_numbers(draw, (2, channels, *draw.ints(7, 20, 2)), draw.pick(0, 100, 255))
    export = export_of(mx.sym.Group([average, same]), data.shape, data=data, same_weight=weight)
    ours = export.model().quantize([data]).run(data)
    np.testing.assert_allclose(ours[0], export.on_stock()[0], rtol=0, atol=1e-3)


@pytest.mark.parametrize("rows", [1, 2, 3, 4, 5])
def test_one_long_product_of_few_rows_is_exact(rows):
    draw = Draw(rows)
    features = 1000 + 131 * rows
    data, weight = whole_numbers(draw, (rows, features), 9), whole_weights(draw, (120, features))
    symbol = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=120, no_bias=True, name="layer")
    small = export_of(symbol, data.shape, layer_weight=weight).model().quantize()
    rounding = 2**-22 * 255 * 127 * features
    np.testing.assert_allclose(small.run(data)[0], data.astype("f8") @ weight.T, 0, rounding)


@pytest.mark.parametrize("seed", SEEDS)
def test_one_maximum_or_join_of_bytes_is_exact(seed):
    draw = Draw(seed)
    channels, size = draw.pick(5, 32, 70), draw.pick(1, 2, 3, 4, 7)

    def same(x, count):
        name = f"same{len(weights)}"
        weights[f"{name}_weight"] = np.eye(count, dtype="f4")[..., None, None]
        return mx.sym.Convolution(x, kernel=(1, 1), num_filter=count, no_bias=True, name=name)

    weights, x = {}, mx.sym.var("data")
    window = {"kernel": (size,) * 2, "pad": (size // 2,) * 2, "stride": draw.ints(1, 3, 2)}
    joined = mx.sym.concat(same(x, channels), same(x, channels))
    data = whole_numbers(draw, (2, channels, *draw.ints(7, 20, 2)), draw.pick(0, 100))
    data[:, :, :4, :4] = data.min()
    export = export_of(same(mx.sym.Pooling(joined, **window), 2 * channels), data.shape, **weights)
    export = replace(export, inputs={"data": data})
    small = export.model().quantize([data])
    assert any(re.match(r"Pooling.*uint8", step) for step in steps(small, export.inputs))
    np.testing.assert_allclose(small.run(data)[0], export.on_stock()[0], rtol=0, atol=1e-3)


@pytest.mark.parametrize("features", [64, 66_000, 70_000])
def test_one_sum_of_the_largest_products_does_not_saturate(features):
    symbol = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=2, no_bias=True, name="layer")
    data, weight = np.ones((3, features), "f4"), np.outer([1, -1], np.ones(features)).astype("f4")
    small = export_of(symbol, data.shape, layer_weight=weight).model().quantize()
    np.testing.assert_allclose(small.run(data)[0], [[features, -features]] * 3, rtol=1e-6)


def test_one_very_tall_window_is_exact():
    taps = 40_000
    symbol = mx.sym.Convolution(
        mx.sym.var("data"), kernel=(taps, 1), num_filter=2, no_bias=True, name="layer"
    )
    draw = Draw(0)
    data = draw.random.integers(0, 256, (1, 1, taps, 3)).astype("f4")
    weight = whole_weights(draw, (2, 1, taps, 1))
    small = export_of(symbol, data.shape, layer_weight=weight).model().quantize([data])
    assert "(int8)" in small.explain(data=data)
    expected = weight.reshape(2, taps).astype("f8") @ data[0, 0]
    np.testing.assert_allclose(
        small.run(data)[0][0, :, 0], expected, rtol=0, atol=2**-22 * 255 * 127 * taps
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_random_networks_stay_near_and_are_the_same_once_saved(seed, tmp_path):
    symbol, shape = random_network(Draw(seed), (9, 16, 150, 140) if seed == 1 else None)
    export = export_of(symbol, shape, seed)
    model = export.model()
    small = model.quantize([export.inputs], exclude=readers_of_zeros(export))
    results = small.run(**export.inputs)
    assert max(map(noise, results, model.run(**export.inputs))) < 0.05
    loaded = saved_and_loaded(small, tmp_path)
    assert loaded.output_names == small.output_names == model.output_names
    assert largest_error(loaded.run(**export.inputs), results) == 0


@pytest.mark.parametrize("name", networks.SMALL)
def test_a_model_in_floats_is_saved_too(name, tmp_path):
    export = networks.SMALL[name]()
    model = export.model()
    results = model.run(**export.inputs)
    loaded = saved_and_loaded(model, tmp_path)
    assert (loaded.input_names, loaded.output_names) == (model.input_names, model.output_names)
    assert largest_error(loaded.run(**export.inputs), results) == 0


def residual_network():
    def unit(x, name):
        x = mx.sym.Convolution(x, kernel=(3, 3), pad=(1, 1), num_filter=32, name=name)
        return mx.sym.BatchNorm(x, name=f"{name}_norm")

    def relu(x):
        return mx.sym.Activation(x, "relu")

    first = relu(unit(mx.sym.var("data"), "first"))
    x = relu(mx.sym.elemwise_add(unit(first, "second"), first))
    x = mx.sym.Pooling(x, kernel=(2, 2), stride=(2, 2))
    x = relu(unit(mx.sym.concat(relu(unit(x, "third")), x), "fourth"))
    x = relu(mx.sym.FullyConnected(mx.sym.Flatten(x), num_hidden=24, name="hidden"))
    return mx.sym.FullyConnected(x, num_hidden=10, name="scores")


@cache
def residual_export():
    return export_of(residual_network(), (4, 3, 12, 12))


def test_values_stay_bytes_between_layers_and_files_shrink(tmp_path):
    residual = residual_export()
    model = residual.model()
    assert "int8" not in model.explain(**residual.inputs)
    small = model.quantize([residual.inputs])
    inner = steps(small, residual.inputs)[1:7]
    assert [step.split()[0].split("+")[0] for step in inner] == [
        *("convert:", "Convolution", "Convolution", "Pooling", "Convolution", "Concat")
    ]
    assert all(": uint8" in step for step in inner)
    saved_and_loaded(small, tmp_path)
    assert (tmp_path / "m-0000.params").stat().st_size < 0.28 * len(residual.params)


def test_named_layers_stay_in_floats():
    residual = residual_export()
    small = residual.model().quantize([residual.inputs], exclude=["second", "scores"])
    quantized = [step for step in steps(small, residual.inputs) if "(int8)" in step]
    assert [step.split(":")[0].split()[-1] for step in quantized] == [
        *("first", "third", "fourth", "hidden")
    ]


def test_every_sample_counts_even_from_one_reused_array():
    residual = residual_export()
    model, data = residual.model(), residual.inputs["data"]

    def samples():
        array = data.copy()
        yield array
        array /= 100
        yield array

    assert noise(model.quantize(samples()).run(data)[0], model.run(data)[0]) < 0.04


def test_what_cannot_be_quantized_is_refused():
    residual = residual_export()
    model, data = residual.model(), residual.inputs["data"]
    for message, samples, exclude in [
        ("FullyConnected or RNN named secnd", [data], "secnd"),
        ("sample 2: image is not an input", [data, {"image": data}], ()),
        ("first: on the samples its data is not finite", [data, data * np.nan, data], ()),
        ("first: on the samples its data is all zeros", [data * 0], ()),
        ("A Convolution needs samples", (), ["hidden", "scores"]),
    ]:
        with pytest.raises(ValueError, match=message):
            model.quantize(samples, exclude=exclude)
    with pytest.raises(ValueError, match="quantized already"):
        model.quantize().quantize()


def test_a_row_that_is_not_finite_spoils_only_its_own_results():
    symbol = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=3)
    data = np.array([[1, np.nan], [0, 0], [np.inf, 1], [1, 2]], "f4")
    [result] = export_of(symbol, data.shape).model().quantize().run(data)
    assert np.isfinite(result).sum(axis=1).tolist() == [0, 3, 0, 3]


def test_saving_that_fails_leaves_the_old_files(tmp_path):
    residual = residual_export()
    model, old = residual.model(), tmp_path / "old.json"
    old.write_text("kept")
    with pytest.raises(FileNotFoundError, match="nowhere"):
        model.save(old, tmp_path / "nowhere/m.params")
    with pytest.raises(IsADirectoryError):
        model.save(tmp_path, old)
    with pytest.raises(ValueError, match="need a file each"):
        model.save(old, old)
    assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "kept")


@pytest.mark.parametrize(
    ("convert", "options"),
    [
        (quantization.quantize_model, {"calib_mode": "none"}),
        (quantization.quantize_model, {"quantized_dtype": "int8"}),
        (quantization.quantize_model, {"quantize_mode": "full", "calib_mode": "none"}),
        (quantization.quantize_model_mkldnn, {}),
        (quantization.quantize_model_mkldnn, {"quantize_mode": "full"}),
        (quantization.quantize_model_mkldnn, {"quantize_granularity": "channel-wise"}),
    ],
)
def test_a_model_that_stock_has_quantized(convert, options):
    residual = residual_export()
    symbol, data = residual_network(), residual.inputs["data"]
    arrays = [
        {k: mx.nd.array(v) for k, v in part.items()} for part in arrays_for(symbol, data=data.shape)
    ]
    del arrays[0]["data"]
    samples = mx.io.NDArrayIter(data, batch_size=len(data))
    options = {"calib_mode": "naive", "quantized_dtype": "auto", **options}
    small, args, aux = convert(symbol, *arrays, label_names=(), calib_data=samples, **options)
    params = {name: array.asnumpy() for name, array in (args | aux).items()}
    export = Export.of_symbol(small, residual.inputs, params)
    assert "quantized" in export.symbol
    [ours], [exact] = export.on_the_library(), residual.on_stock()
    assert any("(int8)" in step for step in steps(export.model(), export.inputs))
    if convert is quantization.quantize_model_mkldnn:
        [stock] = export.on_stock()
        assert noise(ours, stock) < 0.05 or noise(ours, exact) < noise(stock, exact)
        assert noise(ours, exact) < 1.3 * noise(stock, exact)
    else:
        assert noise(ours, exact) < 0.05


def recurrent(x):
    states = [mx.sym.zeros((2, 7, 32))] * 2
    sizes = {"state_size": 32, "num_layers": 2, "state_outputs": True}
    return mx.sym.RNN(x, mx.sym.var("rnn_weight"), *states, mode="lstm", **sizes)[0]


def embedded(x):
    return mx.sym.Embedding(x.abs() * 10, input_dim=50, output_dim=32)


def attending(x):
    x = mx.sym.FullyConnected(x, num_hidden=96, flatten=False)
    weights = mx.sym.contrib.interleaved_matmul_selfatt_qk(x, heads=2).softmax()
    return mx.sym.contrib.interleaved_matmul_selfatt_valatt(x, weights, heads=2)


def attending_by_products(x):
    return mx.sym.batch_dot(mx.sym.batch_dot(x, x * 0.25, transpose_b=True).softmax(), x)


@pytest.mark.parametrize("mode", ["smart", "full"])
@pytest.mark.parametrize("convert", ["quantize_model", "quantize_model_mkldnn"])
@pytest.mark.parametrize("layer", [recurrent, embedded, attending, attending_by_products])
def test_a_model_of_sequences_that_stock_has_quantized(layer, convert, mode):
    symbol = mx.sym.FullyConnected(layer(mx.sym.var("data")), num_hidden=8, flatten=False)
    draw, (shapes, _, _) = Draw(0), symbol.infer_shape(data=(4, 7, 16))
    shapes = zip(symbol.list_arguments(), shapes, strict=True)
    values = {name: draw.normal(shape, 1 if name == "data" else 0.2) for name, shape in shapes}
    inputs = {"data": values.pop("data")}
    small, args, _ = getattr(quantization, convert)(
        *(symbol, {name: mx.nd.array(value) for name, value in values.items()}, {}),
        calib_data=mx.io.NDArrayIter(inputs["data"], batch_size=4),
        **{"calib_mode": "naive", "quantized_dtype": "auto", "quantize_mode": mode},
        label_names=(),
    )
    export = Export.of_symbol(small, inputs, {name: one.asnumpy() for name, one in args.items()})
    [ours], [exact] = export.on_the_library(), Export.of_symbol(symbol, inputs, values).on_stock()
    assert 0.001 < noise(ours, exact) < 0.04


def test_stocks_integers_as_an_output_are_refused():
    symbol = mx.sym.contrib.quantize_v2(mx.sym.var("x"), min_calib_range=0, max_calib_range=1)
    for reader in symbol[0], symbol[0].astype("float32"), symbol[2] * 2:
        with pytest.raises(ValueError, match="without a dequantize"):
            mxnet_core.Model.from_memory(reader.tojson())


@pytest.mark.parametrize("attributes", [{"step": "0"}, {"step": "nan"}, {"zero": "256"}])
def test_a_grid_that_is_none_is_refused(attributes):
    grid = {"op": "_core_quantize", "name": "q", "inputs": [[0, 0]]}
    nodes = [{"op": "null", "name": "x"}, grid | {"attrs": {"step": "1", "zero": "0"} | attributes}]
    with pytest.raises(ValueError, match="step"):
        mxnet_core.Model.from_memory(json.dumps({"nodes": nodes, "heads": [[1, 0]]}))
