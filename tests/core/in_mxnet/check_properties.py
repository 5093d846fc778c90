"""Every operator against stock MXNet, forward and backward, over seeded random requests."""

import itertools
import os
from concurrent.futures import ThreadPoolExecutor

import draws
import numpy as np
import pytest
from draws import Draw
from harness import assert_same, mx, normal, run_nd, run_sym

SEEDS = range(int(os.environ.get("MXNET_CORE_SEEDS", "30")))
SPECIAL = np.float32([np.nan, np.inf, -np.inf])
families = pytest.mark.parametrize("family", draws.FAMILIES)


def stock(op, inputs, attributes):
    """float64 keeps stock off its oneDNN path, which fails on some requests, loses some NaNs,
    and in 3 dimensions averages the last window of `full` differently.

    Its own Deconvolution in turn is wrong with dilation.
    """
    undilated = op == "Deconvolution" and max(attributes["dilate"]) == 1
    if "softmax" in op or undilated or {"avg", "same"} & set(map(str, attributes.values())):
        inputs = [x.astype("float64") if x.dtype == np.float32 else x for x in inputs]
    return run_nd(op, inputs, **attributes)


def core(run, op, inputs, attributes):
    """Without `training`, mx.nd.core_BatchNorm hands a call that learns to stock."""
    told = {"training": True} if op == "BatchNorm" else {}
    return run(f"core_{op}", inputs, **attributes, **told)


def agree(op, inputs, attributes, tolerance=2e-4):
    try:
        ours = core(run_nd, op, inputs, attributes)
        assert_same(ours, stock(op, inputs, attributes), tolerance)
    except AssertionError as error:
        error.add_note(f"{op} of {[value.shape for value in inputs]} with {attributes}")
        raise


@families
def test_family(family):
    for seed in SEEDS:
        agree(*family(Draw(seed)))


@pytest.mark.parametrize("op", draws.UNARY)
def test_unary(op):
    for seed in SEEDS[:3]:
        agree(*draws.unary(Draw(seed), op), tolerance=5e-6)
    agree(op, [np.float32([*SPECIAL, 0, -0.0, 1, -1, 2, -2, 100, -100])], {}, 5e-6)


@pytest.mark.parametrize("op", draws.BINARY)
def test_arithmetic(op):
    for seed in SEEDS[:6]:
        agree(*draws.binary(Draw(seed), op))
    values = np.float32([*SPECIAL, 0, 1, -2])
    pairs = [values.repeat(6), np.tile(values, 6)]
    agree(*((op, [values], {"scalar": 2.0}) if "scalar" in op else (op, pairs, {})))


@families
def test_special_values(family):
    for seed in SEEDS[:12]:
        draw = Draw(seed)
        op, inputs, attributes = family(draw)
        if attributes.get("mode") == "rnn_relu":
            continue  # Here alone, stock's ReLU turns NaN into 0.
        inputs[0].flat[draw.random.integers(inputs[0].size)] = SPECIAL[seed % 3]
        ours, theirs = core(run_nd, op, inputs, attributes)[0], stock(op, inputs, attributes)[0]
        # Whether a sum with an infinity in it ends as NaN depends on its order.
        assert (np.isfinite(ours) == np.isfinite(theirs)).all(), (op, attributes, SPECIAL[seed % 3])
        assert_same([ours[np.isfinite(ours)]], [theirs[np.isfinite(theirs)]], 2e-4)


@families
def test_through_an_executor(family):
    op, inputs, attributes = family(Draw(0))
    assert_same(core(run_sym, op, inputs, attributes), stock(op, inputs, attributes), 2e-4)


@pytest.mark.parametrize("data", [(2, 2), (2, 2, 2), (2, 2, 2, 2), (2, 3, 2, 3), (3, 3, 3, 3, 3)])
def test_prelu_with_every_shape_of_slopes_that_stock_takes(data):
    batch, channels = data[:2]
    for slopes in [(1,), (batch,), (channels,), *itertools.product((1, batch), (1, channels))]:
        agree("LeakyReLU", normal(data, slopes), {"act_type": "prelu"})


@pytest.mark.parametrize("kind", ["avg", "sum"])
@pytest.mark.parametrize("counted", [False, True])
def test_windows_that_lie_outside_the_data(kind, counted):
    window = {"kernel": (2, 1), "stride": (4, 3), "pad": (0, 1), "pooling_convention": "full"}
    agree(
        "Pooling", normal((2, 2, 4, 4)), window | {"pool_type": kind, "count_include_pad": counted}
    )


def test_calls_from_several_threads():
    requests = [family(Draw(seed)) for family in draws.FAMILIES for seed in (0, 1)]

    def run(request):
        op, inputs, attributes = request
        arrays = [mx.nd.array(value, dtype=value.dtype) for value in inputs]
        out = getattr(mx.nd, f"core_{op}")(*arrays, **attributes)
        return (out[0] if isinstance(out, list) else out).asnumpy()

    alone = [run(request) for request in requests]
    with ThreadPoolExecutor(4) as pool:
        assert_same(list(pool.map(run, requests * 8)), alone * 8, tolerance=1e-6)


@pytest.mark.parametrize(
    ("op", "shapes", "attributes", "out"),
    [
        ("Activation", [(0, 3)], {"act_type": "softrelu"}, (0, 3)),
        ("broadcast_mul", [(0, 3), (1, 3)], {}, (0, 3)),
        ("add_n", [(2, 0), (2, 0)], {"num_args": 2}, (2, 0)),
        ("concat", [(0, 2), (0, 3)], {"num_args": 2}, (0, 5)),
        ("transpose", [(0, 2, 3)], {}, (3, 2, 0)),
        ("Flatten", [(0, 2, 3)], {}, (0, 6)),
        ("softmax", [(3, 0)], {}, (3, 0)),
        ("dot", [(2, 0), (0, 3)], {}, (2, 3)),
        ("batch_dot", [(0, 2, 3), (0, 3, 4)], {}, (0, 2, 4)),
        ("Deconvolution", [(0, 2, 3), (2, 4, 2)], {"kernel": 2, "num_filter": 4}, (0, 4, 4)),
        ("Pooling", [(0, 2, 4)], {"kernel": 2}, (0, 2, 3)),
        ("BatchNorm", [(0, 2), (2,), (2,), (2,), (2,)], {}, (0, 2)),
        ("LayerNorm", [(0, 2), (2,), (2,)], {}, (0, 2)),
        ("LRN", [(0, 2, 2, 2)], {"nsize": 3}, (0, 2, 2, 2)),
        (
            "RNN",
            [(3, 0, 1), (12,), (1, 0, 1)],
            {"mode": "gru", "state_size": 1, "num_layers": 1},
            (3, 0, 1),
        ),
    ],
)
def test_empty_data_gives_zeros(op, shapes, attributes, out):
    with mx.np_shape():
        results = core(run_nd, op, [abs(value) for value in normal(*shapes)], attributes)
    assert_same(results, [np.zeros(shape) for shape in [out, *shapes]][: len(results)], 0)


def test_deconvolution_in_three_dimensions_is_the_gradient_of_convolution():
    window = {"kernel": (2, 3, 2), "stride": (2, 1, 2), "pad": (0, 1, 1), "num_group": 2}
    image, weight = normal((2, 6, 6, 5, 4), (4, 3, 2, 3, 2))
    out, grad_image, grad_weight = run_nd(
        "Convolution", [image, weight], num_filter=4, no_bias=True, **window
    )
    arrays = [mx.nd.array(value) for value in (*normal(out.shape, seed=1), weight)]
    for array in arrays:
        array.attach_grad()
    with mx.autograd.record():
        ours = mx.nd.core_Deconvolution(*arrays, num_filter=6, **window)
    ours.backward(mx.nd.array(image))
    results = [ours, *(array.grad for array in arrays)]
    assert_same([result.asnumpy() for result in results], [grad_image, out, grad_weight])


def test_batch_norm_moves_its_statistics_in_training_only():
    def moved(op, **told):
        x, *others = map(mx.nd.array, (*normal((4, 3, 5)), *np.ones((4, 3))))
        x.attach_grad()
        with mx.autograd.record():
            y = op(x, *others, momentum=0.7, output_mean_var=True, **told)
        y[0].backward()
        return [array.asnumpy() for array in (*y, op(x, *others), *others[2:])]

    for told in {}, {"training": True}:
        assert_same(moved(mx.nd.core_BatchNorm, **told), moved(mx.nd.BatchNorm))


def test_layer_norm_shows_its_moments():
    arrays = [mx.nd.array(value) for value in normal((3, 7, 2), 7, 7)]
    ours, theirs = (
        [out.asnumpy() for out in op(*arrays, axis=1, output_mean_var=True)]
        for op in (mx.nd.core_LayerNorm, mx.nd.LayerNorm)
    )
    assert_same(ours, theirs)


def test_rnn_drops_between_layers_and_its_gradient_follows_the_mask():
    x, weights, state = normal((3, 2, 4), 2 * 3 * 4 * 10, (2, 2, 4))
    network = {"mode": "gru", "state_size": 4, "num_layers": 2, "p": 0.5}

    def run(data):
        mx.random.seed(2)
        return run_nd("core_RNN", [data, weights / 3, state], **network)

    (out, grad, *_), (step,) = run(x), normal(x.shape, seed=5)
    change = (run(x + step / 100)[0] - run(x - step / 100)[0]) * 50
    assert (change * normal(out.shape, seed=1)[0]).sum() == pytest.approx((grad * step).sum(), 0.01)
    arrays = [mx.nd.array(value) for value in (x, weights / 3, state)]
    calm = mx.nd.core_RNN(*arrays, **network).asnumpy()
    assert_same([calm], [mx.nd.RNN(*arrays, **network).asnumpy()])
    assert abs(calm - out).max() > 0.01
