"""Hatch build hook: puts the project's own files, and no others, into the wheel and sdist."""

from pathlib import Path
from runpy import run_path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The wheel holds these unchanged and in the same layout, so recipe revisions match the checkout's.
CARRIED = ("common/", "engine/", "profiles/", "recipes/", "templates/", "test_package/")
CARRIED_FILES = ("LICENSE", "ci/matrix.yml")


def in_wheel(name: str) -> str | None:
    if name.startswith("ci/mxstack/"):
        return name.removeprefix("ci/")
    return f"mxstack/carried/{name}" if name.startswith(CARRIED) or name in CARRIED_FILES else None


class Shipped(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        root = Path(self.root).resolve()
        files = run_path(str(root / "common/shipped.py"))["files"](root)
        for name in (file.relative_to(root).as_posix() for file in files):
            if place := in_wheel(name) if self.target_name == "wheel" else name:
                build_data["force_include"][name] = place
        source_date = run_path(str(root / "ci/mxstack/source_date.py"))
        # Kept on self, because the folder is deleted when this object is garbage-collected.
        self._scratch = TemporaryDirectory()
        dated = Path(self._scratch.name, source_date["FILE"])
        dated.write_text(f"{source_date['of'](root, files)}\n", "ascii")
        folder = "mxstack/carried/" if self.target_name == "wheel" else ""
        build_data["force_include"][str(dated)] = folder + dated.name
