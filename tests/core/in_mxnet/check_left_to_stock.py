"""What the core cannot run stays with stock MXNet, and what cannot be done is reported."""

import numpy as np
import pytest
from harness import FLAGS, assert_same, block_of, compiled, mx, normal, operators
from mxnet.contrib import amp, quantization

nn, autograd = mx.gluon.nn, mx.autograd


def dense_layers(core, first, **flags):
    mx.random.seed(1)
    block = nn.HybridSequential()
    block.add(nn.Dense(3, "relu", in_units=5), nn.Dense(2, "tanh", in_units=3))
    block.initialize(mx.init.Normal(1))
    return compiled(block, core, first, **flags)


@pytest.mark.parametrize("flags", FLAGS[:2])
@pytest.mark.parametrize("stypes", [("csr", "default"), ("default", "csr", "row_sparse")])
def test_sparse_inputs(stypes, flags):
    inputs = [mx.nd.array(normal((2, 5))[0]).tostype(stype) for stype in stypes]
    ours, stock = (dense_layers(core, inputs[0], **flags) for core in (True, False))
    assert_same([ours(x).asnumpy() for x in inputs], [stock(x).asnumpy() for x in inputs])


def test_what_follows_a_sparse_product_stays_on_the_core():
    symbol = mx.sym.dot(mx.sym.var("x") * 2, mx.sym.var("w")).tanh()
    arrays = {"x": mx.nd.eye(3).tostype("csr"), "w": mx.nd.array(normal((3, 2))[0])}
    executor = symbol.optimize_for("core").bind(mx.cpu(), arrays)
    assert operators(executor.get_optimized_symbol()) == ["_mul_scalar", "dot", "_core_model"]
    assert_same([executor.forward()[0].asnumpy()], [np.tanh(2 * arrays["w"].asnumpy())])


@pytest.mark.parametrize("stype", ["row_sparse", "csr"])
def test_a_sparse_gradient_from_a_reader(stype):
    def run(core):
        x = mx.nd.array(normal((4, 5))[0])
        block = dense_layers(core, x)
        x.attach_grad()
        with autograd.record():
            y = block(x)
        y.backward(mx.nd.array([[0, 0], [1, 0], [0, 0], [2, 3]]).tostype(stype))
        return [x.grad.asnumpy()]

    assert_same(run(True), run(False))


@pytest.mark.parametrize("dtype", ["float64", "float16", "int32"])
def test_another_type_than_was_optimised_for(dtype):
    x = mx.nd.arange(6).reshape(2, 3)
    block = compiled(block_of(lambda _, x: (x * 2 + x).transpose()), True, x)
    (out,) = (mx.sym.var("x") * 3).transpose().optimize_for("core").eval(x=x.astype(dtype))
    for result in block(x), block(x.astype(dtype)), out:
        assert_same([result.asnumpy()], [3 * x.asnumpy().T])
    assert out.dtype == block(x.astype(dtype)).dtype == np.dtype(dtype)


def test_values_whose_shape_depends_on_the_data():
    block = block_of(lambda front, x, mask: front.contrib.boolean_mask(x * 2, mask).tanh())
    x = mx.nd.arange(6).reshape(3, 2) / 9
    compiled(block, True, x, mx.nd.ones(3))
    for mask in [1, 1, 1], [0, 1, 0]:
        expected = np.tanh(2 * x.asnumpy()[np.array(mask, bool)])
        assert_same([block(x, mx.nd.array(mask)).asnumpy()], [expected])


def test_a_block_with_statistics_is_cast():
    block, x = nn.BatchNorm(in_channels=3), mx.nd.array(normal((2, 3))[0])
    block.initialize()
    expected = compiled(block, True, x)(x).asnumpy()
    block.cast("float64")
    assert_same([block(x.astype("float64")).asnumpy()], [expected])


@pytest.mark.parametrize("flags", [{}, {"inline_limit": 9}])
def test_a_gradient_of_a_gradient(flags):
    def run(core):
        x = mx.nd.array([0.5, 1])
        x.attach_grad()
        block = block_of(lambda _, x: x.sin().sin().sin() if flags else x.sin().sin())
        compiled(block, core, x, **flags)
        with autograd.record():
            (slope,) = autograd.grad(block(x), [x], create_graph=True)
        slope.backward()
        return [x.grad.asnumpy()]

    assert_same(run(True), run(False))


@pytest.mark.parametrize(
    "layer",
    [
        lambda x: mx.sym.LRN(x, nsize=2),
        lambda x: mx.sym.softmax(x, temperature=-2),
        lambda x: mx.sym.Dropout(x, mode="always", p=0).get_internals()[1],
    ],
)
def test_attributes_that_only_stock_takes(layer):
    symbol, x = layer(mx.sym.var("x")).tanh(), mx.nd.array(normal((2, 4, 3, 3))[0])
    ours, stock = (one.eval(x=x)[0].asnumpy() for one in (symbol.optimize_for("core"), symbol))
    assert_same([ours], [stock])


def convolved():
    weight = mx.nd.array(normal((32, 16, 3, 3))[0])
    window = {"kernel": (3, 3), "num_filter": 32, "no_bias": True}
    return mx.nd.Convolution(mx.nd.ones((2, 16, 9, 9)), weight, **window)


def test_writing_over_an_array_in_one_of_stocks_layouts():
    expected, y, z = convolved().relu().asnumpy(), convolved(), convolved()
    assert mx.nd.core_relu(y, out=y) is y
    mx.nd.core_relu(convolved(), out=z)
    assert_same([y.asnumpy(), z.asnumpy()], [expected] * 2)


@pytest.mark.parametrize("flags", FLAGS[:2])
def test_groups_between_stocks_convolutions(flags):
    """Their arrays, and the memory that MXNet uses again, are in the layouts of its oneDNN."""
    window = {"kernel": (3, 3), "pad": (1, 1), "num_filter": 16, "no_bias": True}

    def run(core):
        x = mx.sym.var("x")
        weight = mx.sym.var("weight")
        for _ in range(3):
            layer = mx.sym.Convolution(mx.sym.var("y"), mx.sym.var("w"), **window).tanh()
            layer = layer.optimize_for("core") if core else layer
            x = layer(y=mx.sym.Convolution(x, weight, **window), w=weight)
        arrays = [mx.nd.array(one / 9) for one in normal((2, 16, 7, 7), (16, 16, 3, 3))]
        cached, results = mx.nd.CachedOp(x, list(flags.items())), []
        for array in arrays:
            array.attach_grad("add")
        for _ in range(2):
            with autograd.record():
                y = cached(*arrays)
            y.backward()
            results += [one.asnumpy() for one in (cached(*arrays), *(a.grad for a in arrays))]
        return results

    assert_same(run(True), run(False), 1e-3)


def test_the_backend_of_the_environment(monkeypatch):
    monkeypatch.setenv("MXNET_SUBGRAPH_BACKEND", "core")
    symbol, x = mx.sym.var("x").tanh() * 2, mx.nd.ones(3)
    for executor in symbol.bind(mx.cpu(), [x]), symbol.simple_bind(mx.cpu(), "null", x=(3,)):
        assert operators(executor.get_optimized_symbol()) == ["_core_model"]
        assert_same([executor.forward(x=x)[0].asnumpy()], [np.full(3, 2 * np.tanh(1))])
    block, ran = block_of(lambda _, x: x.tanh() * 2), []
    block.hybridize()
    block.register_op_hook(lambda name, op, array: ran.append(op))
    block(x).wait_to_read()
    assert ran == [b"_core_model"]


@pytest.mark.parametrize(
    "convert",
    [
        lambda *model: quantization.quantize_model(*model, {}, label_names=(), calib_mode="none"),
        lambda *model: amp.convert_model(*model, {}),
    ],
)
def test_quantization_and_amp_name_their_cure(convert):
    symbol = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=2, no_bias=True, name="fc")
    moved, weights = symbol.optimize_for("core"), {"fc_weight": mx.nd.ones((2, 3))}
    with pytest.raises(mx.MXNetError, match=r'on the core.*optimize_for\("stock"\)'):
        convert(moved, weights)
    cured, expected = (convert(one, weights)[0] for one in (moved.optimize_for("stock"), symbol))
    assert operators(cured) == operators(expected) != operators(symbol)


def test_mirroring_is_left_to_stock(monkeypatch):
    monkeypatch.setenv("MXNET_BACKWARD_DO_MIRROR", "1")
    symbol = (mx.sym.Dropout(mx.sym.var("x").relu()) * 1).optimize_for("core")
    with pytest.warns(UserWarning, match="MXNET_BACKWARD_DO_MIRROR"):
        executor = symbol.bind(mx.cpu(), [mx.nd.ones(256)], [mx.nd.zeros(256)])
    out = executor.forward(True)[0].asnumpy()
    executor.backward(mx.nd.ones(256))
    assert_same([executor.grad_arrays[0].asnumpy()], [out])


def test_a_single_operator_is_not_mirrored_on_request():
    x = mx.sym.var("x", shape=(256,))
    symbol = mx.sym.core_Dropout(x, training=True, force_mirroring="True").sin()
    executor = symbol.bind(mx.cpu(), [mx.nd.ones(256)], [mx.nd.zeros(256)])
    kept = executor.forward(True)[0].asnumpy() != 0
    executor.backward(mx.nd.ones(256))
    assert_same([executor.grad_arrays[0].asnumpy()], [kept * 2 * np.cos(2)])
