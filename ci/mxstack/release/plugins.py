"""Calls the plugins in a Conan home, through the interfaces that Conan documents."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from runpy import run_path
from typing import Any

from mxstack.conan import quietly
from mxstack.errors import Failure


@contextmanager
def beside(file: Path) -> Iterator[None]:
    """Put the plugin's folder on sys.path, since it may import modules from there."""
    sys.path.insert(0, str(file.parent))
    try:
        yield
    finally:
        sys.path.remove(str(file.parent))


def call(file: Path, function: str, *arguments: object, **named: object) -> Any:
    """Call a function of a plugin. Return None if the plugin or the function does not exist."""
    if not file.is_file():
        return None
    with beside(file), quietly():
        try:
            found = run_path(str(file)).get(function)
            return found(*arguments, **named) if found else None
        except Exception as error:
            raise Failure(f"{error} (from {file})") from error
