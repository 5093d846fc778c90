"""The helpers that recipes share. A recipe imports them under `helpers()`, and exports those that
it got with itself."""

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
    """Have `common` mean this folder, loaded afresh.

    Two revisions of one helper may meet in a graph, and Python would serve the first to both.
    """
    spec = spec_from_file_location("common", __file__)
    assert spec
    others, bytecode = take_out(), sys.dont_write_bytecode
    sys.modules["common"] = module_from_spec(spec)
    # It would be written among the files of an exported recipe.
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        take_out()
        sys.modules.update(others)
        sys.dont_write_bytecode = bytecode
