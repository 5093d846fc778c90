"""The installed command lives among a team's own packages, so it uses only what Conan documents."""

import ast
from importlib.metadata import version

import pytest

from mxstack.testing import oldest
from support.home import tracked

PUBLIC = ("conan.api.conan_api", "conan.api.model", "conan.cli.cli", "conan.errors", "conan.tools.")


def test_no_private_name_of_conan_and_no_command_under_the_release_code():
    for file in tracked("ci/mxstack/*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom):
                if node.module.startswith(("conan.", "conans")):
                    assert node.module.startswith(PUBLIC), file
                assert "release" not in file.parts or "commands" not in ast.unparse(node), file
            if isinstance(node, ast.Attribute) and node.attr.startswith(("_api", "_conan")):
                assert ast.unparse(node.value) == "self", file


@pytest.mark.full("conans")
def test_the_oldest_of_each_dependency():
    """CI has the newest Conan. `./mxstack test` gives this group a Python with the oldest."""
    pins = dict(pin.partition(";")[0].split("==") for pin in oldest.dependencies())
    assert {name: version(name) for name in pins} == pins
