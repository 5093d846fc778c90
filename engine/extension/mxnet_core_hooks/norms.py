"""Finds the BatchNorms of a model that update their running statistics."""

from __future__ import annotations

from typing import Any, Collection, NamedTuple

TRUE = ("True", "true", "1")


class Norm(NamedTuple):
    """A BatchNorm, with the names of those of its inputs that are variables."""

    node: int
    parameters: list[str]
    statistics: list[str]
    is_mxnets: bool  # True for MXNet's BatchNorm, false for core_BatchNorm.


def updates_statistics(attributes: dict[str, Any]) -> bool:
    """Whether a BatchNorm updates its running statistics in the backward pass."""
    fixed = any(str(attributes.get(key)) != "None" for key in ("training", "__core_training__"))
    return not fixed and str(attributes.get("use_global_stats")) not in TRUE


def is_updating_norm(node: dict[str, Any]) -> bool:
    attributes = node.get("attrs", {})
    ours = "BatchNorm" if "__core_opened__" in attributes else "core_BatchNorm"
    return bool(node["op"] == ours and updates_statistics(attributes))


class Norms:
    def __init__(self, nodes: list[dict[str, Any]]) -> None:
        self._inputs = [[entry[0] for entry in node["inputs"]] for node in nodes]
        self._variables = {i: node["name"] for i, node in enumerate(nodes) if node["op"] == "null"}
        self.all = [
            Norm(i, self._names(i, 1), self._names(i, 3), node["op"] == "BatchNorm")
            for i, node in enumerate(nodes)
            if is_updating_norm(node)
        ]

    def _names(self, node: int, first: int) -> list[str]:
        pair = self._inputs[node][first : first + 2]
        return [self._variables[i] for i in pair if i in self._variables]

    def after(self, names: Collection[str]) -> list[Norm]:
        """The BatchNorms downstream of these inputs."""
        reached: list[bool] = []
        for i, inputs in enumerate(self._inputs):
            reached.append(self._variables.get(i) in names or any(reached[j] for j in inputs))
        return [norm for norm in self.all if reached[norm.node]]

    def frozen(self, has_gradient: Collection[str]) -> list[Norm]:
        """The BatchNorms whose backward pass MXNet runs only for an upstream gradient."""
        return [
            norm
            for norm in self.all
            if len(norm.statistics) < 2 or not any(name in has_gradient for name in norm.parameters)
        ]
