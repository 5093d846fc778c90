"""What `describe` and `profile` return."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple


def table(rows: Iterable[Sequence[str]], indent: str = "  ") -> list[str]:
    cells = [["".join(c if c.isprintable() else "?" for c in cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [(indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in cells]


class Port(NamedTuple):
    """An input, an output or a parameter. None stands for what is not known."""

    name: str
    dtype: str | None
    shape: tuple[int | None, ...] | None
    note: str = ""

    def cells(self) -> tuple[str, ...]:
        extents = ", ".join("?" if n is None else str(n) for n in self.shape or ())
        shape = "shape unknown" if self.shape is None else f"({extents})"
        return self.name, self.dtype or "", shape, self.note


class DescribedNode(NamedTuple):
    name: str
    operator: str
    problem: str  # Why the core cannot run it, or "".


@dataclass(frozen=True, repr=False)
class Description:
    inputs: list[Port]
    outputs: list[Port]
    parameters: list[Port]
    nodes: list[DescribedNode]

    @classmethod
    def _from_json(cls, text: str) -> "Description":
        def port(name: str, dtype: str | None, shape: list[int] | None, note: str) -> Port:
            extents = None if shape is None else tuple(n if n >= 0 else None for n in shape)
            return Port(name, dtype, extents, note)

        *lists, nodes = json.loads(text)
        inputs, outputs, parameters = ([port(*one) for one in ports] for ports in lists)
        return cls(inputs, outputs, parameters, [DescribedNode(*node) for node in nodes])

    def __repr__(self) -> str:
        values = sum(math.prod(n or 0 for n in port.shape or ()) for port in self.parameters)
        counts = Counter(node.operator for node in self.nodes).most_common()
        problems = {(node.operator, node.problem): node.name for node in reversed(self.nodes)}
        lacking = sorted(
            (op, f"first in node {name}", why) for (op, why), name in problems.items() if why
        )
        lines = [
            "Inputs:",
            *table(port.cells() for port in self.inputs),
            "Outputs:",
            *table(port.cells() for port in self.outputs),
            f"Parameters: {len(self.parameters):,} arrays, with {values:,} values",
            f"Nodes: {len(self.nodes):,}",
            *table((op, str(count)) for op, count in counts),
        ]
        return "\n".join([*lines, "Cannot run:", *table(lacking)] if lacking else lines)


class Step(NamedTuple):
    node: str  # The first of the step.
    operators: str
    seconds: float


class Profile(list[Step]):
    """The steps of a call, in the order in which they run."""

    def __repr__(self) -> str:
        total = sum(step.seconds for step in self)
        rows = [
            (f"{1e3 * seconds:9.3f}", f"{seconds / (total or 1):6.1%}", node, operators)
            for node, operators, seconds in [*self, Step("", "in all", total)]
        ]
        return "\n".join(table([("ms".rjust(9), " share", "node", "operators"), *rows], ""))
