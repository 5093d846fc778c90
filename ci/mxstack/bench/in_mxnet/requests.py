"""A request for an operator: its name, its inputs and its attributes."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

Shape = tuple[int, ...]
# A shape of random floats, or a function from a random generator to an array.
Given = Shape | Callable[[Any], Any]
Request = tuple[str, Sequence[Given], dict[str, Any]]


class Weight(tuple[int, ...]):
    """The shape of an input that a model's file holds."""


def below(limit: int, *shape: int) -> Given:
    return lambda random: random.integers(0, limit, shape).astype("f4")


def boxes(*shape: int, before: tuple[Given, ...] = (), size: float = 1) -> Given:
    """Corners, after a column for each of `before`."""

    def draw(random: Any) -> Any:
        corner = random.uniform(0, 0.8, (*shape, 2))
        columns = [random.random(one) if isinstance(one, tuple) else one(random) for one in before]
        corners = size * corner, size * (corner + random.uniform(0.05, 0.2, corner.shape))
        return np.concatenate([*columns, *corners], -1).astype("f4")

    return draw
