from pathlib import Path
from typing import Any

from conan import ConanFile


class CompilerTest(ConanFile):
    settings: Any = ("os", "arch")

    def build_requirements(self) -> None:
        self.tool_requires(self.tested_reference_str)

    def layout(self) -> None:
        self.folders.build = self.conf.get("tools.cmake.cmake_layout:test_folder", default="build")
        self.folders.generators = self.folders.build

    def build(self) -> None:
        source = Path(self.source_folder, "main.cc").read_bytes()
        Path(self.build_folder, "main.cc").write_bytes(source)
        self.run("icpx main.cc -o compiler_test")

    def test(self) -> None:
        self.run("./compiler_test")
