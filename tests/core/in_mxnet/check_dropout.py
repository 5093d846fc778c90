"""Dropout's masks, and how it learns that a call is for training."""

import numpy as np
import pytest
from harness import FLAGS, assert_matches_stock, assert_same, mx, normal, run_nd, run_sym


def mask(shape=64, **attributes):
    return mx.nd.core_Dropout(mx.nd.ones(shape), mode="always", **attributes).asnumpy()


def drops(block):
    return bool((block(mx.nd.ones(256)).asnumpy() == 0).any())


def setup_function():
    mx.random.seed(1)


@pytest.mark.parametrize("p", [0.1, 0.5, 0.9])
def test_rate_and_scale_are_those_of_stock(p):
    ours = mask(100_003, p=p)
    stock = mx.nd.Dropout(mx.nd.ones(100_003), p=p, mode="always").asnumpy()
    assert_same([np.unique(ours)], [np.unique(stock)], tolerance=1e-6)
    assert np.mean(ours == 0) == pytest.approx(p, abs=0.006)


@pytest.mark.parametrize("run", [run_nd, run_sym])
@pytest.mark.parametrize("axes", [(), (1,)])
def test_backward_uses_the_mask_of_forward(run, axes):
    shape = (3, 5, 1001)
    (x,), (grad_out,) = normal(shape), normal(shape, seed=1)
    out, grad = run("core_Dropout", [x], p=0.25, axes=axes, training=True, cudnn_off=True)
    kept = out != 0
    assert kept.mean() == pytest.approx(0.75, abs=0.03)
    assert_same([out, grad], [x * kept / 0.75, grad_out * kept / 0.75], tolerance=1e-6)


@pytest.mark.parametrize("axes", [(0,), (1,), (2,), (0, 2)])
def test_axes_share_the_mask_as_in_stock(axes):
    def shared(values):
        return [axis for axis in range(3) if not np.ptp(values, axis).any()]

    stock = mx.nd.Dropout(mx.nd.ones((21, 22, 23)), axes=axes, mode="always").asnumpy()
    assert shared(mask((21, 22, 23), axes=axes)) == shared(stock) == list(axes)


def test_dropped_special_values_become_nan_as_in_stock():
    for op in mx.nd.Dropout, mx.nd.core_Dropout:
        assert np.isnan(op(mx.nd.full(64, np.nan), mode="always").asnumpy()).all()
        out = op(mx.nd.full(64, np.inf), mode="always").asnumpy()
        assert {str(value) for value in out} == {"inf", "nan"}


def test_p_of_zero_changes_nothing():
    assert_matches_stock(run_nd, "Dropout", normal((3, 7)), tolerance=0, p=0)


def test_masks_do_not_repeat():
    # With seeds drawn from 4,096 values, about 30 of these would be repeats.
    assert len({mask().tobytes() for _ in range(500)}) == 500


def test_blocks_of_one_mask_do_not_repeat():
    assert len(np.unique(mask((1024, 64)), axis=0)) == 1024


def test_masks_follow_the_seed():
    def masks(seed):
        mx.random.seed(seed)
        return [mask().tobytes() for _ in range(3)]

    assert masks(7) == masks(7)
    assert not set(masks(7)) & set(masks(8))


class Block(mx.gluon.HybridBlock):
    def hybrid_forward(self, front, x):
        return front.core_Dropout(x * 2) / 2


@pytest.mark.parametrize("hybrid", [{"active": False}, *FLAGS])
def test_follows_the_autograd_scope(hybrid):
    block = Block()
    block.hybridize(**hybrid)
    for _ in range(2):
        assert not drops(block)
        with mx.autograd.train_mode():
            assert drops(block)
        with mx.autograd.record():
            assert drops(block)
        with mx.autograd.record(train_mode=False):
            assert not drops(block)


def test_static_shape_follows_recording():
    block = Block()
    block.hybridize(static_alloc=True, static_shape=True)
    x = mx.nd.ones(256)
    x.attach_grad()
    for _ in range(2):
        with mx.autograd.record():
            y = block(x)
        y.backward()
        assert set(y.asnumpy()) == {0, 2}
        assert_same([x.grad.asnumpy()], [y.asnumpy()], tolerance=0)
        assert not drops(block)


def test_the_attribute_overrides_the_scope():
    assert drops(lambda x: mx.nd.core_Dropout(x, training=True))
    with mx.autograd.record():
        assert not drops(lambda x: mx.nd.core_Dropout(x, training=False))


def test_an_executor_trains_without_the_attribute():
    out, grad = run_sym("core_Dropout", [np.ones(256, np.float32)])
    assert set(out) == {0, 2}
    assert_same([grad], [out * normal(256, seed=1)[0]], tolerance=0)
