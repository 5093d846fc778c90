"""Models that earlier releases exported from the core."""

import pytest
from draws import Draw
from exported import FOLDER, OPTIONS, SHAPES, model
from exports import Export, largest_error, saved
from harness import assert_same, mx, operators

STOCK = model()


def arrays():
    draw = Draw(0)
    args, _, aux = STOCK.infer_shape(**SHAPES)
    shapes = zip(STOCK.list_arguments() + STOCK.list_auxiliary_states(), args + aux, strict=True)
    return {name: mx.nd.array(draw.uniform(shape, 0.1, 0.5)) for name, shape in shapes}


def exported(name):
    return mx.sym.load(str(FOLDER / f"{name}-1.json"))


@pytest.mark.parametrize("name", OPTIONS)
def test_in_an_executor(name):
    symbol, given = exported(name), arrays()
    by_place = [given[name] for name in symbol.list_arguments()]
    executor = symbol.bind(mx.cpu(), by_place, aux_states=given)
    assert "_core_model" in operators(executor.get_optimized_symbol())
    assert list(executor.output_dict) == symbol.list_outputs()
    stock = STOCK.bind(mx.cpu(), arrays(), aux_states=arrays()).forward(name == "training")
    assert_same([out.asnumpy() for out in executor.forward()], [out.asnumpy() for out in stock])


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("name", ["plain", "training"])
def test_an_executor_trains_and_is_reshaped_with_its_arrays_by_place(monkeypatch, name, mirrored):
    def run(symbol):
        given, names = arrays(), symbol.list_arguments()
        states = symbol.list_auxiliary_states()
        # Stock's flip does not add.
        requests = ["null" if key in ("side", "scale") else "add" for key in names]
        by_place = [given[key] for key in names]
        grads = list(map(mx.nd.zeros_like, by_place))
        first = symbol.bind(mx.cpu(), by_place, grads, requests, [given[key] for key in states])
        assert all(a is b for a, b in zip(first.arg_arrays, by_place, strict=True))
        second = first.reshape(**SHAPES)
        for executor in first, second:
            executor.backward([mx.nd.ones_like(out) for out in executor.forward(True)])
        learnt = sorted(set(names) - {"side", "scale"})
        results = [second.grad_dict[key] for key in learnt]
        results += [second.arg_dict[key] for key in sorted(names)]
        results += [second.aux_dict[key] for key in sorted(states)]
        return [one.asnumpy() for one in second.outputs + results], second.get_optimized_symbol()

    expected, _ = run(STOCK)
    if mirrored:
        monkeypatch.setenv("MXNET_BACKWARD_DO_MIRROR", "1")
    ours, bound = run(exported(name))
    assert ("_core_model" in operators(bound)) == (name == "training" or not mirrored)
    assert_same(ours, expected, 1e-3)


@pytest.mark.parametrize("name", OPTIONS)
def test_a_block_predicts_and_adds_gradients(name):
    def run(symbol):
        given = arrays()
        block = mx.gluon.SymbolBlock(symbol, list(map(mx.sym.var, SHAPES)))
        for parameter in block.collect_params().values():
            parameter._load_init(given[parameter.name], mx.cpu())
        learnt = block.collect_params("(?!.*moving)")
        learnt.setattr("grad_req", "add")
        block.hybridize(static_alloc=True, static_shape=True)
        inputs, training = [given[name] for name in SHAPES], name != "predicting"
        for _ in range(2):
            with mx.autograd.record(training):
                outs = block(*inputs)
            mx.autograd.backward(outs, train_mode=training)
        with mx.autograd.pause(train_mode=name == "training"):
            outs += block(*inputs)
        # Stock's flip does not add.
        grads = [learnt[key].grad() for key in sorted(learnt) if key != "scale"]
        return [one.asnumpy() for one in outs + grads]

    assert_same(run(exported(name)), run(STOCK), 1e-3)


def test_it_is_converted_when_it_is_loaded():
    text = (FOLDER / "plain-1.json").read_text()
    for symbol in exported("plain"), mx.sym.load_json(text):
        assert symbol.list_arguments() == STOCK.list_arguments()
        assert symbol.list_outputs() == STOCK.list_outputs()


def test_it_can_be_taken_off_the_core_or_grouped_anew():
    symbol = exported("plain")
    assert operators(symbol.optimize_for("stock")) == operators(STOCK)
    assert symbol.optimize_for("core").list_outputs() == STOCK.list_outputs()


@pytest.mark.parametrize("name", OPTIONS)
def test_without_mxnet(name):
    given = arrays()
    inputs = {key: given.pop(key).asnumpy() for key in SHAPES}
    ours = Export((FOLDER / f"{name}-1.json").read_text(), saved(given), inputs).on_the_library()
    stock = STOCK.bind(mx.cpu(), arrays(), aux_states=arrays()).forward(name == "training")
    assert largest_error(ours, [out.asnumpy() for out in stock]) < 1e-5
