"""Nodes that stock cannot take back, where MXNet sums gradients in place or mirrors nodes.

MXNet reads its limit for such sums once, so this is a program. With an argument, it loads late.
"""

import importlib
import sys

import mxnet as mx
import numpy as np
from past_the_hooks import as_another_language_would, bound_past_the_hooks

READERS = 12


def model(norm):
    x = mx.sym.var("x", shape=(4, 3))
    terms = []
    for i in range(READERS):
        names = ("gamma", "beta", "mean", "var")
        weights = [mx.sym.var(f"{name}{i}", shape=(3,)) for name in names]
        terms.append((norm(x, *weights, fix_gamma=False) * (1 + i / READERS)).sin())
    return mx.sym.add_n(*terms)


def value_of(name, shape):
    return mx.nd.array(np.random.default_rng(list(name.encode())).uniform(0.5, 1.5, shape))


def trained(executor):
    """The gradients and the statistics, after two steps."""
    for name, array in {**executor.arg_dict, **executor.aux_dict}.items():
        array[:] = value_of(name, array.shape)
    for _ in range(2):
        executor.forward(True)
        executor.backward(mx.nd.ones((4, 3)))
    results = {**executor.grad_dict, **executor.aux_dict}
    return [results[name].asnumpy() for name in sorted(results)]


def trained_as_a_block(symbol):
    block = mx.gluon.SymbolBlock(symbol, [mx.sym.var("x")])
    for name, parameter in block.collect_params().items():
        parameter._load_init(value_of(name, (3,)), mx.cpu())
    block.hybridize()
    x = value_of("x", (4, 3))
    x.attach_grad("add")
    for _ in range(2):
        with mx.autograd.record():
            y = block(x)
        y.backward()
    return [x.grad.asnumpy()]


def bound(symbol):
    return symbol.simple_bind(mx.cpu(), "add", x=(4, 3))


stock = model(mx.sym.BatchNorm)
if sys.argv[1:]:
    bound(stock)
harness = importlib.import_module("harness")
expected = trained(bound(stock))
pinned = stock.optimize_for("core", training=True)
single = model(lambda *inputs, **more: mx.sym.core_BatchNorm(*inputs, training=True, **more))
for symbol in pinned, single:
    harness.assert_same(trained(bound(symbol)), expected, 1e-3)
    harness.assert_same(trained_as_a_block(symbol), expected[-1:], 1e-3)
try:
    outside = bound_past_the_hooks(as_another_language_would(pinned), "add", x=(4, 3))
    harness.assert_same(trained(outside), expected, 1e-3)
    print("right outside Python")
except mx.MXNetError as error:
    print(error)
