"""Loads the extension into MXNet 1.9.1, and reports which nodes it runs."""

import importlib
import sys
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

from mxnet_core import _binding as binding


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


class Node(NamedTuple):
    name: str
    operator: str


@dataclass(frozen=True)
class Report:
    #: The nodes on the core. MXNet calls each group as one operator.
    groups: list[list[Node]]
    #: The nodes that MXNet runs itself, each with the reason.
    on_stock: list[tuple[Node, str]]

    def __str__(self) -> str:
        names = defaultdict(list)
        for node, reason in self.on_stock:
            names[node.operator, reason].append(node.name)
        nodes = _counted(sum(map(len, self.groups)), "node")
        lines = [
            f"on the core: {nodes} in {_counted(len(self.groups), 'group')}",
            f"left to stock: {_counted(len(self.on_stock), 'node')}",
        ]
        for (operator, reason), (first, *others) in names.items():
            more = f" and {len(others)} more" if others else ""
            lines.append(f"  {operator} ({first}{more}): {reason}")
        return "\n".join(lines)


def load() -> None:
    """Load the extension into MXNet, which then has the backend "core" and the core_ operators."""
    if not hasattr(binding.library, "_opRegSize"):
        raise RuntimeError("This wheel has no extension, as MXNet 1.9.1 runs only on Linux x86_64.")
    if "mxnet_core_hooks" not in sys.modules:
        importlib.import_module("mxnet").library.load(str(binding.FILE), verbose=False)


def report(block: Any) -> Report:
    """What of a Gluon block ran on the core in its latest call, and why the rest did not."""
    if "mxnet_core_hooks" not in sys.modules:
        raise RuntimeError("Call mxnet_core.load() first, and then run the block once.")
    result = Report([], [])
    for nodes, reason in sys.modules["mxnet_core_hooks.reports"].places(block):
        if reason:
            result.on_stock.extend((Node(*node), reason) for node in nodes)
        else:
            result.groups.append([Node(*node) for node in nodes])
    return result
