"""What a Model makes of the order, the names and the types of its inputs."""

import json

import numpy as np
import pytest
from exports import Export
from harness import block_of, mx

x, ids = mx.sym.var("x"), mx.sym.var("ids")
ROWS = np.arange(1000, dtype="f4")[:, None]


def model_of(symbol, params=None, **options):
    return Export.of_symbol(symbol, {}, params).model(**options)


def test_a_blocks_arguments_keep_their_places():
    def backwards(front, *inputs):
        return front.concat(*inputs[::-1], dim=0)

    given = [np.full(1, i, "f4") for i in range(12)]
    model = Export.of_block(block_of(backwards), *given).model()
    assert model.run(*given)[0].tolist() == list(range(12))[::-1]


@pytest.mark.parametrize("dtype", ["u1", "i1", "i4", "i8", "f2", "f8"])
def test_an_input_takes_its_declared_type(dtype):
    model = model_of((mx.sym.var("x", dtype="float32") - 60.5) / 8)
    [y] = model.run(np.array([0, 61, 127], dtype))
    assert (y.dtype, y.tolist()) == ("f4", [-7.5625, 0.0625, 8.3125])


def test_a_conversion_that_would_change_a_value_is_refused():
    model = model_of(mx.sym.var("x", dtype="uint8") + 1)
    assert model.run(np.array([3.0]))[0].tolist() == [4]
    for value in 256, -1, 0.5:
        with pytest.raises(ValueError, match="takes x as uint8, which cannot hold"):
            model.run(np.array([value]))


def test_the_type_of_one_input_leaves_the_others_alone():
    model = model_of(x * mx.sym.var("y", dtype="float32"))
    for a, b in ("x", "y"), ("y", "x"):
        for dtype in "u1", "i8", "f2":
            [product] = model.run(**{a: np.array([3], dtype), b: np.array([0.5001], "f4")})
            assert (product.dtype, product.item()) == ("f4", pytest.approx(1.5003, abs=1e-6))


@pytest.mark.parametrize("dtype", ["f8", "i8"])
def test_an_index_is_never_rounded_to_another(dtype):
    model = model_of(mx.sym.take(x, ids + 0, mode="wrap"), {"x": ROWS})
    try:
        assert model.run(np.array([2**24 + 1], dtype))[0].item() == (2**24 + 1) % 1000
    except ValueError as error:
        assert "beyond 2^24" in str(error)


def test_a_misspelt_name_in_inputs_is_refused():
    with pytest.raises(ValueError, match="no variable named z, which `inputs` lists"):
        model_of(x.relu(), inputs=["z"])


@pytest.mark.parametrize("name", ["größe", "入力", "\N{GRINNING FACE}", 'a"b\\c/'])
@pytest.mark.parametrize("escaped", [True, False])
def test_a_name_in_any_spelling_of_json(name, escaped):
    graph = json.loads(x.relu().tojson())
    graph["nodes"][0]["name"] = name
    model = Export(json.dumps(graph, ensure_ascii=escaped), b"", {}).model()
    assert model.run(**{name: np.array([-1, 2], "f4")})[0].tolist() == [0, 2]


def test_rrelu_as_an_output():
    symbol = mx.sym.LeakyReLU(x, act_type="rrelu", lower_bound=0.25, upper_bound=0.75)
    export = Export.of_symbol(symbol, {"x": np.array([[-2, 2]], "f4")})
    assert [one.tolist() for one in export.on_the_library()][:1] == [[[-1, 2]]]
    assert len(export.on_the_library()) == len(export.on_stock())


def test_a_float32_layer_beside_an_int8_one_reads_float32():
    layer = mx.sym.Convolution(x, mx.sym.var("w"), kernel=(1,), num_filter=8, no_bias=True)
    symbol = mx.sym.Group([layer, mx.sym.take(mx.sym.var("rows"), x.slice(begin=0, end=1))])
    given = np.array([[[0, 1, 333], [2, 998, 999]]], "f4")
    params = {"w": np.ones((8, 2, 1), "f4"), "rows": ROWS}
    model = model_of(symbol, params).quantize([given])
    assert "(int8)" in model.explain(x=given)
    assert model.run(given)[1].ravel().tolist() == given.ravel().tolist()
