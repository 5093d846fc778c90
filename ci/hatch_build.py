"""Fills the wheel and the source archive from shipped.txt, so that no stray file is handed on."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The wheel carries these byte for byte and side by side, so the recipes' revisions are the same.
CARRIED = ("common/", "profiles/", "recipes/", "templates/", "test_package/")
CARRIED_FILES = ("LICENSE", "ci/matrix.yml", "shipped.txt")


def in_wheel(name: str) -> str | None:
    if name.startswith("ci/mxstack/"):
        return name.removeprefix("ci/")
    return f"mxstack/carried/{name}" if name.startswith(CARRIED) or name in CARRIED_FILES else None


class Shipped(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        for name in Path(self.root, "shipped.txt").read_text("utf-8-sig").splitlines():
            place = in_wheel(name) if self.target_name == "wheel" else name
            if not place:
                continue
            # Hatch would take a folder with all that lies in it.
            if not Path(self.root, name).is_file():
                raise FileNotFoundError(f"shipped.txt lists {name}, which is not a file.")
            build_data["force_include"][name] = place
