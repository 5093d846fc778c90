"""Our operators against MXNet's built-in ones, forward and backward."""

import numpy as np
import pytest
from harness import (
    assert_matches_stock,
    assert_same,
    head_gradients,
    mx,
    normal,
    run_nd,
    run_sym,
)

front_ends = pytest.mark.parametrize("run", [run_nd, run_sym])
unary = pytest.mark.parametrize("op", ["erf", "exp", "tanh"])


@front_ends
@unary
@pytest.mark.parametrize("shape", [(1,), (3, 7), (5, 1, 3, 1, 2, 3), (4097,), (3, 9001)])
def test_unary(run, op, shape):
    assert_matches_stock(run, op, normal(shape), tolerance=2e-6)


@unary
def test_unary_special_values(op):
    values = np.float32([np.nan, np.inf, -np.inf, 0, -0.0, 1e-40, 88, 89, -104, 3e38, -3e38])
    assert_matches_stock(run_nd, op, [values], tolerance=2e-6)


def test_unary_in_place():
    x = mx.nd.array([0, 1])
    mx.nd.core_exp(x, out=x)
    np.testing.assert_allclose(x.asnumpy(), [1, np.e], rtol=1e-6)


@front_ends
@pytest.mark.parametrize("no_bias", [False, True])
@pytest.mark.parametrize(
    ("data", "weight", "flatten"),
    [
        ((1, 1), (1, 1), True),
        ((7, 13), (5, 13), True),
        ((3, 2, 5, 7), (17, 70), True),
        ((3, 2, 5, 7), (17, 7), False),
        ((5,), (3, 1), True),
        ((65, 257), (33, 257), True),
    ],
)
def test_fully_connected(run, data, weight, flatten, no_bias):
    inputs = normal(data, weight, weight[:1])[: 2 if no_bias else 3]
    attributes = {"num_hidden": weight[0], "flatten": flatten, "no_bias": no_bias}
    assert_matches_stock(run, "FullyConnected", inputs, **attributes)


@front_ends
@pytest.mark.parametrize("seed", range(24))
def test_convolution(run, seed):
    generator = np.random.default_rng(seed)
    axes = 1 + seed % 3
    kernel, stride, dilate, pad, extra = (
        generator.integers(low, high, axes)
        for low, high in [(1, 4), (1, 4), (1, 3), (0, 3), (0, 7)]
    )
    groups, channels, filters, batch = generator.choice([1, 1, 2, 3, 8], 4)
    size = (kernel - 1) * dilate + 1 + extra
    no_bias = seed % 2 == 1
    shapes = (batch, groups * channels, *size), (groups * filters, channels, *kernel)
    assert_matches_stock(
        run,
        "Convolution",
        normal(*shapes, groups * filters, seed=seed)[: 2 if no_bias else 3],
        tolerance=3e-4,
        kernel=tuple(kernel),
        stride=tuple(stride),
        dilate=tuple(dilate),
        pad=tuple(pad),
        num_filter=groups * filters,
        num_group=groups,
        no_bias=no_bias,
    )


@pytest.mark.parametrize(
    "attributes",
    [
        {"kernel": 3, "stride": 2, "no_bias": 0},
        {"kernel": [3], "stride": (), "pad": [1], "no_bias": "false"},
        {"kernel": "(3L,)", "layout": "NCW"},
        {"kernel": (3,), "layout": None, "cudnn_tune": "off", "cudnn_off": True, "workspace": 64},
    ],
)
def test_spellings_of_attributes(attributes):
    inputs = normal((2, 3, 9), (4, 3, 3), (4,))
    assert_matches_stock(run_nd, "Convolution", inputs, num_filter=4, **attributes)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_layers_pass_special_values_on(value):
    data, filters, weight, bias = normal((2, 3, 5, 5), (4, 3, 3, 3), (4, 75), (4,))
    data[1, 2, 0, 0] = value
    assert_matches_stock(run_nd, "FullyConnected", [data, weight, bias], num_hidden=4)
    assert_matches_stock(run_nd, "Convolution", [data, filters, bias], num_filter=4, kernel=(3, 3))


@pytest.mark.parametrize(
    ("op", "shapes", "attributes", "out"),
    [
        ("erf", [(0, 3)], {}, (0, 3)),
        ("Dropout", [(2, 0)], {"axes": (1,)}, (2, 0)),
        ("FullyConnected", [(0, 3), (2, 3), (2,)], {"num_hidden": 2}, (0, 2)),
        ("Convolution", [(0, 3, 5), (2, 3, 2), (2,)], {"num_filter": 2, "kernel": 2}, (0, 2, 4)),
    ],
)
def test_empty_data_gives_zero_gradients(op, shapes, attributes, out):
    with mx.np_shape():
        results = run_nd(f"core_{op}", normal(*shapes), **attributes)
    assert_same(results, [np.zeros(shape) for shape in [out, *shapes]], tolerance=0)


def test_scalar():
    with mx.np_shape():
        out = mx.nd.core_exp(mx.nd.ones(())).asnumpy()
    assert_same([out], [np.array(np.e)], tolerance=1e-6)


def test_parameter_shapes_are_inferred():
    with mx.AttrScope(ctx_group="any"):
        weight, bias = mx.sym.var("weight", shape=(0, 0)), mx.sym.var("bias", shape=(0,))
        layer = mx.sym.core_FullyConnected(mx.sym.var("data"), weight, bias, num_hidden=3)
    assert layer.infer_shape(data=(2, 5, 7)) == ([(2, 5, 7), (3, 35), (3,)], [(2, 3)], [])


def test_weight_shared_by_many_layers():
    def gradient(layer):
        x, weight = mx.sym.var("x"), mx.sym.var("weight")
        layers = [layer(x * i, weight, num_hidden=2, no_bias=True) for i in range(1, 10)]
        grad = mx.nd.zeros((2, 2))
        inputs = {"x": mx.nd.ones((2, 2)), "weight": mx.nd.ones((2, 2))}
        executor = mx.sym.add_n(*layers).bind(mx.cpu(), inputs, {"weight": grad})
        executor.forward(is_train=True)
        executor.backward(mx.nd.ones((2, 2)))
        return grad.asnumpy()

    assert_same([gradient(mx.sym.core_FullyConnected)], [np.full((2, 2), 90)])


def test_accumulated_gradient_through_identity():
    x = mx.nd.zeros(2)
    x.attach_grad("add")
    for _ in range(3):
        with mx.autograd.record():
            y = mx.nd.core_exp(mx.nd.identity(x))
        y.backward()
    assert x.grad.asnumpy().tolist() == [3, 3]


class Network(mx.gluon.HybridBlock):
    """Its first layer is always MXNet's, which hands on data in its own oneDNN's layout."""

    def __init__(self, prefix):
        super().__init__()
        self.op_prefix = prefix
        self.first = self.params.get("first_weight", shape=(16, 3, 3, 3))
        self.second = self.params.get("second_weight", shape=(8, 16, 3, 3))
        self.third = self.params.get("third_weight", shape=(2, 8 * 5 * 5))

    def hybrid_forward(self, front, x, first, second, third):
        def op(name):
            return getattr(front, self.op_prefix + name)

        x = front.Convolution(x, first, num_filter=16, kernel=(3, 3), no_bias=True)
        x = op("Convolution")(x, second, num_filter=8, kernel=(3, 3), no_bias=True)
        return op("FullyConnected")(op("tanh")(x), third, num_hidden=2, no_bias=True)


@pytest.mark.parametrize("hybrid", [{"active": False}, {}, {"static_alloc": True}])
def test_gluon_training_follows_stock(hybrid):
    def train(prefix):
        mx.random.seed(3)
        network = Network(prefix)
        network.initialize(mx.init.Xavier())
        network.hybridize(**hybrid)
        trainer = mx.gluon.Trainer(network.collect_params(), "sgd", {"learning_rate": 0.01})
        x, target = map(mx.nd.array, normal((4, 3, 9, 9), (4, 2)))
        losses = []
        for _ in range(8):
            with mx.autograd.record():
                loss = ((network(x) - target) ** 2).sum()
            loss.backward()
            trainer.step(4)
            losses.append(loss.asnumpy())
        return losses

    ours = train("core_")
    assert_same(ours, train(""), tolerance=1e-3)
    assert ours[-1] < ours[0] / 2


def test_selu_has_its_true_derivative():
    """Below zero, stock's is off by 0.05 times the result."""
    x = np.linspace(-4, 3, 50, dtype="f4")[None]
    y, gradient = run_nd("core_LeakyReLU", [x], act_type="selu")
    scale, alpha = 1.0507009873554805, 1.6732632423543772
    head = head_gradients([mx.nd.array(y)])[0].asnumpy()
    assert_same([y], run_nd("LeakyReLU", [x], act_type="selu")[:1])
    assert_same([gradient], [head * scale * np.where(x > 0, 1, alpha * np.exp(x))])
