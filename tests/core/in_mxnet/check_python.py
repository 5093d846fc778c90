"""The package mxnet_core."""

import copy
import multiprocessing
import os
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import networks
import numpy as np
import pytest
from exports import Export, largest_error
from harness import block_of, compiled, mx, normal

import mxnet_core

nn = mx.gluon.nn
X = mx.sym.var("x")


def model_of(symbol, **options):
    return mxnet_core.Model.from_memory(symbol.tojson(), **options)


def test_many_threads_with_many_shapes():
    images = [normal((1 + i % 3, 3, 10 + i, 10 + i), seed=i)[0] for i in range(6)]
    layers = networks.chain(
        nn.Conv2D(16, 3), nn.BatchNorm(), nn.Conv2D(16, 3), nn.GlobalAvgPool2D(), nn.Dense(3)
    )
    export = networks.exported(layers, images[0])
    expected = [Export(export.symbol, export.params, {"data": one}).on_stock() for one in images]
    model = export.model()
    with ThreadPoolExecutor(8) as pool:
        results = list(
            pool.map(lambda i: model.with_threads(1 + i % 2).run(images[i % 6]), range(120))
        )
    assert max(largest_error(ours, expected[i % 6]) for i, ours in enumerate(results)) < 1e-5


def test_it_releases_the_gil():
    model, (x,) = model_of(mx.sym.dot(mx.sym.dot(X, X), X), threads=1), normal((700, 700))
    running, seen = threading.Event(), []
    watcher = threading.Thread(target=lambda: (running.wait(), seen.append(True)))
    watcher.start()
    # So that the other thread runs only if this one lets go.
    before = sys.getswitchinterval()
    sys.setswitchinterval(100)
    try:
        running.set()
        model.run(x)
        assert seen
    finally:
        sys.setswitchinterval(before)
        watcher.join()


def test_a_contiguous_input_is_not_copied():
    model, x = model_of(X.sum()), np.ones((1000, 1000), np.float32)
    x.flags.writeable = False
    assert "copy" not in model.explain(x) and model.explain(x).endswith("memory: 0 bytes\n")
    tracemalloc.start()
    for array, copied in (x, False), (x.T, True):
        assert model.run(array)[0].tolist() == [1e6]
        assert (tracemalloc.get_traced_memory()[1] > x.nbytes) == copied
    tracemalloc.stop()


def test_inputs_as_people_give_them():
    model, x = model_of(X.sqrt()), np.arange(12.0).reshape(3, 4)
    unaligned = np.frombuffer(b"0" + x.astype("f4").tobytes(), "f4", offset=1).reshape(3, 4)
    for given in (
        x,
        x.tolist(),
        x.astype(">f4"),
        np.asfortranarray(x),
        unaligned,
        *(x.astype(t) for t in "BhiqI"),
    ):
        assert largest_error(model.run(given), [np.sqrt(x, dtype="f4")]) < 1e-6


@pytest.mark.parametrize(
    ("arrays", "named", "message"),
    [
        ([], {}, "x is not given; the inputs are x"),
        ([], {"x": [1], "y": [1]}, "y is not an input; the inputs are x"),
        ([[1]], {"x": [1]}, "x is given twice"),
        ([[1], [2]], {}, "2 arrays are given"),
        ([mx.nd.ones(2)], {}, "x is an array of MXNet's"),
        ([["a"]], {}, "x is <U1, expected one of float32"),
        ([[2**24 + 1]], {}, "cannot hold its integers"),
    ],
)
def test_bad_inputs(arrays, named, message):
    with pytest.raises(ValueError, match=message):
        model_of(X.sqrt()).run(*arrays, **named)


def test_outputs_outlive_the_model_and_later_calls():
    model = model_of(mx.sym.Group([X, X * 2, X * 2]))
    x = np.float32([1, 2])
    first = model.run(x)
    copy.deepcopy(model).run([7.0, 8])
    del model
    first[1] += 1
    x[:] = 0
    assert [one.tolist() for one in first] == [[1, 2], [3, 5], [2, 4]]


def test_the_number_of_threads(monkeypatch):
    assert model_of(X, threads=3).threads == 3
    monkeypatch.setenv("OMP_NUM_THREADS", "5")
    assert model_of(X).threads == 5
    monkeypatch.delenv("OMP_NUM_THREADS")
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert model_of(X).threads == 1
    finally:
        os.sched_setaffinity(0, allowed)
    for threads in -1, 2**32:
        with pytest.raises(ValueError, match=f"threads is {threads}"):
            model_of(X, threads=threads)


def test_a_forked_child_can_run_it():
    model, x = model_of(X.tanh().sum(), threads=2), np.ones(10**6, np.float32)
    expected = model.run(x)[0][0]
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(int(model.run(x)[0][0] != expected))
    )
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


def test_the_report():
    def forward(front, x):
        x = front._internal._scatter_plus_scalar(x.tanh() * 2, scalar=1, name="sparse")
        return front.LRN(x.reshape((1, 2, 2, 1)), nsize=2, name="even").sum(axis=1).relu()

    block, x = block_of(forward), mx.nd.array([[1, 0.5], [0, 2]])
    assert "has not run hybridized" in str(mxnet_core.report(block))
    compiled(block, False, x)(x)
    assert "has not been through optimize_for" in str(mxnet_core.report(block))
    compiled(block, True, x)(x)
    report = mxnet_core.report(block)
    assert [[node.operator for node in group] for group in report.groups] == [
        ["tanh", "_mul_scalar"],
        ["Reshape"],
        ["sum", "relu"],
    ]
    assert str(report).splitlines()[0] == "on the core: 5 nodes in 3 groups"
    assert [(node.operator, reason) for node, reason in report.on_stock] == [
        ("_scatter_plus_scalar", "the core lacks this operator"),
        ("LRN", "nsize is even, expected an odd number"),
    ]
    with mx.autograd.record():
        block(x)
    assert "): the core has it for inference only" in str(mxnet_core.report(block))
    block = compiled(block_of(lambda _, x: x.tanh()), True, x)
    block(x.astype("float64"))
    assert "dtype float64 is not supported" in str(mxnet_core.report(block))
