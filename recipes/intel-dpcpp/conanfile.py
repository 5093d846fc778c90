from __future__ import annotations

from pathlib import Path
from runpy import run_path
from typing import Any

from conan.tools.files import rmdir

required_conan_version = ">=2.3.0"

COMMON = next(up / "common" for up in Path(__file__).parents if (up / "common").is_dir())
with run_path(str(COMMON / "__init__.py"))["helpers"]():
    from common import check, conda, facts_compiler, host
    from common.recipe import Recipe

# The settings for conda's own GCC, and 500 MB that no compilation uses.
UNUSED = (
    "bin/*-conda-*",
    *(f"bin/compiler/{name}" for name in ("clangd", "clang-tidy", "clang-include-fixer")),
    *(f"bin/compiler/{name}" for name in ("modularize", "llvm-dwp")),
    "lib/libsycl-jit.so.*",
)


class IntelDpcpp(Recipe):
    name = "intel-dpcpp"
    description = "Intel's compilers icx and icpx, as conda-forge packages them"
    license = "LicenseRef-Intel-End-User-License-Agreement-for-Developer-Tools"
    homepage = "https://www.intel.com/content/www/us/en/developer/tools/oneapi/dpc-compiler.html"
    package_type = "application"
    settings: Any = ("os", "arch")
    build_policy = "missing"
    # Intel's licence allows redistributing the runtimes, but not the compiler.
    upload_policy = "skip"

    def inputs(self, systems: list[str]) -> list[Path]:
        return conda.fetch(self, self.pinned if "Linux" in systems else {})

    def validate(self) -> None:
        self.refuse(host.linux_rule(self))

    def package(self) -> None:
        package = Path(self.package_folder)
        conda.unpack(self, self.pinned, package)
        for file in [file for pattern in UNUSED for file in package.glob(pattern)]:
            file.unlink()
        (package / "info/licenses").rename(package / "licenses")
        for folder in ("info", "licensing", "share"):
            rmdir(self, str(package / folder))
        check.verify(self, facts_compiler.read)

    def package_info(self) -> None:
        # Keep its runtimes off the library path, where they would shadow the graph's.
        self.cpp_info.libdirs = []
        self.cpp_info.includedirs = []
