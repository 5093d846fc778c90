"""The installed command lives among a team's own packages, so it uses only what Conan documents."""

import ast
import os
import sys

import pytest
import tomllib

from release.rig.tools import pip_programs
from support.home import ROOT, run, tracked

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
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
    """CI has the newest Conan. These tests make their own homes, which a newer one would change."""
    oldest = [each.partition(",")[0].replace(">=", "==") for each in PROJECT["dependencies"]]
    tools = ("cyclonedx", "py-rattler", "pytest")
    tools = [pin for pin in PROJECT["optional-dependencies"]["test"] if pin.startswith(tools)]
    python = pip_programs(*oldest, *tools) / "python"
    assert python != sys.executable
    files = [f"tests/release/test_{name}.py" for name in ("publish", "promote", "logins", "sbom")]
    files += [f"tests/release/test_{name}.py" for name in ("matrix", "mirror", "artifactory")]
    files += [f"tests/command/test_{name}.py" for name in ("list", "steps", "turns")]
    files += ["tests/release/test_deploy.py::test_several_references_share_one_folder"]
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
    print(run(python, "-m", "pytest", "-q", *files, env=env, cwd=ROOT).stdout)
