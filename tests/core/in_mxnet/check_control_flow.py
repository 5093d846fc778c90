"""foreach, while_loop and cond, operators whose shapes depend on the data, and the caller's own."""

import json
import pickle
import threading

import numpy as np
import pytest
from check_layouts import exported
from exports import Export, largest_error
from harness import mx, normal

import mxnet_core

sym, flow = mx.sym, mx.sym.contrib


def lstm():
    cell = mx.gluon.rnn.LSTMCell(16, input_size=5, prefix="cell_")
    states = [sym.var(name, shape=(3, 16)) for name in ("h", "c")]
    outputs, last = flow.foreach(cell, sym.var("data"), states)
    return sym.Group([sym.FullyConnected(outputs, num_hidden=2, flatten=False), *last])


def two_sequences_and_no_state():
    x = sym.var("data")
    return sym.Group(
        flow.foreach(lambda xs, _: ([xs[0] * xs[1], xs[1].sum()], []), [x, x.exp()], [])[0]
    )


def nested():
    def outer(row, total):
        _, inner = flow.foreach(lambda x, s: ([], sym.tanh(s + x)), row, total)
        return inner * 2, inner

    x = sym.var("data")
    return sym.Group(flow.foreach(outer, x, x.sum(axis=(0, 1))))


def halving():
    def step(x, count):
        return [], [x / 2, count + 1]

    _, last = flow.while_loop(
        lambda x, _: x.abs().max() > 0.1, step, [sym.var("data"), sym.zeros(1)], 50
    )
    return sym.Group(last)


def counted():
    x = sym.var("data")
    outputs, last = flow.while_loop(
        lambda i: i < 100, lambda i: (x.take(i), [i + 1]), [sym.zeros(1)], 4
    )
    return sym.Group([outputs, *last])


def branches():
    x = sym.var("data")
    return (
        flow.cond(
            x.sum() > 0,
            lambda: sym.FullyConnected(
                x, sym.var("weight", shape=(3, 15)), no_bias=True, num_hidden=3
            ),
            lambda: x.max(axis=2),
        )
        + 1
    )


def everything_within_foreach(loop=flow.foreach):
    def step(x, total):
        _, [small] = flow.while_loop(lambda y: y.max() > 0.2, lambda y: ([], [y / 3]), [x], 9)
        chosen = flow.cond(x.sum() > 0, lambda: total + small, lambda: total - x)
        return chosen, chosen

    x = sym.var("data")
    return sym.Group(loop(step, x, x.sum(axis=0)))


def masked_twice():
    x = sym.var("data").reshape((-1, 5))
    some = flow.boolean_mask(x, x.sum(axis=1) > -1).exp()
    return sym.Group([flow.boolean_mask(some, some.max(axis=1) > 1) * 2, some, x])


GRAPHS = [
    lstm,
    two_sequences_and_no_state,
    nested,
    halving,
    counted,
    branches,
    masked_twice,
]


def export_of(make, seed=0):
    symbol = make()
    shapes = {"data": (7, 3, 5), "h": (3, 16), "c": (3, 16), "weight": (3, 15)}
    shapes |= {f"cell_{k}_weight": (64, n) for k, n in (("i2h", 5), ("h2h", 16))}
    shapes |= {"cell_i2h_bias": (64,), "cell_h2h_bias": (64,)}
    names = symbol.list_arguments()
    wanted = [shapes.get(name) or ((2, 16) if "weight" in name else (2,)) for name in names]
    arrays = dict(zip(names, normal(*wanted, seed=seed), strict=True))
    return Export.of_symbol(symbol, {"data": arrays.pop("data")}, arrays)


@pytest.mark.parametrize("make", GRAPHS)
def test_it_gives_stocks_results_also_once_saved(make):
    for seed in range(4):
        export = export_of(make, seed)
        stock, model = export.on_stock(), export.model()
        assert model.output_names == mx.sym.load_json(export.symbol).list_outputs()
        for one in model, model, pickle.loads(pickle.dumps(model)):
            assert largest_error(one.run(export.inputs), stock) < 1e-5
        assert largest_error(export.on_stock("core"), stock) < 1e-5
        assert model.profile(export.inputs)


def test_foreach_may_hold_the_other_two_although_stocks_cannot():
    def unrolled(step, data, state):
        outputs = []
        for row in data.split(7, axis=0, squeeze_axis=True):
            output, state = step(row, state)
            outputs.append(output)
        return sym.stack(*outputs), state

    stock = export_of(lambda: everything_within_foreach(unrolled)).on_stock()
    assert largest_error(export_of(everything_within_foreach).on_the_library(), stock) < 1e-5


def test_a_wrong_shape_in_a_loop_names_the_input():
    with pytest.raises(ValueError, match=r"the inputs data \(7, 3, 4\) do not fit the model: "):
        export_of(lstm).model().run(*normal((7, 3, 4)))


def test_a_model_serves_other_lengths_and_many_threads():
    model, results = export_of(lstm).model(), {}
    exports = [export_of(lstm) for _ in range(6)]
    for length, export in enumerate(exports):
        export.inputs["data"] = export.inputs["data"][: length + 1]
    callers = [
        threading.Thread(target=lambda e=e: results.update({id(e): model.run(e.inputs)}))
        for e in exports
    ]
    for act in threading.Thread.start, threading.Thread.join:
        list(map(act, callers))
    assert all(largest_error(results[id(e)], e.on_stock()) < 1e-5 for e in exports)
    assert "_foreach" in model.explain(exports[0].inputs)
    assert [one.shape for one in model.run(np.zeros((0, 3, 5)))] == [(0, 3, 2), (3, 16), (3, 16)]


def test_an_initial_state_takes_its_batch_from_the_body():
    x = sym.var("data")
    total = flow.foreach(lambda step, s: ([], s + step), x, sym.zeros((0, 5)))[1]
    [data] = normal((7, 3, 5))
    [ours] = Export.of_symbol(total, {"data": data}).on_the_library()
    np.testing.assert_allclose(ours, data.sum(0), atol=1e-5)


def test_the_steps_that_a_loop_does_not_take_are_zero():
    outputs, _ = flow.while_loop(lambda x: x < 3, lambda x: (x * 10, [x + 1]), [sym.var("data")], 5)
    model = Export.of_symbol(outputs, {}).model()
    assert model.run([1.0])[0].ravel().tolist() == [10, 20, 0, 0, 0]
    assert model.run([3.0])[0].ravel().tolist() == [0] * 5


def test_a_loop_that_does_not_end_is_stopped():
    _, [last] = flow.while_loop(lambda x: x, lambda x: ([], [x + 0]), [sym.var("data")], 2**31 - 1)
    with pytest.raises(ValueError, match="more than 1000000 steps"):
        Export.of_symbol(last, {}).model(threads=1).run([1.0])


def test_each_step_draws_anew():
    drawn, _ = flow.foreach(lambda x, _: (sym.random.uniform_like(x), []), sym.var("data"), [])
    export = Export.of_symbol(drawn, {}, {"data": np.zeros((6, 4), "f4")})
    model = export.model(seed=3)
    assert len(np.unique([model.run()[0], model.run()[0]])) == 48
    np.testing.assert_array_equal(*(export.model(seed=3).run()[0] for _ in range(2)))


def test_a_model_with_a_mask_is_quantized_but_has_no_one_plan():
    x = sym.Convolution(sym.var("data"), kernel=(3, 3), num_filter=32)
    export = exported(sym.Convolution(x, kernel=(1, 1), num_filter=8), (4, 16, 6, 6))
    last = mx.sym.load_json(export.symbol)
    export.symbol = flow.boolean_mask(last, last.max(axis=(1, 2, 3)) > 0).tojson()
    small = export.model().quantize(export.inputs)
    assert 0 < largest_error(small.run(export.inputs), export.on_stock()) < 0.05
    assert any("int8" in step.operators for step in small.profile(export.inputs))
    with pytest.raises(ValueError, match="depend on the data"):
        small.explain(export.inputs)


def with_own_nodes():
    nodes = [
        {"op": "null", "name": "data", "inputs": []},
        {"op": "Custom", "name": "top", "inputs": [[0, 0]], "attrs": {"op_type": "top", "k": "2"}},
        {"op": "exp", "name": "exp", "inputs": [[1, 0]]},
        {"op": "_contrib_Twice", "name": "twice", "inputs": [[2, 0], [1, 1]]},
    ]
    return json.dumps({"nodes": nodes, "heads": [[3, 0], [1, 1]]})


def top(x, k):
    places = np.argsort(-x)[: int(k)]
    return x[places], places


def twice(values, places):
    return np.tile(values + places, 2)


def test_the_callers_operators_run_and_are_pickled():
    model = mxnet_core.Model.from_memory(
        with_own_nodes(), operators={"top": top, "_contrib_Twice": twice}
    )
    copy = pickle.loads(pickle.dumps(model))
    for one in model.with_threads(1), copy:
        both, places = one.run(np.float32([0, -1, 1]))
        np.testing.assert_allclose(both, [np.e + 2, 1] * 2)
        assert (both.dtype, places.dtype, places.tolist()) == ("float32", "int64", [2, 0])


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda x, k: 1 / 0, ZeroDivisionError, "division"),
        (lambda x: x, TypeError, "'k'"),
        (lambda x, k: x, ValueError, "Custom top: it gave 1 outputs, and the model reads 2"),
        (lambda x, k: None, ValueError, "the operator top returned None"),
    ],
)
def test_a_fault_in_the_callers_operator_reaches_the_caller(function, error, message):
    model = mxnet_core.Model.from_memory(
        with_own_nodes(), operators={"top": function, "_contrib_Twice": twice}
    )
    with pytest.raises(error, match=message):
        model.run([1.0, 2.0])
    with pytest.raises(ValueError, match="not an input"):
        model.run(other=[1.0])


def test_the_callers_operator_may_be_in_a_loop_and_run_a_model():
    inner = Export.of_symbol(sym.var("data") + 1, {}).model()
    steps, _ = flow.foreach(lambda x, _: (sym.erf(x), []), sym.var("data"), [])
    model = Export.of_symbol(steps, {}).model(operators={"erf": inner.run})
    assert model.run([[1.0], [5.0]])[0].tolist() == [[2], [6]]


def test_missing_operators_are_named_by_their_types():
    with pytest.raises(
        ValueError, match=r"lacks these operators: _contrib_Twice \(twice\), top \(top\)"
    ):
        mxnet_core.Model.from_memory(with_own_nodes())
