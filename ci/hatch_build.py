"""Fills the wheel and the source archive from shipped.txt, so that no stray file is handed on."""

from pathlib import Path
from runpy import run_path
from tempfile import TemporaryDirectory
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
        source_date = run_path(str(Path(self.root, "ci/mxstack/source_date.py")))
        # It is removed when this object is.
        self._scratch = TemporaryDirectory()
        dated = Path(self._scratch.name, source_date["FILE"])
        dated.write_text(f"{source_date['of'](Path(self.root))}\n", "ascii")
        folder = "mxstack/carried/" if self.target_name == "wheel" else ""
        build_data["force_include"][str(dated)] = folder + dated.name
