"""What a file imports, names and marks, read without running it."""

import ast
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from mxstack.errors import Failure

# It imports most of common/ only to pass it on, so its users count as the importers.
HELPERS = "mxstack.helpers"


@dataclass
class Source:
    # Its string literals without docstrings, or all the text of a file that is not Python.
    strings: set[str]
    # Dotted names, of modules or of things within them.
    imports: set[str] = field(default_factory=set)
    # The arguments of its `pytest.mark.full`.
    marks: set[str] = field(default_factory=set)


def strings_in(tree: ast.AST) -> set[str]:
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    constants = (node for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return {one.value for one in constants if isinstance(one.value, str) and one not in docstrings}


def imported_by(node: ast.AST, name: str) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        package = PurePosixPath(name).parts[: -node.level] if node.level else ()
        module = ".".join(filter(None, (*package, node.module)))
        modules = [module, "common"] if module == HELPERS else [module]
        return [f"{each}.{alias.name}" for each in modules for alias in node.names]
    if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "helpers":
        return [f"common.{node.attr}"]
    return []


def read(root: Path, name: str) -> Source:
    text = (root / name).read_text("utf-8", "replace")
    if not name.endswith(".py"):
        return Source({text})
    try:
        tree = ast.parse(text)
    except SyntaxError as error:
        raise Failure(f"cannot read {name}, line {error.lineno}: {error.msg}.") from error
    source = Source(strings_in(tree))
    for node in ast.walk(tree):
        if name != f"ci/{HELPERS.replace('.', '/')}.py":
            source.imports.update(imported_by(node, name))
        if isinstance(node, ast.Call) and getattr(node.func, "attr", None) == "full":
            source.marks |= strings_in(node)
    return source
