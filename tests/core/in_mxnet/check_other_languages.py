"""Training without the Python hooks."""

import ctypes
import re

import numpy as np
import pytest
from exported import FOLDER, SHAPES
from harness import assert_same, mx, operators
from past_the_hooks import as_another_language_would, bound_past_the_hooks


def test_the_c_api_trains_predicts_and_adds(capfd):
    symbol = mx.sym.Dropout(mx.sym.FullyConnected(mx.sym.var("x"), num_hidden=4, name="fc"))
    executor = bound_past_the_hooks(as_another_language_would(symbol), "add", x=(64, 4))
    assert "FullyConnected" not in operators(executor.get_optimized_symbol())
    executor.arg_dict["fc_bias"][:] = 1
    expected = np.zeros(4)
    for training in True, False, True:
        out = executor.forward(training)[0].asnumpy()
        assert set(out.flat) == ({0, 2} if training else {1})
        executor.backward(mx.nd.ones((64, 4)))
        expected += out.sum(0)
    assert_same([executor.grad_dict["fc_bias"].asnumpy()], [expected])
    assert "mxnet-core" not in capfd.readouterr().err


@pytest.mark.parametrize(
    ("optimize", "cure"),
    [
        (as_another_language_would, r'optimize_for\("stock"\) gives, or set training=True'),
        (lambda symbol: symbol.optimize_for("core"), 'MXOptimizeForBackend for "core"'),
    ],
)
def test_what_the_c_api_cannot_train_is_an_error(optimize, cure):
    executor = bound_past_the_hooks(optimize(mx.sym.BatchNorm(mx.sym.var("x"))), "write", x=(64, 4))
    executor.forward(True)
    executor.backward(mx.nd.ones((64, 4)))
    with pytest.raises(mx.MXNetError, match=cure):
        mx.nd.waitall()


def test_an_export_of_version_1_adds_or_is_refused():
    def gradient_after(symbol, passes):
        executor = bound_past_the_hooks(symbol, "add", **SHAPES)
        for array in executor.arg_arrays + executor.aux_arrays:
            array[:] = 0.1
        for _ in range(passes):
            executor.backward([mx.nd.ones_like(out) for out in executor.forward(True)])
        return executor.grad_dict["fullyconnected0_bias"].asnumpy()

    handle, file = ctypes.c_void_p(), bytes(FOLDER / "predicting-1.json")
    mx.base.check_call(mx.base._LIB["MXSymbolCreateFromFile"](file, ctypes.byref(handle)))
    symbol = mx.sym.Symbol(handle)
    thrice = gradient_after(as_another_language_would(symbol), 3)
    once = gradient_after(as_another_language_would(symbol), 1)
    assert once.all()
    assert_same([thrice], [3 * once])
    with pytest.raises(mx.MXNetError, match=r'is "add". Give its symbol to MXOptimizeForBackend'):
        gradient_after(symbol, 1)


def test_a_single_operator_is_refused_until_it_has_been_through_the_backend():
    symbol = mx.sym.core_square(mx.sym.var("x", shape=(1,)))
    guarded = bound_past_the_hooks(as_another_language_would(symbol), "add", x=(1,))
    bare = bound_past_the_hooks(symbol, "add", x=(1,))
    for executor in guarded, guarded, bare:
        executor.forward(True, x=mx.nd.array([3]))
        executor.backward(mx.nd.ones(1))
    assert guarded.grad_arrays[0].asscalar() == 12
    with pytest.raises(mx.MXNetError, match="Give its symbol to MXOptimizeForBackend"):
        bare.grad_arrays[0].asscalar()


@pytest.mark.parametrize(
    "variable", ["MXNET_BACKWARD_DO_MIRROR", "MXNET_EXEC_INPLACE_GRAD_SUM_CAP"]
)
def test_a_variable_leaves_training_to_stock(monkeypatch, capfd, variable):
    symbol = mx.sym.Dropout(mx.sym.var("x").relu()) * 1
    earlier = as_another_language_would(symbol)
    monkeypatch.setenv(variable, "1")
    assert operators(as_another_language_would(symbol)) == operators(symbol)
    assert re.search("leaves this model to stock MXNet: .*" + variable, capfd.readouterr().err)
    executor = bound_past_the_hooks(earlier, "write", x=(8,))
    executor.backward(executor.forward(True))
    with pytest.raises(mx.MXNetError, match="cannot give this model's gradients: .*" + variable):
        mx.nd.waitall()
