"""Finds which nodes of a block run on the core, for mxnet_core.report."""

from __future__ import annotations

from typing import Any, Iterator

from mxnet_core_hooks.blocks import CachedOp
from mxnet_core_hooks.partitioning import nodes_of, partition, without_variables

NOT_ASKED = 'the block has not been through optimize_for(x, backend="core")'


def places_in(cached: CachedOp) -> Iterator[tuple[list[tuple[str, str]], str]]:
    assert cached.latest
    inputs, trainable, reason = cached.latest
    symbol = cached.model.opened if cached.model else cached.symbol
    if reason:
        yield [(node["name"], node["op"]) for node in nodes_of(symbol)], reason
        return
    named = dict(zip(cached.symbol.list_inputs(), inputs))
    name = "_core_refit" if cached.model else "core"
    options = cached.model.options(trainable) if cached.model else {"gradients": False}
    for node in nodes_of(partition(symbol, name, named, explain=True, **options)):
        objection = node.get("attrs", {}).get("__core_reason__")
        if node["op"] == "_core_model":
            members = without_variables(node["subgraphs"][0])
            yield [(one["name"], one["op"]) for one in members], "" if cached.model else NOT_ASKED
        elif objection:
            yield [(node["name"], node["op"])], "" if node["op"].startswith("core_") else objection


def places(block: Any) -> Iterator[tuple[list[tuple[str, str]], str]]:
    """Yield each group's (name, operator) pairs, and why MXNet runs it, or "" for the core."""
    cached = getattr(block, "_cached_op", None)
    if isinstance(cached, CachedOp) and cached.latest:
        yield from places_in(cached)
        return
    if not block._children:
        yield (
            [(block.name, type(block).__name__)],
            "it has not run hybridized since the extension was loaded",
        )
    for child in block._children.values():
        yield from places(child)
