"""MXNet overruns a buffer when it asks an extension for shapes while an input's rank is unknown."""

from __future__ import annotations

import functools
import json
from typing import Any

import mxnet as mx

from mxnet_core_hooks.passes import PREFIX, graph_if_on_the_core


def make_stock(node: dict[str, Any]) -> bool:
    """Turn core_ operators into MXNet's, in subgraphs too. Return whether there were any."""
    # MXNet has no runtime_info. With one input, there is nothing to overrun.
    if not node["op"].startswith(PREFIX) or node["op"] == "core_runtime_info":
        inner = (each for body in node.get("subgraphs", ()) for each in body["nodes"])
        return any(list(map(make_stock, inner)))
    attributes = node.get("attrs", {})
    attributes.pop("training", None)
    del node["inputs"][len(node["inputs"]) - int(attributes.pop("__ext_extra_inputs__", 0)) :]
    node["op"] = node["op"][len(PREFIX) :]
    return True


def refuse(node: dict[str, Any], source: dict[str, Any]) -> None:
    cure = (
        f'Give its shape, or its rank as in mx.sym.var("{source["name"]}", shape=(0, 0))'
        if source["op"] == "null"
        else "Give the shapes that it follows from, or use stock operators"
    )
    raise mx.MXNetError(
        f"On the core, {node['name']} needs the rank of its input {source['name']}. {cure}."
    )


def require_ranks(symbol: Any, shapes: dict[str, Any]) -> None:
    """Raise if an input of a core_ operator has an unknown rank, as MXNet's operators infer it."""
    graph = graph_if_on_the_core(symbol)
    if graph is None:
        return
    nodes, computed = graph["nodes"], []
    for node in filter(make_stock, nodes):
        for entry in node["inputs"]:
            source = nodes[entry[0]]
            declared = source.get("attrs", {}).get("__shape__")
            if source["op"] != "null":
                computed.append((node, entry))
            elif not is_ranked(shapes.get(source["name"], declared)):
                refuse(node, source)
    if computed:
        graph["heads"] = [entry for _, entry in computed]
        sources = mx.sym.load_json(json.dumps(graph))
        given = {name: shapes[name] for name in sources.list_inputs() if name in shapes}
        inferred = sources._infer_shape_impl.__wrapped__(sources, True, **given)[1]
        for (node, entry), shape in zip(computed, inferred):
            if not is_ranked(shape):
                refuse(node, nodes[entry[0]])


def is_ranked(shape: Any) -> bool:
    """Outside mx.np_shape(), () means an unknown rank."""
    return shape not in (None, "None") and (mx.is_np_shape() or shape not in ((), "()", "[]"))


def hook_shape_inference() -> None:
    stock = mx.sym.Symbol._infer_shape_impl

    @functools.wraps(stock)
    def infer(self: Any, partial: bool, *args: Any, **kwargs: Any) -> Any:
        by_place = dict(zip(self.list_arguments(), args)) if args else {}
        require_ranks(self, {k: v for k, v in {**by_place, **kwargs}.items() if v is not None})
        return stock(self, partial, *args, **kwargs)

    mx.sym.Symbol._infer_shape_impl = infer
