"""The base class of every recipe: version checks, and the export of helpers and sources."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from runpy import run_path
from types import ModuleType
from typing import Any

from conan import ConanFile
from conan.errors import ConanInvalidConfiguration
from conan.tools.files import copy, trim_conandata, update_conandata
from conan.tools.scm import Version

FOLDER = Path(__file__).parent
# Each helper that this recipe has imported is an attribute of it.
PACKAGE = sys.modules[__name__.partition(".")[0]]


def from_checkout(name: str) -> ModuleType:
    """A helper that only an export needs. It is imported separately, so that it is not exported."""
    with run_path(str(FOLDER / "__init__.py"))["helpers"]():
        return import_module(f"common.{name}")


def ask_index(question: str) -> Any:
    return from_checkout("index").ANSWERS[question]()


class Recipe(ConanFile):
    version: str | None
    # Our options change the types, macros and link lines that a consumer is compiled with. By
    # Conan's defaults, its binary would be reused for any of them.
    package_id_non_embed_mode = "full_package_mode"
    package_id_unknown_mode = "full_package_mode"
    package_id_embed_mode = "full_mode"
    unlisted_version_hint = ""
    # The functions of index.py whose results export() stores in conandata.yml for the recipe.
    carries: tuple[str, ...] = ()

    def set_version(self) -> None:
        listed = sorted(self.conan_data["sources"], key=Version)
        self.version = self.version or listed[-1]
        if self.version not in listed:
            raise ConanInvalidConfiguration(
                f"{self.name}/{self.version} is not a version of this recipe. "
                f"Set --version to one of {', '.join(listed)}. {self.unlisted_version_hint}"
            )

    def export(self) -> None:
        used = [name for name, value in vars(PACKAGE).items() if isinstance(value, ModuleType)]
        for name in ("__init__", *used):
            copy(self, f"{name}.py", str(FOLDER), str(Path(self.export_folder, "common")))
        trim_conandata(self)
        if self.carries:
            update_conandata(self, {question: ask_index(question) for question in self.carries})

    def carried(self, question: str) -> Any:
        return self.conan_data[question] if question in self.conan_data else ask_index(question)

    @property
    def any_mkl(self) -> str:
        """A range, so that a consumer can pick an older release by requiring MKL first."""
        return f"mkl/[>=2024 <={self.carried('default_mkl')}]"

    def require(self, reference: str, **traits: object) -> None:
        """Require another of our packages, under this one's user and channel."""
        namespace = "/".join(filter(None, (self.user, self.channel)))
        self.requires(f"{reference}@{namespace}" if namespace else reference, **traits)

    def inputs(self, systems: list[str]) -> Iterable[Path]:
        """Fetch all that the recipe may download for hosts with these systems, for a mirror."""
        return ()

    def export_tracked_sources(self, top: str = "") -> None:
        """Export the tracked sources in the recipe's folder, or in the top-level folder `top`."""
        from_checkout("sources").export(self, top)

    @property
    def pinned(self) -> Any:
        """This version's entry in conandata.yml."""
        return self.conan_data["sources"][str(self.version)]

    def default(self, option: str, value: object) -> None:
        """Set an option that the user left unset. This is for defaults that have to be computed."""
        if self.options.get_safe(option).value is None:
            setattr(self.options, option, value)

    def refuse(self, *rules: tuple[object, str]) -> None:
        """Refuse the configuration with the reason of each rule whose condition holds."""
        reasons = [reason for broken, reason in rules if broken]
        if reasons:
            raise ConanInvalidConfiguration(" ".join(reasons))
