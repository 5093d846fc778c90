"""What is not supported is an error that names it."""

import re

import pytest
from harness import mx

CONV = [(1, 4, 5, 5), (2, 4, 3, 3), (2,)]
DENSE = [(2, 3), (4, 3), (4,)]
GRU = {"mode": "gru", "state_size": 1, "num_layers": 1}


def conv(**changes):
    return {"kernel": (3, 3), "num_filter": 2, **changes}


def refused(message):
    return pytest.raises(mx.MXNetError, match=re.escape(message))


@pytest.mark.parametrize(
    ("op", "shapes", "attributes", "message"),
    [
        ("erf", [3], {"alpha": 1}, "the attribute alpha is not supported"),
        ("Dropout", [3], {"p": 1.5}, "p is 1.5"),
        ("Dropout", [3], {"p": float("nan")}, "p is nan"),
        ("Dropout", [3], {"p": "0.5x"}, "p=0.5x is not supported"),
        ("Dropout", [3], {"mode": "never"}, "mode=never is not supported"),
        ("Dropout", [3], {"axes": (1,)}, "axes (1) do not fit"),
        ("FullyConnected", DENSE, {}, "num_hidden is required"),
        ("FullyConnected", DENSE, {"num_hidden": 0}, "num_hidden=0 is not supported"),
        ("FullyConnected", DENSE, {"num_hidden": 5}, "weight has shape (4, 3), expected (5, 3)"),
        ("FullyConnected", [*DENSE[:2], 3], {"num_hidden": 4}, "bias has shape (3), expected (4)"),
        ("FullyConnected", DENSE, {"num_hidden": 4, "flatten": "maybe"}, "flatten=maybe"),
        ("FullyConnected", DENSE[:2], {"num_hidden": 4}, "expects 3 inputs"),
        ("Convolution", CONV, conv(layout="NHWC"), "layout=NHWC is not supported"),
        ("Convolution", CONV, conv(kernel=(3,)), "kernel (3) needs 3 axes"),
        ("Convolution", CONV, conv(kernel=(3, 3, 3, 3)), "needs 1 to 3 axes"),
        ("Convolution", CONV, conv(kernel=(3, 0)), "kernel (3, 0) needs values from 1"),
        ("Convolution", CONV, conv(kernel=(3, 3.5)), "kernel=(3, 3.5) is not supported"),
        ("Convolution", CONV, conv(stride=(0, 1)), "stride (0, 1) needs values from 1"),
        ("Convolution", CONV, conv(stride=(1,)), "stride (1) needs one value for each of 2"),
        ("Convolution", CONV, conv(pad=(-1, 0)), "pad (-1, 0) needs values from 0"),
        ("Convolution", CONV, conv(pad=(2**40, 0)), "a tuple of 32-bit integers"),
        ("Convolution", CONV, conv(pad=(2**20, 2**20)), "too large for MXNet"),
        ("Convolution", CONV, conv(dilate=(3, 3)), "is larger than data"),
        ("Convolution", CONV, conv(num_group=3), "into 3 groups"),
        ("Deconvolution", [CONV[0], (4, 2, 3, 3)], conv(adj=(1, 1)), "must be less than stride"),
        ("Deconvolution", [CONV[0], (4, 2, 3, 3)], conv(target_shape=(9, 9)), "is too large"),
        ("Deconvolution", [CONV[0], (4, 2, 3, 3)], conv(pad=(4, 4)), "leaves nothing of data"),
        ("Pooling", CONV[:1], {"kernel": (6, 6)}, "larger than the padded data"),
        ("Pooling", CONV[:1], {"kernel": (2, 2), "pool_type": "lp"}, "p_value is required"),
        ("Pooling", CONV[:1], {"kernel": (2, 2), "layout": "NWC"}, "layout=NWC does not fit"),
        ("Pooling", CONV[:1], {"kernel": (2, 2), "pooling_convention": "same"}, "one spatial axis"),
        ("LeakyReLU", [3], {"act_type": "mish"}, "act_type=mish is not supported"),
        ("Activation", [3], {}, "act_type is required"),
        ("softmax", [3], {"axis": 1}, "axis 1 does not fit"),
        ("softmax", [3], {"temperature": 0}, "temperature is 0"),
        ("softmax", [3], {"dtype": "float64"}, "dtype=float64 is not supported"),
        ("softmax", [(2, 3), 2], {"use_length": True}, "expected int32 or int64"),
        ("BatchNorm", [(2, 3), 3, 3, 3, 4], {}, "moving_var has shape (4), expected (3)"),
        ("LRN", CONV[:1], {"nsize": 2}, "expected an odd number"),
        ("concat", [3, 3], {}, "num_args is required"),
        ("concat", [(2, 3), (3, 3)], {"num_args": 2}, "a part has shape (3, 3)"),
        ("transpose", [(2, 3)], {"axes": (0, 0)}, "must name each axis"),
        ("Reshape", [(2, 3)], {"shape": (4, -1)}, "cannot reshape (2, 3) by (4, -1)"),
        ("broadcast_add", [2, 3], {}, "do not fit together"),
        (
            "RNN",
            [(1, 1, 1), 12, (1, 1, 1)],
            {**GRU, "lstm_state_clip_min": 0},
            "not a pair of bounds",
        ),
        ("dot", DENSE[:2], {}, "the extents to sum over differ"),
        ("RNN", [(1, 1, 1), 11, (1, 1, 1)], GRU, "parameters has shape (11), expected (12)"),
        ("RNN", [(1, 1, 1), 12, (1, 1, 1)], {**GRU, "projection_size": 2}, "are for lstm only"),
    ],
)
def test_attributes_and_shapes(op, shapes, attributes, message):
    with refused(message):
        getattr(mx.nd, f"core_{op}")(*map(mx.nd.ones, shapes), **attributes).asnumpy()


@pytest.mark.parametrize("dtype", ["float64", "float16", "int32", "uint8", "int64", "bool"])
def test_other_types(dtype):
    with refused(f"dtype {dtype} is not supported"):
        mx.nd.core_tanh(mx.nd.ones(3).astype(dtype)).asnumpy()


@pytest.mark.parametrize("length", [-1, 4, 2**40])
def test_length_outside_the_row(length):
    lengths = mx.nd.array([1, length], dtype="int64")
    with refused("expected 0 to 3"):
        mx.nd.core_softmax(mx.nd.ones((2, 3)), lengths, use_length=True).asnumpy()


def test_sparse_storage():
    with refused("not dense"):
        mx.nd.core_exp(mx.nd.ones((2, 2)).tostype("csr")).asnumpy()


def test_partly_known_data():
    with refused("must be known in full"):
        mx.sym.core_exp(mx.sym.var("x")).infer_shape_partial(x=(0, 2))


def test_layer_that_writes_over_its_input():
    x, weight = mx.nd.ones((2, 2)), mx.nd.ones((2, 2))
    with refused("out overlaps data"):
        mx.nd.core_FullyConnected(x, weight, num_hidden=2, no_bias=True, out=x.detach()).asnumpy()


def test_an_error_is_reported_once():
    with refused("alpha"):
        mx.nd.core_exp(mx.nd.zeros(1), alpha=1)
    with refused("beta") as second:
        mx.nd.core_exp(mx.nd.zeros(1), beta=1)
    assert "alpha" not in str(second.value)
    assert mx.nd.core_exp(mx.nd.zeros(1)).asscalar() == 1


def unranked():
    x, weight = mx.sym.var("x"), mx.sym.var("weight")
    return mx.sym.core_FullyConnected(x, weight, num_hidden=2, no_bias=True)


@pytest.mark.parametrize(
    "infer",
    [
        lambda symbol: symbol.infer_shape(x=(4, 3)),
        lambda symbol: symbol.infer_shape_partial((4, 3)),
        lambda symbol: symbol.simple_bind(mx.cpu(), x=(4, 3)),
        lambda symbol: symbol.optimize_for("core").simple_bind(mx.cpu(), x=(4, 3)),
    ],
)
def test_an_input_of_unknown_rank_never_reaches_mxnets_overrun(infer):
    with pytest.raises(mx.MXNetError, match=r"rank of its input weight.*shape=\(0, 0\)"):
        infer(unranked())


def test_nor_does_one_whose_shape_depends_on_the_data():
    x, y = mx.sym.var("x"), mx.sym.var("y")
    symbol = mx.sym.core_broadcast_add(mx.sym.contrib.boolean_mask(x, x, name="some"), y)
    with pytest.raises(mx.MXNetError, match="rank of its input some"):
        symbol.bind(mx.cpu(), [mx.nd.ones(3), mx.nd.ones(1)])


def test_nor_does_one_in_the_body_of_a_loop():
    weight = mx.sym.var("weight")

    def step(x, states):
        return mx.sym.core_FullyConnected(x, weight, num_hidden=2, no_bias=True), states

    loop, _ = mx.sym.contrib.foreach(step, mx.sym.var("x"), [])
    with pytest.raises(mx.MXNetError, match="rank of its input weight"):
        loop.infer_shape(x=(5, 4, 3))
    assert loop.infer_shape(x=(5, 4, 3), weight=(2, 3))[1] == [(5, 4, 2)]
