"""The working copy of the core: `conan install .` and `conan build .` for those who edit it."""

from pathlib import Path
from runpy import run_path
from typing import Any

import yaml
from conan.errors import ConanException
from conan.tools.cmake import cmake_layout

required_conan_version = ">=2.3.0"

CORE = Path(__file__).parent / "recipes" / "mxnet-core"
MxnetCore: Any = run_path(str(CORE / "conanfile.py"))["MxnetCore"]


class WorkingCopy(MxnetCore):
    def init(self) -> None:
        self.conan_data = yaml.safe_load((CORE / "conandata.yml").read_bytes())
        super().init()

    def export(self) -> None:
        raise ConanException(
            "This is the working copy. Package it with `conan create recipes/mxnet-core`."
        )

    def validate_build(self) -> None:
        """`conan install .` compiles nothing, so it serves for a host that we cannot build for."""

    def build(self) -> None:
        super().validate_build()
        super().build()

    def layout(self) -> None:
        cmake_layout(self, src_folder="engine")
