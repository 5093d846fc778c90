"""Helper modules shared by the recipes.

A recipe imports them inside `helpers()`, and the ones that it imported are exported with it.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import module_from_spec, spec_from_file_location
from types import ModuleType


def take_out() -> dict[str, ModuleType]:
    names = [name for name in sys.modules if name.partition(".")[0] == "common"]
    return {name: sys.modules.pop(name) for name in names}


@contextmanager
def helpers() -> Iterator[None]:
    """Make `import common` load this folder, bypassing Python's module cache.

    Two recipes in a graph may have different revisions of a helper, and both would otherwise get
    the one that was imported first.
    """
    spec = spec_from_file_location("common", __file__)
    assert spec
    others, bytecode = take_out(), sys.dont_write_bytecode
    sys.modules["common"] = module_from_spec(spec)
    # Bytecode would be written into the exported recipe's folder.
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        take_out()
        sys.modules.update(others)
        sys.dont_write_bytecode = bytecode
