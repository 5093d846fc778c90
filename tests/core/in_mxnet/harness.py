"""Stock MXNet with the extension loaded, for the checks that run_checks.py runs."""

import json
import os

import mxnet as mx
import numpy as np

# Unless told this, every executor fuses by stock's own backend, which gets a few graphs wrong.
os.environ.setdefault("MXNET_SUBGRAPH_BACKEND", "NONE")
mx.library.load(os.environ["MXNET_CORE_EXTENSION"], verbose=False)

FLAGS = [{}, {"static_alloc": True}, {"static_alloc": True, "static_shape": True}]


def operators(symbol):
    return [node["op"] for node in json.loads(symbol.tojson())["nodes"] if node["op"] != "null"]


def block_of(forward):
    class Block(mx.gluon.HybridBlock):
        def hybrid_forward(self, front, *inputs):
            return forward(front, *inputs)

    return Block()


def compiled(block, core, *inputs, **flags):
    if core:
        block.optimize_for(*inputs, backend="core", **flags)
    else:
        block.hybridize(**flags)
    return block


def normal(*shapes, seed=0):
    generator = np.random.default_rng(seed)
    return [generator.standard_normal(shape).astype(np.float32) for shape in shapes]


def function(front, op):
    return getattr(front, op, None) or getattr(front._internal, op)


def differentiable(op, inputs):
    """Not lengths, nor BatchNorm's moving statistics."""
    return range(3 if "BatchNorm" in op else sum(value.dtype.kind == "f" for value in inputs))


def head_gradients(outs):
    return [mx.nd.array(normal(out.shape, seed=1)[0], dtype=out.dtype) for out in outs]


def run_nd(op, inputs, **attributes):
    """Return the outputs, then the gradient of each input."""
    arrays = [mx.nd.array(value, dtype=value.dtype) for value in inputs]
    wanted = [arrays[i] for i in differentiable(op, inputs)]
    for array in wanted:
        array.attach_grad()
        # Stock's RNN and BatchNorm leave some gradients unwritten, or add to them.
        array.grad[:] = np.nan if op.startswith("core_") else 0
    with mx.autograd.record():
        outs = function(mx.nd, op)(*arrays, **attributes)
    outs = outs if isinstance(outs, list) else [outs]
    results = [out.asnumpy() for out in outs]
    mx.autograd.backward(outs, head_gradients(outs))
    return [*results, *(array.grad.asnumpy() for array in wanted)]


def run_sym(op, inputs, **attributes):
    """The same as run_nd, through a symbol that went through JSON and an executor."""
    arrays = {f"in{i}": mx.nd.array(value, dtype=value.dtype) for i, value in enumerate(inputs)}
    variables = [mx.sym.var(name, shape=array.shape) for name, array in arrays.items()]
    symbol = mx.sym.load_json(function(mx.sym, op)(*variables, **attributes).tojson())
    grads = {f"in{i}": mx.nd.full(inputs[i].shape, np.nan) for i in differentiable(op, inputs)}
    executor = symbol.bind(mx.cpu(), arrays, grads, aux_states=arrays)
    outs = executor.forward(is_train=True)
    executor.backward(head_gradients(outs))
    return [array.asnumpy() for array in (*outs, *grads.values())]


def assert_same(actual, expected, tolerance=1e-4):
    for ours, theirs in zip(actual, expected, strict=True):
        assert ours.shape == theirs.shape
        np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)


def assert_matches_stock(run, op, inputs, tolerance=1e-4, **attributes):
    ours = run(f"core_{op}", inputs, **attributes)
    assert_same(ours, run(op, inputs, **attributes), tolerance)
