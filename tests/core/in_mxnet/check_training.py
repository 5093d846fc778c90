"""Training or inference, and gradients that add up. check_sequences.py has the random cases."""

import numpy as np
import pytest
from harness import FLAGS, assert_same, compiled, mx, normal

nn, autograd = mx.gluon.nn, mx.autograd


def network(*layers):
    mx.random.seed(3)
    block = nn.HybridSequential()
    block.add(*layers)
    block.initialize(mx.init.Normal(0.5))
    return block


@pytest.mark.parametrize("flags", FLAGS)
def test_train_mode_leaves_no_trace(flags):
    block, x = (
        network(nn.BatchNorm(in_channels=8), nn.Dropout(0.5)),
        mx.nd.arange(256).reshape(-1, 8),
    )
    expected = block(x).asnumpy()
    compiled(block, True, x, **flags)
    for _ in range(2):
        with autograd.train_mode():
            assert (block(x).asnumpy() == 0).mean() > 0.3
        assert_same([block(x).asnumpy()], [expected])


def test_module_fits_and_validates_as_stock_does():
    x, weight = normal((64, 6), (3, 6))
    labels = (x @ weight.T).argmax(1)
    hidden = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=8, name="hidden")
    hidden = mx.sym.BatchNorm(hidden, name="norm").relu()
    scores = mx.sym.FullyConnected(hidden, num_hidden=3, name="scores")
    symbol = mx.sym.SoftmaxOutput(scores, name="softmax")

    def fit(symbol):
        mx.random.seed(1)
        module, batches = mx.mod.Module(symbol), lambda: mx.io.NDArrayIter(x, labels, 16)
        module.fit(batches(), batches(), initializer=mx.init.Xavier(), num_epoch=3)
        learnt = [one for part in module.get_params() for _, one in sorted(part.items())]
        return [one.asnumpy() for one in (module.predict(batches()), *learnt)]

    assert_same(fit(symbol.optimize_for("core")), fit(symbol))


@pytest.mark.parametrize("flags", FLAGS)
def test_gradients_add_up_for_parameters_and_inputs(flags):
    def run(core):
        block = network(nn.Dense(4, "tanh", in_units=2), nn.Dense(1, in_units=4))
        block.collect_params().setattr("grad_req", "add")
        x = mx.nd.ones((1, 2))
        x.attach_grad("add")
        compiled(block, core, x, **flags)
        for _ in range(3):
            with autograd.record():
                y = block(x)
            y.backward()
        return [one.asnumpy() for one in (x.grad, block[0].weight.grad(), block[1].bias.grad())]

    assert_same(run(True), run(False))


def by_the_property(parameter, request):
    parameter.grad_req = request


def by_attaching(parameter, request):
    parameter.data().attach_grad(request)


def by_marking(parameter, request):
    autograd.mark_variables([parameter.data()], [parameter.data().zeros_like()], request)


def by_a_list_of_requests(parameter, request):
    autograd.mark_variables([parameter.data()], [parameter.data().zeros_like()], [request])


@pytest.mark.parametrize("flags", FLAGS)
@pytest.mark.parametrize("ask", [by_the_property, by_attaching, by_marking, by_a_list_of_requests])
def test_a_parameter_may_start_and_stop_adding(flags, ask, capfd):
    def run(core):
        block = network(nn.Dense(4, "tanh", in_units=2), nn.Dense(3, "tanh", in_units=4))
        x, seen = mx.nd.ones((1, 2)), []
        compiled(block, core, x, **flags)
        for request in None, "add", "write", "add":
            if request:
                ask(block[1].weight, request)
            for _ in range(2):
                with autograd.record():
                    y = block(x)
                y.backward()
            seen += [one.data().grad.asnumpy() for one in block.collect_params().values()]
        return seen

    ours = run(True)
    assert_same(ours, run(False))
    assert_same([ours[6], ours[10]], [2 * ours[2], ours[2]])
    assert "mxnet-core" not in capfd.readouterr().err


@pytest.mark.parametrize(("request_", "sums"), [("write", 0), ("add", 2)])
def test_only_parameters_that_add_pay_for_a_sum(request_, sums):
    block, x = network(nn.Dense(4, "tanh", in_units=2), nn.Activation("relu")), mx.nd.ones((1, 2))
    block.collect_params().setattr("grad_req", request_)
    compiled(block, True, x)
    ran = set()
    block._cached_op._register_op_hook(lambda name, *_: ran.add(name), False)
    with autograd.record():
        block(x).wait_to_read()
    # The data has a guard too.
    assert sum(b"_core_row" in name for name in ran) == 1 + sums


def test_gradients_of_a_single_operator_add_up():
    x = mx.nd.ones(2)
    x.attach_grad("add")
    for _ in range(3):
        with autograd.record():
            y = mx.nd.core_square(x)
        y.backward()
    assert x.grad.asnumpy().tolist() == [6, 6]


def test_single_operators_in_a_loop_train_and_add():
    def step(row, _):
        return mx.sym.core_Dropout(row), []

    rows, _ = mx.sym.contrib.foreach(step, mx.sym.var("x"), [])
    cached, x = mx.nd.CachedOp(rows), mx.nd.ones((2, 256))
    x.attach_grad("add")
    x.grad[:] = 1
    assert set(cached(x).asnumpy().flat) == {1}
    with autograd.record():
        out = cached(x)
    out.backward()
    assert set(out.asnumpy().flat) == {0, 2}
    assert_same([x.grad.asnumpy()], [1 + out.asnumpy()])


def test_numpy_arrays_stay_numpy_arrays():
    with mx.util.np_shape(), mx.util.np_array():
        block = network(nn.Dense(3, "tanh", in_units=2), nn.Dense(3, in_units=3))
        expected = block(mx.np.ones((2, 2))).asnumpy()
        compiled(block, True, mx.np.ones((2, 2)))
        with autograd.record():
            y = block(mx.np.ones((2, 2)))
        y.backward()
        assert isinstance(y, mx.np.ndarray)
        assert_same([y.asnumpy(), block[1].bias.grad().asnumpy()], [expected, np.full(3, 2)])


def test_a_step_after_one_that_called_a_static_block_twice():
    block, x = network(nn.Dense(2, "tanh", in_units=2), nn.Dense(1, in_units=2)), mx.nd.ones((1, 2))
    compiled(block, True, x, **FLAGS[-1])
    for calls in 2, 1, 1:
        with autograd.record():
            outs = [block(x) for _ in range(calls)]
        autograd.backward(outs)
        assert block[1].bias.grad().asscalar() == calls


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("training", [False, True])
def test_the_option_outweighs_the_call(training, dtype):
    symbol = mx.sym.Dropout(mx.sym.var("x").relu()).optimize_for("core", training=training)
    executor = symbol.bind(mx.cpu(), [mx.nd.ones(256, dtype=dtype)])
    for mode in False, True:
        assert set(executor.forward(mode)[0].asnumpy()) == ({0, 2} if training else {1})
