"""The child process of tests/core/checks.py: imports one file of checks, and runs cases on request.

A check may be under `pytest.mark.parametrize`, and may take `tmp_path`, `monkeypatch` and `capfd`.
The file's `setup_function` runs before each case.
"""

import ast
import contextlib
import inspect
import os
import sys
import tempfile
import traceback
import warnings
from multiprocessing.connection import Connection
from pathlib import Path
from types import ModuleType, SimpleNamespace

import pytest
from _pytest.assertion.rewrite import rewrite_asserts

ParameterSet = type(pytest.param())


def load(file):
    """Import it so that a failed `assert` shows its values."""
    source = file.read_bytes()
    tree = ast.parse(source)
    rewrite_asserts(tree, source, str(file))
    module = sys.modules[file.stem] = ModuleType(file.stem)
    module.__file__ = str(file)
    exec(compile(tree, file, "exec"), vars(module))
    return module


def rows(argnames, argvalues, ids=None):
    """The label and the arguments of each row of one `parametrize`."""
    names = argnames.replace(",", " ").split() if isinstance(argnames, str) else argnames
    for index, row in enumerate(argvalues):
        if not isinstance(row, ParameterSet):
            bare = isinstance(argnames, str) and len(names) == 1
            row = pytest.param(row) if bare else pytest.param(*row)
        assert not row.marks, "a case cannot have marks"
        arguments = dict(zip(names, row.values, strict=True))
        given = row.id or (ids[index] if isinstance(ids, list) else None)
        shown = (f"{name}={getattr(one, '__name__', one)!s:.40}" for name, one in arguments.items())
        yield given or ", ".join(shown), arguments


def cases(check):
    found = [((), {})]
    for mark in getattr(check, "pytestmark", ()):
        assert mark.name == "parametrize", f"a check cannot have the mark {mark.name}"
        table = list(rows(*mark.args, **mark.kwargs))
        found = [
            ((*labels, label), arguments | more)
            for labels, arguments in found
            for label, more in table
        ]
    return [(", ".join(labels), arguments) for labels, arguments in found]


@contextlib.contextmanager
def tmp_path():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@contextlib.contextmanager
def capfd():
    """Both streams are files, which the parent empties after each case."""
    out, err = (Path(f"/proc/self/fd/{number}") for number in (1, 2))
    with out.open() as printed, err.open() as errors:
        yield SimpleNamespace(
            readouterr=lambda: SimpleNamespace(out=printed.read(), err=errors.read())
        )


FIXTURES = {"capfd": capfd, "monkeypatch": pytest.MonkeyPatch.context, "tmp_path": tmp_path}


def run(module, check, arguments):
    with contextlib.ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(record=True))
        wanted = inspect.signature(check).parameters.keys() & FIXTURES.keys()
        fixtures = {name: stack.enter_context(FIXTURES[name]()) for name in wanted}
        if hasattr(module, "setup_function"):
            module.setup_function()
        check(**arguments, **fixtures)


def serve(module, parent):
    """Answer a check's name with the labels of its cases, and a case's index with its failure."""
    checks = {name: check for name, check in vars(module).items() if name.startswith("test")}
    tables = {name: cases(check) for name, check in checks.items()}
    while request := parent.recv():
        name, index = request
        if index is None:
            parent.send([label for label, _ in tables[name]])
            continue
        try:
            run(module, checks[name], tables[name][index][1])
            failure = None
        except (Exception, pytest.fail.Exception):
            failure = traceback.format_exc()
        parent.send(failure)


if __name__ == "__main__":
    file, descriptor = Path(sys.argv[1]), int(sys.argv[2])
    os.set_inheritable(descriptor, False)
    serve(load(file), Connection(descriptor))
