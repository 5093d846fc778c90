"""What every recipe's test_package does: build a program on the package, and run it by CTest."""

from __future__ import annotations

from typing import Any

from conan import ConanFile
from conan.tools.build import can_run
from conan.tools.cmake import CMake, cmake_layout

from . import compiling


class SmokeTest(ConanFile):
    settings: Any = ("os", "arch", "compiler", "build_type")
    generators = "CMakeDeps"

    def requirements(self) -> None:
        self.requires(self.tested_reference_str)

    def layout(self) -> None:
        cmake_layout(self)

    def generate(self) -> None:
        toolchain = compiling.toolchain(self)
        # It would be written into the checkout.
        toolchain.user_presets_path = False
        toolchain.cache_variables.update(self.expectations())
        toolchain.generate()

    def expectations(self) -> dict[str, str]:
        """CMake variables that tell the program what was asked: ASKED_VERSION, ASKED_<OPTION>."""
        tested = self.dependencies[self.tested_reference_str.partition("/")[0]]
        asked = (("version", tested.ref.version), *tested.options.items())
        return {f"ASKED_{name.upper()}": str(value) for name, value in asked}

    def build(self) -> None:
        cmake = CMake(self)
        cmake.configure()
        cmake.build()

    def test(self) -> None:
        # CTest puts the profile's emulator, if it names one, before the program.
        if can_run(self):
            # The run environment of a Windows host is a .bat file, which no other shell reads.
            wine = self.settings.os == "Windows" and self.settings_build.os != "Windows"
            environments = ["conanbuild"] if wine else ["conanbuild", "conanrun"]
            CMake(self).ctest(cli_args=["--verbose", "--no-tests=error"], env=environments)
