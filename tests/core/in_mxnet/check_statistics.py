"""A BatchNorm that learns on the core moves its statistics just when stock's does."""

import gc
import sys
import warnings

import pytest
from harness import FLAGS, assert_same, compiled, mx, normal

nn, autograd = mx.gluon.nn, mx.autograd
DATA = normal((4, 3, 5, 5), (4, 3, 5, 5))


def network(core, flags, first=()):
    mx.random.seed(3)
    block = nn.HybridSequential()
    block.add(nn.BatchNorm(**dict(first)), nn.Conv2D(8, 3), nn.BatchNorm(), nn.Activation("relu"))
    block.add(nn.Conv2D(8, 1), nn.BatchNorm(), nn.Dense(2))
    block.initialize(mx.init.Normal(0.5))
    block(mx.nd.array(DATA[0]))
    return compiled(block, core, mx.nd.array(DATA[0]), **flags)


def recorded(block, x=None, **mode):
    with autograd.record(**mode):
        return block(mx.nd.array(DATA[0]) if x is None else x).tanh()


def step(block):
    recorded(block).backward()


def no_backward_pass(block):
    recorded(block).wait_to_read()


def two_backward_passes(block):
    y = recorded(block)
    y.backward(retain_graph=True)
    y.backward()


def another_block_between(block):
    y = recorded(block)
    step(network(True, {}))
    y.backward()


def hybridized_again_between(block):
    y = recorded(block)
    block.hybridize(False)
    another_block_between(network(True, {}))
    y.backward()


def predicting(block):
    recorded(block, train_mode=False).backward(train_mode=False)


def only_forward_predicts(block):
    recorded(block, train_mode=False).backward()


def only_backward_predicts(block):
    recorded(block).backward(train_mode=False)


def gradient_of_the_data(block):
    x = mx.nd.array(DATA[1])
    x.attach_grad()
    with autograd.record():
        y = recorded(block, x * 2)
    return autograd.grad(y, [x])


def gradient_of_a_late_weight(block):
    return autograd.grad(recorded(block), [block[4].weight.data()])


def gradient_of_a_late_weight_and_a_later_factor(block):
    factor = mx.nd.ones(1)
    factor.attach_grad()
    with autograd.record():
        y = recorded(block) * factor
    return autograd.grad(y, [block[4].weight.data(), factor])


def gradient_of_a_late_weight_and_an_earlier_factor(block):
    factor = mx.nd.ones(1)
    factor.attach_grad()
    with autograd.record():
        y = recorded(block, mx.nd.array(DATA[1]) * factor)
    return autograd.grad(y, [block[4].weight.data(), factor])


def seen(use, core, flags, **options):
    block, results = network(core, flags, **options), []
    parameters = block.collect_params().values()
    for _ in range(2):
        with warnings.catch_warnings(action="error"):
            arrays = [*(use(block) or ()), *(one.data() for one in parameters)]
        arrays += [one.grad() for one in parameters if one.grad_req != "null"]
        results += [one.asnumpy() for one in arrays]
    return results


@pytest.mark.parametrize("flags", FLAGS[:2])
@pytest.mark.parametrize(
    "use",
    [
        *(step, no_backward_pass, two_backward_passes, another_block_between),
        *(hybridized_again_between, predicting, only_forward_predicts, only_backward_predicts),
        *(gradient_of_the_data, gradient_of_a_late_weight),
        gradient_of_a_late_weight_and_a_later_factor,
        gradient_of_a_late_weight_and_an_earlier_factor,
    ],
)
def test_as_stock(use, flags):
    assert_same(seen(use, True, flags), seen(use, False, flags), 1e-3)


@pytest.mark.parametrize("use", [step, gradient_of_the_data])
def test_one_without_parameters_is_left_to_stock_alone(use):
    first = {"scale": False, "center": False}
    assert_same(seen(use, True, {}, first=first), seen(use, False, {}, first=first), 1e-3)


def test_a_frozen_body_sends_the_model_to_stock():
    def run(core):
        block = network(core, {})
        step(block)
        block[:3].collect_params().setattr("grad_req", "null")
        step(block)
        return [one.data().asnumpy() for one in block.collect_params().values()]

    with pytest.warns(UserWarning, match="neither gamma nor beta"):
        assert_same(run(True), run(False), 1e-3)


def test_two_calls_that_the_gradient_enters_unequally_far_are_refused():
    block = network(True, {})
    with autograd.record():
        y = recorded(block, mx.nd.array(DATA[0]) * recorded(block).sum())
    with pytest.raises(mx.MXNetError, match="two calls of one block"):
        autograd.grad(y, [block[4].weight.data()])


def test_a_reshaped_executor_learns():
    symbol = mx.sym.BatchNorm(mx.sym.var("x").relu(), momentum=0.5).optimize_for("core")
    executor = symbol.simple_bind(mx.cpu(), x=(400, 300)).reshape(x=(200, 300))
    for expected in 2, 3, 3.5:
        executor.forward(True, x=mx.nd.full((200, 300), 4))
        executor.backward(mx.nd.ones((200, 300)))
        assert set(executor.aux_arrays[0].asnumpy()) == {expected}


def test_the_statistics_of_a_dropped_block_are_let_go():
    learners = sys.modules["mxnet_core_hooks.running_stats"].RECORDED
    counts = []
    for _ in range(4):
        gc.collect()
        step(network(True, {}))
        counts.append(len(learners))
    assert counts[-1] <= counts[0]


@pytest.mark.parametrize("beside", [0, 1])
def test_one_whose_gradient_is_blocked(beside):
    x = mx.sym.var("x").tanh()
    blocked = mx.sym.BatchNorm(x, name="norm").relu()
    symbol = mx.sym.Group([mx.sym.stop_gradient(blocked), *[x * 2] * beside])

    def statistics(model):
        executor = model.simple_bind(mx.cpu(), x=DATA[0].shape)
        executor.backward(executor.forward(True, x=DATA[0]))
        mx.nd.waitall()
        return [one.asnumpy() for one in executor.aux_arrays]

    assert_same(statistics(symbol.optimize_for("core")), statistics(symbol))
