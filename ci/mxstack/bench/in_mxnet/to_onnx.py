"""Converts a network to ONNX with MXNet's exporter, corrected where that fails or slows a peer."""

import json
from pathlib import Path
from typing import Any
from unittest.mock import patch

import mxnet as mx
import numpy as np
import onnx
from mxnet.onnx.mx2onnx._export_onnx import MXNetGraph
from mxnet.onnx.mx2onnx._op_translations._op_translations_opset13 import get_inputs
from onnx import helper, numpy_helper

from mxstack.bench.in_mxnet.networks import Arrays, Network

OPERATOR_SET = 13
# MXNet's defaults, where the exporter assumes others.
DEFAULTS = {"FullyConnected": {"flatten": "True"}, "Deconvolution": {"no_bias": "True"}}
Nodes = list[Any]


def numbers(text: str) -> list[int]:
    return [int(part) for part in text.strip("()[]").split(",") if part.strip()]


def window_of(attributes: dict[str, str]) -> dict[str, Any]:
    kernel = numbers(attributes["kernel"])

    def listed(name: str, default: int) -> list[int]:
        return numbers(attributes.get(name, "")) or [default] * len(kernel)

    window = {"kernel_shape": kernel, "strides": listed("stride", 1), "pads": listed("pad", 0) * 2}
    return window | ({"dilations": listed("dilate", 1)} if "dilate" in attributes else {})


def convolution(node: Any, **context: Any) -> Nodes:
    """The exporter's own has only two spatial axes."""
    name, inputs, attributes = get_inputs(node, context)
    groups = int(attributes.get("num_group", 1))
    return [helper.make_node("Conv", inputs, [name], name, group=groups, **window_of(attributes))]


def pooling(node: Any, **context: Any) -> Nodes:
    name, inputs, attributes = get_inputs(node, context)
    kind = {"max": "MaxPool", "avg": "AveragePool"}[attributes.get("pool_type", "max")]
    if attributes.get("global_pool", "").lower() in ("true", "1"):
        return [helper.make_node(f"Global{kind}", inputs, [name], name)]
    options = window_of(attributes) | {"ceil_mode": attributes.get("pooling_convention") == "full"}
    if kind == "AveragePool":
        options["count_include_pad"] = attributes.get("count_include_pad") not in ("False", "0")
    return [helper.make_node(kind, inputs, [name], name, **options)]


def batch_dot(node: Any, **context: Any) -> Nodes:
    """Without the exporter's reshapes, which hide attention from the peers' fusions."""
    name, inputs, attributes = get_inputs(node, context)
    nodes, rank = [], int(attributes["__rank__"])
    for i, flag in enumerate(("transpose_a", "transpose_b")):
        if attributes.get(flag) in ("True", "1"):
            order, turned = [*range(rank - 2), rank - 1, rank - 2], f"{name}_{flag}"
            nodes.append(helper.make_node("Transpose", [inputs[i]], [turned], perm=order))
            inputs[i] = turned
    return [*nodes, helper.make_node("MatMul", inputs, [name], name)]


def softmax(node: Any, **context: Any) -> Nodes:
    """The exporter's own is several operators."""
    name, inputs, attributes = get_inputs(node, context)
    return [helper.make_node("Softmax", inputs, [name], name, axis=int(attributes.get("axis", -1)))]


def variable(node: Any, **context: Any) -> tuple[Nodes, tuple[Any]]:
    """The exporter's own turns the weights into a Python list."""
    name = node["name"]
    if not context["is_input"]:
        context["initializer"].append(numpy_helper.from_array(context["weights"][name], name))
    described = helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, context.get("in_shape"))
    return [described], (np.float32,)


OWN = {
    "Convolution": convolution,
    "Pooling": pooling,
    "batch_dot": batch_dot,
    "softmax": softmax,
    "null": variable,
}


def prepared(symbol: Any, inputs: Arrays) -> tuple[Any, dict[str, int]]:
    """The symbol with explicit shapes, and the rank of the data for each PReLU's slopes."""
    values = symbol.get_internals()
    shapes = values.infer_shape(**{name: one.shape for name, one in inputs.items()})[1]
    shape_of = dict(zip(values.list_outputs(), shapes, strict=True))
    graph, slopes = json.loads(symbol.tojson()), {}
    for node in graph["nodes"]:
        shape, attributes = shape_of.get(f"{node['name']}_output", ()), node.get("attrs", {})
        if node["op"] == "Reshape":
            node["attrs"] = {"shape": str(shape)}
        elif node["op"] in DEFAULTS:
            node["attrs"] = DEFAULTS[node["op"]] | attributes
        elif node["op"] == "SoftmaxOutput" and len(shape) == 2:
            node |= {"op": "softmax", "attrs": {}, "inputs": node["inputs"][:1]}
        elif node["op"] == "batch_dot":
            node["attrs"] = {**attributes, "__rank__": str(len(shape))}
        elif attributes.get("act_type") == "prelu" and node["op"] != "null":
            slopes[graph["nodes"][node["inputs"][1][0]]["name"]] = len(shape)
    return mx.sym.load_json(json.dumps(graph)), slopes


def write(network: Network, batch: int, file: Path) -> None:
    symbol, weights = network.load()
    given = network.inputs(batch)
    symbol, slopes = prepared(symbol, given)
    shapes = [given[name].shape for name in symbol.list_inputs() if name in given]
    types = [onnx.TensorProto.FLOAT] * len(shapes)
    # Its check assumes the installed package's operator set, and not the one that it writes.
    with (
        patch.dict(MXNetGraph.registry_[12], OWN),
        patch.dict(MXNetGraph.registry_[OPERATOR_SET], OWN),
        patch("onnx.checker.check_graph"),
    ):
        graph = MXNetGraph().create_onnx_graph_proto(
            symbol, weights, shapes, types, opset_version=OPERATOR_SET, dynamic=False
        )
    # It also lists the weights as inputs, which prevents constant folding.
    data = [one for one in graph.input if one.name in given]
    del graph.input[:]
    graph.input.extend(data)
    for tensor in graph.initializer:
        if tensor.name in slopes:
            by_channel = np.reshape(
                numpy_helper.to_array(tensor), (-1, *[1] * (slopes[tensor.name] - 2))
            )
            tensor.CopyFrom(numpy_helper.from_array(by_channel, tensor.name))
    sets = [helper.make_opsetid("", OPERATOR_SET)]
    onnx.save(helper.make_model(graph, opset_imports=sets, ir_version=8), file)
