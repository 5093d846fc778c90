"""The release of MKL that is taken when none is named: the newest that has every linkage."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import yaml
from conan.tools.files import update_conandata
from conan.tools.scm import Version

KEY = "default_mkl"


def version() -> str:
    """It reads MKL's recipe, so it works only in the checkout."""
    pins = Path(__file__).parents[1] / "recipes/mkl/conandata.yml"
    whole = [
        release
        for release, systems in yaml.safe_load(pins.read_bytes())["sources"].items()
        if all("mkl-static" in wheels for wheels in systems.values())
    ]
    return str(max(whole, key=Version))


class NeedsMkl:
    """A base class before `Recipe`. The recipe takes the default with it when it is exported."""

    conan_data: Any

    @property
    def any_mkl(self) -> str:
        """A range, so that a consumer can pick an older release by requiring MKL first."""
        return f"mkl/[>=2024 <={self.conan_data.get(KEY) or version()}]"

    def export(self) -> None:
        super().export()  # type: ignore[misc]
        update_conandata(self, {KEY: version()})
