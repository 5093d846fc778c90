"""The checkout's recipes, exported to the cache so that every graph uses these very revisions."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mxstack.commands.setup import install_profiles, set_up
from mxstack.errors import Failure
from mxstack.helpers import index
from mxstack.project import default_reference, package_names, versions
from mxstack.release.session import Session


@dataclass(frozen=True)
class Recipe:
    ref: Any
    options: dict[str, list[str]]
    test_package: Path


class Catalogue:
    def __init__(self, session: Session) -> None:
        if not (session.home / "profiles" / "default").exists():
            set_up()
        install_profiles(session.home)
        self.recipes: dict[str, Recipe] = {}
        self.versions: dict[str, list[str]] = {}
        for name in package_names():
            self.versions[name] = versions(name)
            for version, folder in index.folders(name).items():
                ref, recipe = session.export(folder / "conanfile.py", version)
                tests = folder / (getattr(recipe, "test_package_folder", None) or "test_package")
                options = {
                    option: [str(value) for value in values]
                    for option, values in recipe.options.possible_values.items()
                }
                self.recipes[str(ref)] = Recipe(ref, options, tests.resolve())

    def reference(self, text: str) -> str:
        """NAME/VERSION for NAME/VERSION, or for NAME and its default version."""
        name = text.rstrip("/")
        reference = default_reference(name) if name in self.versions else text
        if reference not in self.recipes:
            raise Failure(f"'{text}' is not one of our packages: {', '.join(self.recipes)}.")
        return reference

    def options(self, name: str) -> dict[str, list[str]]:
        return self.recipes[self.reference(name)].options
