"""What every recipe shares: its version, and the helpers that it exports with itself."""

from pathlib import Path
from runpy import run_path
from types import SimpleNamespace
from typing import Any

from conan import ConanFile
from conan.errors import ConanInvalidConfiguration
from conan.tools.files import copy, trim_conandata
from conan.tools.scm import Version

FOLDER = Path(__file__).parent
USED: dict[str, SimpleNamespace] = {}


def use(name: str) -> Any:
    """Load a helper, and mark it for export. Helpers find this function among their globals.

    An import would not do: two revisions of one helper may meet in a graph, and Python would
    serve the first to both recipes.
    """
    if name not in USED:
        USED[name] = SimpleNamespace(**run_path(str(FOLDER / f"{name}.py"), {"use": use}))
    return USED[name]


class Recipe(ConanFile):
    version: str | None
    unlisted_version_hint = ""
    # A range, so that a consumer can pick the version by requiring MKL first.
    any_mkl = "mkl/[>=2024]"

    def set_version(self) -> None:
        listed = sorted(self.conan_data["sources"], key=Version)
        self.version = self.version or listed[-1]
        if self.version not in listed:
            raise ConanInvalidConfiguration(
                f"{self.name}/{self.version} is not a version of this recipe. "
                f"Set --version to one of {', '.join(listed)}. {self.unlisted_version_hint}"
            )

    def export(self) -> None:
        for name in ("recipe", *USED):
            copy(self, f"{name}.py", str(FOLDER), str(Path(self.export_folder, "common")))
        trim_conandata(self)

    @property
    def pinned(self) -> Any:
        """This version's entry in conandata.yml."""
        return self.conan_data["sources"][str(self.version)]

    def default(self, option: str, value: object) -> None:
        """Give a value to an option whose default depends on others, unless one was asked for."""
        if self.options.get_safe(option).value is None:
            setattr(self.options, option, value)

    def refuse(self, *rules: tuple[object, str]) -> None:
        """Refuse the configuration with the reason of each rule whose condition holds."""
        reasons = [reason for broken, reason in rules if broken]
        if reasons:
            raise ConanInvalidConfiguration(" ".join(reasons))
