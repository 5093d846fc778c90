"""Exports a recipe's sources from a checkout."""

from __future__ import annotations

import shutil
from pathlib import Path

from conan import ConanFile
from conan.errors import ConanException

from . import shipped

ROOT = Path(__file__).parents[1]
NOT_SOURCES = {"conandata.yml", "conanfile.py", "config.yml", "patches", "test_package", "tests"}


def refuse_untracked_code(folder: Path, sources: list[Path]) -> None:
    """Fail on source files that git does not track, which the export would silently omit."""
    tops = {file.relative_to(folder).parts[0] for file in sources}
    forgotten = [
        file.relative_to(ROOT.resolve()).as_posix()
        for file in sorted(set(shipped.present(folder)) - {*sources, folder / "conanfile.py"})
        if shipped.is_code(file)
        and (file.parent == folder or file.relative_to(folder).parts[0] in tops)
    ]
    if forgotten:
        raise ConanException(
            "Only files that git tracks are packaged. Run `git add` on these, or move them away:\n"
            + "\n".join(forgotten)
        )


def export(recipe: ConanFile, top: str) -> None:
    folder = (ROOT / top if top else Path(recipe.recipe_folder)).resolve()
    own = shipped.files(ROOT, folder)
    recipes = {file.parent.name for file in own if file.name == "conanfile.py"}
    others = NOT_SOURCES | recipes
    sources = [file for file in own if file.relative_to(folder).parts[0] not in others]
    refuse_untracked_code(folder, sources)
    for file in sources:
        target = Path(recipe.export_sources_folder, top, file.relative_to(folder))
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(file, target)
