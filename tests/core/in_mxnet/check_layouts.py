"""Fused elementwise operators, and operators on images with the channels last, against stock."""

import os
from dataclasses import replace

import numpy as np
import pytest
from exports import Export, largest_error
from harness import mx, normal
from inference_cases import Draws

import mxnet_core
from mxstack.bench.in_mxnet.exported import has_bfloat16

SEEDS = range(10 * int(os.environ.get("MXNET_CORE_SEEDS", "4")))
sym = mx.sym


def shape_of(x, data):
    return x.infer_shape(data=data)[1][0]


def exported(symbol, data, seed=0):
    """With random weights that keep the values' size."""
    shapes, _, states = symbol.infer_shape(data=data)
    names = symbol.list_arguments() + symbol.list_auxiliary_states()
    arrays = dict(zip(names, normal(*shapes, *states, seed=seed), strict=True))
    for name, one in arrays.items():
        if name.endswith("weight"):
            one /= np.sqrt(one[0].size)
        elif name.endswith("var"):
            one[:] = 1 + abs(one)
    return Export.of_symbol(symbol, {"data": arrays.pop("data")}, arrays)


def layer(d, x, shape):
    axes, groups = len(shape) - 2, d.one_of(*(g for g in (1, 1, 2, 4) if shape[1] % g == 0))
    filters = d.one_of(shape[1], groups * d.one_of(1, 3, 8, 20, 40))
    kernel = tuple(d.one_of(1, 3, 3, 5) for _ in range(axes))
    options = {"num_filter": filters, "num_group": groups, "pad": tuple(k // 2 for k in kernel)}
    if axes < 3 and np.prod(shape) < 30000 and d.number(0, 3) == 0:
        kernel = tuple(k + d.number(0, 1) for k in kernel)
        return sym.Deconvolution(x, kernel=kernel, stride=(2,) * axes, no_bias=False, **options)
    return sym.Convolution(x, kernel=kernel, stride=(d.one_of(1, 1, 2),) * axes, **options)


def formula(d, x, shape):
    """A few elementwise operators, on the value, on each other and on broadcast parameters.

    None makes its own result constant when repeated: a normalisation of that would amplify rounding
    errors, and stock's the most.
    """

    def parameter():
        return sym.var(f"p{d.number(0, 10**9)}", shape=d.one_of(shape, d.thinned(shape)))

    values = [x]
    for _ in range(d.number(1, 6)):
        a, b = values[-1], d.one_of(*values)
        values.append(
            d.one_of(
                lambda a=a: sym.tanh(a),
                lambda a=a: 0.5 - sym.clip(a, -2, 1) / 2,
                lambda a=a, b=b: b * (sym.clip(a + 3, 0, 6) / 6) - x * 0.5,
                lambda a=a, b=b: (a * a - 1) / (sym.relu(b) + 2) / (a * a + 1) + x,
                lambda a=a: sym.Dropout(sym.LeakyReLU(a, act_type=d.one_of("prelu", "elu"))),
                lambda a=a, b=b: b * sym.sigmoid(a),
                lambda a=a, b=b: sym.add_n(a, b, x),
                lambda a=a, b=b: sym.where(a > b, a, b),
                lambda a=a: sym.broadcast_mul(parameter(), a),
                lambda a=a: sym.broadcast_maximum(a, parameter()),
                lambda a=a, b=b: sym.broadcast_sub(a, b.mean(axis=d.axes(shape), keepdims=True)),
            )()
        )
    return values[-1]


def view(d, x, shape):
    groups = d.one_of(*(g for g in (1, 2, 3, 4, 5, 8) if shape[1] % g == 0))
    axis = d.number(0, len(shape) - 1)
    order = (0, *map(int, 1 + d.random.permutation(len(shape) - 1)))
    ways = [
        x.reshape((0, -4, groups, -1, -2)).swapaxes(1, 2).reshape((0, -3, -2)),
        sym.concat(*reversed(list(sym.split(x, groups, axis=1))), dim=d.number(1, 2)),
        x.slice_axis(axis, shape[axis] // 3, None),
        x.flip(axis),
        x.transpose(order),
        x.repeat(2, max(axis, 1)),
        x.reshape((0, -1)).flip(1).reshape(shape),
        x.reshape((0, -3, -2)).slice_axis(1, 0, shape[1]).reshape((0, 0, 1, *shape[3:])),
    ]
    if len(shape) == 4:
        ways.append(sym.UpSampling(x, scale=2, sample_type="nearest"))
        ways += [sym.depth_to_space(x, 2)] if shape[1] % 4 == 0 else []
    return d.one_of(*ways)


def other(d, x, shape):
    axes = len(shape) - 2
    window = {"kernel": (3,) * axes, "pad": (1,) * axes, "stride": (d.number(1, 2),) * axes}
    ways = [
        sym.BatchNorm(x, fix_gamma=False),
        sym.softmax(x, axis=1),
        sym.LayerNorm(x, axis=1, eps=0.1),
        sym.InstanceNorm(x, eps=0.1),
        sym.GroupNorm(x, num_groups=2 - shape[1] % 2, eps=0.1),
        sym.L2Normalization(x, mode=d.one_of("channel", "instance"), eps=0.1),
        sym.Pooling(x, pool_type=d.one_of("max", "avg"), count_include_pad=d.flag(), **window),
        sym.broadcast_mul(x, sym.Pooling(x, global_pool=True, pool_type=d.one_of("max", "avg"))),
        sym.broadcast_add(x, x.max(axis=1, keepdims=True)),
        sym.broadcast_add(x, x.mean(axis=tuple(range(2, 2 + axes))).reshape((0, 0, *[1] * axes))),
    ]
    if axes > 1 and min(shape[2:]) > 2:
        widths = (0,) * 4 + tuple(d.number(0, 2) for _ in range(2 * axes))
        ways.append(sym.pad(x, mode=d.one_of("reflect", "edge", "constant"), pad_width=widths))
    if axes == 2:
        ways.append(sym.LRN(x, nsize=d.one_of(1, 3, 5), alpha=0.5, beta=d.one_of(0.75, 0.6)))
        ways.append(sym.contrib.BilinearResize2D(x, height=d.number(2, 12), width=d.number(2, 12)))
        ways.append(sym.contrib.AdaptiveAvgPooling2D(x, output_size=(d.number(1, 5), 3)))
    return d.one_of(*ways)


def network(seed):
    d = Draws(seed)
    axes = d.one_of(1, 2, 2, 2, 3)
    largest = d.one_of(6, 12, {1: 3000, 2: 60, 3: 14}[axes])
    data = (d.number(1, 2), d.one_of(3, 16, 32), *(d.number(4, largest) for _ in range(axes)))
    x = layer(d, sym.var("data"), data)
    for _ in range(5):
        shape = shape_of(x, data)
        kinds = (layer, formula, view, other) if shape[1] < 400 else (formula, other)
        x = d.one_of(*kinds)(d, x, shape)
    return exported(x, data, seed)


def sensitivity(export, stock, rounding):
    """How far stock's own result moves when each input has a relative error of about this size."""
    data = export.inputs["data"]
    noisy = (data * (1 + rounding * noise) for noise in normal(*[data.shape] * 3, seed=1))
    return max(largest_error(replace(export, inputs={"data": x}).on_stock(), stock) for x in noisy)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_networks(seed):
    export = network(seed)
    stock = export.on_stock()

    def check(ours, bound, rounding):
        # About one network in a thousand is ill-conditioned, such as by x - mean(x).
        error = largest_error(ours, stock)
        assert error < bound or error < 4 * sensitivity(export, stock, rounding)

    for threads in 1, 3:
        check(export.model(threads=threads).run(**export.inputs), 1e-4, 2**-23)
    check(export.on_stock("core"), 1e-4, 2**-23)
    check(export.model(precision="fastest").run(**export.inputs), 0.1, 2**-8)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_layers_in_int8(seed, tmp_path):
    d = Draws(seed)
    data = (d.number(1, 2), 64, *(d.number(3, 9) for _ in range(d.number(1, 3))))
    x = sym.Convolution(sym.var("data"), kernel=(1,) * (len(data) - 2), num_filter=64)
    terms = formula(d, x, shape_of(x, data))
    # A formula may give only zeros, from which no range can be calibrated.
    x = terms if exported(terms, data, seed).on_stock()[0].any() else terms + x
    for kind in layer, other, layer:
        x = kind(d, x, shape_of(x, data))
    export = exported(x, data, seed)
    small = export.model().quantize(export.inputs)
    (ours,), (stock,) = small.run(**export.inputs), export.on_stock()
    assert "(int8" in small.explain(**export.inputs)
    assert np.linalg.norm(ours - stock) < 0.1 * np.linalg.norm(stock)
    files = tmp_path / "int8-symbol.json", tmp_path / "int8-0000.params"
    small.save(*files)
    np.testing.assert_array_equal(mxnet_core.Model(*files).run(**export.inputs)[0], ours)


@pytest.mark.parametrize(("kernel", "stride", "pad"), [(1, 2, 0), (2, 3, 0), (3, 1, 3)])
def test_a_deconvolution_with_no_int8_kernel_is_not_rounded(kernel, stride, pad):
    window = {"kernel": (kernel,) * 2, "stride": (stride,) * 2, "pad": (pad,) * 2}
    export = exported(sym.Deconvolution(sym.var("data"), num_filter=32, **window), (1, 32, 8, 8))
    with pytest.raises(ValueError, match="no layer to quantize"):
        export.model().quantize(export.inputs)


def test_an_image_keeps_its_channels_last_from_the_first_layer_to_the_last():
    x = sym.Convolution(sym.var("data"), kernel=(3, 3), num_filter=32)
    x = sym.InstanceNorm(sym.pad(x, mode="reflect", pad_width=(0,) * 4 + (1,) * 4))
    x = sym.UpSampling(sym.LRN(x, nsize=3), scale=2, sample_type="nearest")
    x = sym.broadcast_mul(x, x.mean(axis=(2, 3), keepdims=True).sigmoid())
    x = x.reshape((0, -4, 2, -1, -2)).swapaxes(1, 2).reshape((0, -3, -2)).slice_axis(1, 0, 16)
    x = sym.Deconvolution(sym.softmax(x, axis=1), kernel=(2, 2), stride=(2, 2), num_filter=16)
    export = exported(x.transpose((0, 2, 3, 1)), (1, 3, 12, 12))
    model = export.model()
    assert largest_error(model.run(**export.inputs), export.on_stock()) < 1e-5
    plan = model.explain(**export.inputs)
    assert "reorder" not in plan or "oneDNN" in plan


@pytest.mark.parametrize("padded_samples", [0, 1])
def test_a_large_batch_runs_in_slices_if_its_samples_stay_apart(padded_samples):
    x = skipped = sym.Convolution(sym.var("data"), kernel=(1, 1), num_filter=16)
    x = sym.L2Normalization(sym.LRN(sym.InstanceNorm(x), nsize=3), mode="channel")
    x = sym.contrib.BilinearResize2D(x, height=50, width=50)
    x = sym.UpSampling(x, scale=2, sample_type="nearest") + skipped
    x = sym.pad(x, mode="constant", pad_width=(0,) * 4 + (1,) * 4)
    x = sym.Pooling(x, kernel=(6, 6), stride=(6, 6))
    export = exported(x, (17, 3, 100, 100))
    [stock] = export.on_stock()
    # Stock pads only the last axes.
    export.symbol = export.symbol.replace("(0, 0, 0, 0, 1", f"(0, {padded_samples}, 0, 0, 1")
    model = export.model(threads=1)
    [ours] = model.run(**export.inputs)
    assert largest_error([ours[:17]], [stock]) < 1e-5
    assert len(ours) == 17 + padded_samples
    assert (model.explain(**export.inputs).count("Pad") > 1) == (padded_samples == 0)


@pytest.mark.parametrize("seed", SEEDS)
def test_storing_bfloat16_between_layers_changes_no_result(seed):
    d = Draws(seed)
    data = (d.number(1, 2), d.one_of(3, 32), *(d.number(4, 30) for _ in range(d.number(1, 2))))
    values = [sym.var("data")]
    for _ in range(3):
        values.append(layer(d, values[-1], shape_of(values[-1], data)))
        values.append(d.one_of(sym.relu, sym.tanh, lambda y: y * y.clip(0, 1))(values[-1]))
    alone = exported(values[-1], data, seed)
    # An output is stored as float32.
    names = [f"{one.name}_output" for one in values[2::2]]
    both = [alone.model(precision="fastest", outputs=some) for some in (names[-1:], names)]
    stored, plain = (model.run(**alone.inputs)[-1:] for model in both)
    # In float32, an output's layout may change the order of a sum.
    assert largest_error(stored, plain) <= (0 if has_bfloat16() else 1e-5)


def test_a_sum_of_many_layers_is_added_by_those_layers():
    x = sym.Convolution(sym.var("data"), kernel=(1,), num_filter=32)
    terms = [sym.Convolution(x, kernel=(3,), pad=(1,), num_filter=32) for _ in range(4)]
    export = exported(sym.add_n(*terms, x), (1, 3, 500))
    assert largest_error(export.model().run(**export.inputs), export.on_stock()) < 1e-5
    plan = export.model(precision="fastest").explain(**export.inputs)
    assert plan.count("Convolution+elemwise_add") == 3
    assert (plan.count("convert: bfloat16") == 1) == has_bfloat16() or "oneDNN" in plan


def test_bfloat16_is_used_or_refused():
    x = sym.FullyConnected(sym.var("data"), num_hidden=40)
    export = exported(x, (5, 300))
    (stock,), fastest = export.on_stock(), export.model(precision="fastest")
    assert ("(bfloat16)" in fastest.explain(**export.inputs)) == has_bfloat16()
    error = largest_error(fastest.run(**export.inputs), [stock])
    assert 1e-4 < error < 1e-2 if has_bfloat16() else error < 1e-5
    if has_bfloat16():
        asked = export.model(precision="bfloat16").run(**export.inputs)
        np.testing.assert_array_equal(asked, fastest.run(**export.inputs))
    else:
        with pytest.raises(ValueError, match="bfloat16 needs AVX-512 BF16"):
            export.model(precision="bfloat16")
    with pytest.raises(ValueError, match="precision is 'float16', expected one of"):
        export.model(precision="float16")
