"""Files of every age and kind, and bad ones."""

import json
import re
import struct
import time

import networks
import numpy as np
import pytest
from exports import Export, largest_error, saved
from harness import mx, normal
from mxnet.contrib import amp

import mxnet_core

nn = mx.gluon.nn
IMAGE, ROWS = normal((2, 3, 8, 8), (4, 6))


def agrees(export, tolerance=1e-5):
    assert largest_error(export.on_the_library(), export.on_stock()) < tolerance


def with_weights(symbol, data):
    arguments, _, states = symbol.infer_shape(data=data.shape)
    names = symbol.list_arguments() + symbol.list_auxiliary_states()
    weights = dict(zip(names, normal(*arguments, *states, seed=2), strict=True))
    kept = {
        k: abs(v) if k.endswith("var") else v
        for k, v in weights.items()
        if not k.endswith(("data", "label"))
    }
    return Export.of_symbol(symbol, {"data": data}, kept)


def classifier():
    x = mx.sym.Convolution(mx.sym.var("data"), kernel=(3, 3), num_filter=4, name="conv")
    x = mx.sym.BatchNorm(x, fix_gamma=False, name="norm")
    x = mx.sym.FullyConnected(
        mx.sym.Activation(x * 2 + x, "relu", name="relu"), num_hidden=5, name="dense"
    )
    return with_weights(mx.sym.SoftmaxOutput(x * 0.1, name="softmax"), IMAGE)


def edited(export, edit):
    graph = json.loads(export.symbol)
    edit(graph)
    return Export(json.dumps(graph), export.params, export.inputs)


def as_of_0_8(graph):
    del graph["attrs"], graph["node_row_ptr"]
    for node in graph["nodes"]:
        attributes = node.pop("attrs", {})
        node["param"] = {} if node["op"] == "null" else attributes
        node["attr"] = {"ctx_group": "stage1", "lr_mult": "0.2"}
        node["attr"] |= {"weight_lr_mult": "1.2"} if node["name"] == "conv" else {}
        node["backward_source_id"] = -1
        node["inputs"] = [
            entry[:2] for entry in node["inputs"][: 3 if node["op"] == "BatchNorm" else 9]
        ]
        node["op"] = {
            "elemwise_add": "_Plus",
            "_mul_scalar": "_MulScalar",
            "SoftmaxOutput": "Softmax",
        }.get(node["op"], node["op"])
    graph["heads"] = [entry[:2] for entry in graph["heads"]]


def as_of_0_9(graph):
    graph["attrs"] = {"mxnet_version": ["int", 904]}
    for node in graph["nodes"]:
        node["attr"] = {
            k: v.replace("(3, 3)", "(3L, 3L)") for k, v in node.pop("attrs", {}).items()
        }


@pytest.mark.parametrize("edit", [as_of_0_8, as_of_0_9])
def test_old_symbols(edit):
    agrees(edited(classifier(), edit))


def test_argmax_before_0_9_5():
    export = edited(Export.of_symbol(mx.sym.var("data").argmax(axis=-1), {"data": ROWS}), as_of_0_9)
    assert export.on_the_library()[0].tolist() == [ROWS.argmax()]


@pytest.mark.parametrize("version", [0, 1])
def test_old_arrays(version):
    weight = ROWS[:2]
    head = struct.pack("<II2q", 0xF993FAC8, 2, 2, 6) if version else struct.pack("<3I", 2, 2, 6)
    array = head + struct.pack("<3i", 2, 1, 0) + weight.tobytes()
    params = struct.pack("<3Q", 0x112, 0, 1) + array + struct.pack("<2Q", 1, 5) + b"arg:w"
    symbol = mx.sym.dot(mx.sym.var("data"), mx.sym.var("w"), transpose_b=True)
    (out,) = Export(symbol.tojson(), params, {"data": ROWS}).on_the_library()
    np.testing.assert_allclose(out, ROWS @ weight.T, 1e-5)


@pytest.mark.parametrize("stype", ["csr", "row_sparse"])
def test_sparse_arrays(stype):
    for dense in ROWS * (ROWS > 0) * np.float32([[1], [0], [1], [1]]), ROWS * 0:
        params = saved({"arg:w": mx.nd.array(dense).tostype(stype)})
        (out,) = mxnet_core.Model.from_memory((mx.sym.var("w") * 1).tojson(), params).run()
        np.testing.assert_array_equal(out, dense)


WINDOW = {"kernel": (3, 3), "stride": (2, 2), "pad": (1, 1)}


@pytest.mark.parametrize(
    ("op", "data", "attributes"),
    [
        ("SoftmaxOutput", ROWS, {"grad_scale": 2, "normalization": "batch"}),
        ("SoftmaxOutput", IMAGE, {"multi_output": True, "use_ignore": True}),
        ("SoftmaxOutput", IMAGE, {"preserve_shape": True}),
        ("LinearRegressionOutput", ROWS, {}),
        ("LogisticRegressionOutput", ROWS, {}),
        ("MAERegressionOutput", ROWS, {}),
        ("SVMOutput", ROWS, {"margin": 2}),
        ("IdentityAttachKLSparseReg", ROWS, {}),
        ("BatchNorm_v1", IMAGE, {"fix_gamma": False}),
        ("_contrib_SyncBatchNorm", IMAGE, {"key": "a", "ndev": 1}),
        ("_contrib_BatchNormWithReLU", IMAGE, {}),
        ("_contrib_gradientmultiplier", ROWS, {"scalar": 3}),
        ("_contrib_round_ste", ROWS, {}),
        ("_contrib_sign_ste", ROWS, {}),
        ("cast_storage", ROWS, {"stype": "default"}),
        ("Convolution_v1", IMAGE, {"num_filter": 2, **WINDOW}),
        *(
            ("Pooling_v1", IMAGE - 1, {"pool_type": kind, **WINDOW, **more})
            for kind in ("max", "avg", "sum")
            for more in ({}, {"pooling_convention": "full"}, {"global_pool": True, "pad": (0, 0)})
        ),
    ],
)
def test_losses_without_labels_and_retired_operators(op, data, attributes):
    front = mx.sym.contrib if op.startswith("_contrib_") else mx.sym
    agrees(
        with_weights(
            getattr(front, op.removeprefix("_contrib_"))(mx.sym.var("data"), **attributes), data
        )
    )


def test_softmax_output_is_over_a_whole_sample():
    """As MXNet defines it. Its oneDNN path takes the last axis alone."""
    (out,) = with_weights(mx.sym.SoftmaxOutput(mx.sym.var("data")), IMAGE).on_the_library()
    np.testing.assert_allclose(
        out, np.exp(IMAGE) / np.exp(IMAGE).sum((1, 2, 3), keepdims=True), 1e-5
    )


def test_a_label_may_be_given():
    model = classifier().model()
    assert (model.input_names, model.output_names) == (["data"], ["softmax_output"])
    assert largest_error(model.run(data=IMAGE, softmax_label=[0, 1]), model.run(IMAGE)) == 0


def convolving():
    def forward(own, _, x):
        x = own.first(x)
        return own.last((x + own.second(x)).relu())

    first = networks.chain(nn.Conv2D(16, 3), nn.BatchNorm(), nn.Activation("relu"))
    last = networks.chain(nn.GlobalAvgPool2D(), nn.Dense(5, "relu"))
    block = networks.Composed(forward, first=first, second=nn.Conv2D(16, 1), last=last)
    return block, networks.exported(block, IMAGE)


def test_float16_parameters():
    _, exact = convolving()
    arrays = {k: v.astype("float16") for k, v in mx.nd.load_frombuffer(exact.params).items()}
    half = Export(exact.symbol, saved(arrays), exact.inputs)
    exact.params = saved({name: one.astype("float32") for name, one in arrays.items()})
    assert largest_error(half.on_the_library(), exact.on_stock()) < 1e-5
    (out,) = half.model().run(IMAGE.astype("float16"))
    assert largest_error([out], [exact.on_stock()[0].astype("float16")]) < 3e-3


def test_float64_is_computed_in_float32_only_if_that_is_asked_for():
    block, _ = convolving()
    block.cast("float64")
    export = Export.of_block(block, IMAGE.astype("float64"))
    with pytest.raises(ValueError, match=r"has float64.*with the precision float32"):
        export.model()
    ours = export.model(precision="float32").run(**export.inputs)
    assert largest_error(ours, export.on_stock()) < 1e-5


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_mixed_precision(dtype):
    _, export = convolving()
    stock = export.on_stock()
    export.symbol = amp.convert_symbol(mx.sym.load_json(export.symbol), dtype).tojson(False)
    assert "amp_cast" in export.symbol
    assert largest_error([export.on_the_library()[0].astype("float32")], stock) < 2e-2


@pytest.mark.parametrize("backend", ["core", "MKLDNN"])
def test_a_model_that_was_exported_from_a_backend(backend):
    _, export = convolving()
    stock = export.on_stock()
    export.symbol = mx.sym.load_json(export.symbol).get_backend_symbol(backend).tojson()
    assert '"subgraphs"' in export.symbol
    assert largest_error(export.on_the_library(), stock) < 1e-5


def test_inner_outputs_and_fed_parameters():
    export = classifier()
    internals = mx.sym.load_json(export.symbol).get_internals()
    inner = Export(
        mx.sym.Group([internals["relu_output"], internals["conv_output"]]).tojson(),
        export.params,
        export.inputs,
    )
    assert (
        largest_error(export.model(outputs=["relu", "conv_output"]).run(IMAGE), inner.on_stock())
        < 1e-5
    )
    model = export.model(inputs=["conv_weight"])
    for weight in normal((4, 3, 3, 3), (4, 3, 3, 3)):
        export.inputs = {"data": IMAGE, "conv_weight": weight}
        assert largest_error(model.run(**export.inputs), export.on_stock()) < 1e-5


@pytest.mark.parametrize(
    "resave", [lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n\r\n")]
)
def test_a_symbol_as_an_editor_saves_it(resave):
    export = classifier()
    assert (
        largest_error(
            Export(resave(export.symbol), export.params, export.inputs).on_the_library(),
            export.on_the_library(),
        )
        == 0
    )


def refusal(tmp_path, symbol, params, **inputs):
    files = tmp_path / "net-symbol.json", tmp_path / "net-0000.params"
    for file, content in zip(files, (symbol, params), strict=True):
        file.write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(ValueError) as error:
        mxnet_core.Model(*files).run(**inputs)
    return str(error.value).replace(f"{tmp_path}/", "")


def test_a_file_that_is_cut_anywhere(tmp_path):
    export = classifier()
    for end in range(1, len(export.symbol), 7):
        message = refusal(tmp_path, export.symbol[:end], export.params)
        assert message == "net-symbol.json: the file is truncated, or corrupt at its end"
    for end in range(8, len(export.params), 7):
        message = refusal(tmp_path, export.symbol, export.params[:end])
        assert re.match("net-0000.params: .*the file is truncated", message)


def change(name, /, **fields):
    return lambda graph: next(node for node in graph["nodes"] if node["name"] == name).update(
        fields
    )


def nested(graph):
    for _ in range(9):
        graph["nodes"][0]["subgraphs"] = [json.loads(json.dumps(graph))]


def lacking(graph):
    change("relu", op="Mish")(graph)
    change("dense", op="Custom")(graph)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lacking, "the core lacks these operators: Custom (dense), Mish (relu)"),
        (change("conv", inputs=[[3, 0, 0]]), "the node conv depends on itself"),
        (change("conv", inputs=[[99, 0, 0]]), "conv reads node 99, and there are 18"),
        (change("conv", inputs=[[0, 0, 0]]), "Convolution conv: expected 3 inputs, got 1"),
        (change("relu", inputs=[[0, 1, 0]]), "Activation relu: data has no output 1"),
        (change("relu", attrs={"act_type": "mish"}), "Activation relu: act_type=mish is not"),
        (
            change("relu", op="split", attrs={"num_outputs": "2000000000"}),
            "more than 4000000 outputs",
        ),
        (change("relu", name=3), "the JSON is corrupt: Line"),
        (
            lambda graph: graph.update(model_type="bert"),
            'not an MXNet symbol: unknown key "model_type"',
        ),
        (lambda graph: graph.pop("heads"), "it has no outputs"),
        (nested, "its subgraphs are nested more than 8 deep"),
    ],
)
def test_a_bad_symbol(tmp_path, edit, message):
    export = edited(classifier(), edit)
    error = refusal(tmp_path, export.symbol, export.params)
    assert error.startswith("net-symbol.json: ") and message in error


def test_files_of_the_wrong_kind_or_past_the_limits(tmp_path):
    export = classifier()
    huge = struct.pack("<3QIiI2q3i", 0x112, 0, 1, 0xF993FAC9, 0, 2, 2**20, 2**20, 1, 0, 0)
    many = '{"nodes": [' + '{"op": "null"},' * 1_000_001
    for symbol, params, message in [
        (export.params, export.symbol, "net-symbol.json: it holds arrays"),
        ("", export.params, "net-symbol.json: it is empty"),
        (export.symbol.encode("utf-16"), export.params, "net-symbol.json: it is in UTF-16"),
        (
            '{"arg_nodes": ' + "[" * 10**6,
            b"",
            "net-symbol.json: its lists are nested more than 8 deep",
        ),
        (many, b"", "net-symbol.json: it has more than 1000000 nodes"),
        (export.symbol, export.symbol, "net-0000.params: it is not an array file"),
        (export.symbol, b"", "net-0000.params: it is not an array file"),
        (export.symbol, huge, "net-0000.params: array 1 of 1: the file is truncated or corrupt"),
        (export.symbol, struct.pack("<3Q", 0x112, 0, 2**40), "the limit is 1000000"),
        (export.symbol, saved([mx.nd.ones(1)]), "its arrays have no names"),
    ]:
        assert message in refusal(tmp_path, symbol, params)
    with (tmp_path / "net-symbol.json").open("wb") as file:
        file.truncate(257 << 20)
    with pytest.raises(ValueError, match="it is over 256 MB"):
        mxnet_core.Model(tmp_path / "net-symbol.json")
    with pytest.raises(FileNotFoundError, match="absent"):
        mxnet_core.Model(tmp_path / "absent.json")


def test_a_region_of_too_many_samples(tmp_path):
    grid = {"pooled_size": (2, 2), "spatial_scale": 1, "sample_ratio": 1025}
    symbol = mx.sym.contrib.ROIAlign(mx.sym.var("data"), mx.sym.var("rois"), **grid)
    assert "sample_ratio is over 1024" in refusal(tmp_path, symbol.tojson(), saved({}))


def test_files_of_two_models(tmp_path):
    export, (block, other) = classifier(), convolving()
    start = "net-0000.params does not fit net-symbol.json: "
    assert refusal(tmp_path, export.symbol, other.params).startswith(
        start + "it lacks conv_weight, conv_bias,"
    )
    block.save_parameters(str(tmp_path / "own"))
    assert "from save_parameters()" in refusal(
        tmp_path, other.symbol, (tmp_path / "own").read_bytes()
    )
    for one, inputs in (other, {}), (export, export.inputs):
        arrays = {
            k: v[:2] if k.endswith("bias") else v
            for k, v in mx.nd.load_frombuffer(one.params).items()
        }
        message = refusal(tmp_path, one.symbol, saved(arrays), **inputs)
        assert re.match(r"net-.* net-.*bias has shape \(\d+\), expected \(\d+\)", message)


def test_loading_grows_with_the_number_of_nodes():
    def seconds(count):
        x = mx.sym.var("data")
        nodes = [{"op": "null", "name": x.name, "inputs": []}]
        arrays = {}
        for i in range(count // 4):
            last, shapes = len(nodes) - 1, {f"w{i}": (6, 6), f"b{i}": (6,)}
            nodes += [{"op": "null", "name": name, "inputs": []} for name in shapes]
            arrays |= {name: mx.nd.zeros(shape) for name, shape in shapes.items()}
            inputs = [[last + k, 0] for k in range(3)]
            nodes.append(
                {
                    "op": "FullyConnected",
                    "name": f"fc{i}",
                    "attrs": {"num_hidden": "6"},
                    "inputs": inputs,
                }
            )
            nodes.append({"op": "tanh", "name": f"tanh{i}", "inputs": [[last + 3, 0]]})
        files, times = (json.dumps({"nodes": nodes, "heads": [[count, 0]]}), saved(arrays)), []
        for _ in range(5):
            start = time.thread_time()
            mxnet_core.Model.from_memory(*files, threads=1).run(ROWS)
            times.append(time.thread_time() - start)
        return min(times)

    small, large = seconds(1000), seconds(10_000)
    print(f"1,000 nodes: {small:.4f} s; 10,000: {large:.4f} s")
    assert large < 20 * small
