from pathlib import Path
from runpy import run_path
from typing import Any

from conan.tools.files import copy, save

required_conan_version = ">=2.3.0"

COMMON = next(up / "common" for up in Path(__file__).parents if (up / "common").is_dir())
with run_path(str(COMMON / "__init__.py"))["helpers"]():
    from common import check, facts_runtime, host, runtimes, wheels


class IntelOpenMp(wheels.FromWheels):
    name = "intel-openmp"
    description = "Intel's OpenMP runtime, repackaged unmodified"
    license = "LicenseRef-Intel-End-User-License-Agreement-for-Developer-Tools"
    homepage = "https://www.intel.com/content/www/us/en/developer/tools/oneapi/overview.html"
    package_type = "shared-library"
    settings: Any = ("os", "arch", "compiler")
    # ConanCenter's llvm-openmp is the same runtime under another name; two abort with error #15.
    provides = runtimes.clashes(name, "intel", same_as="llvm-openmp")

    def export_sources(self) -> None:
        self.export_tracked_sources()

    def package_id(self) -> None:
        del self.info.settings.compiler

    def validate(self) -> None:
        self.refuse(host.runtime_rule(self))

    def package(self) -> None:
        wanted = {
            "opt/compiler/include/omp.h": "include",
            "lib/libiomp5.so": "lib",
            "lib/libiomp5md.lib": "lib",
            "bin/libiomp5md.dll": "bin",
        }
        wheels.unpack(self, self.wheels, wanted)
        if self.settings.os == "Linux":
            # -fopenmp on a consumer's link line adds -lgomp or -lomp. Redirect both to libiomp5.
            for name in ("libgomp.so", "libomp.so"):
                save(self, str(Path(self.package_folder, "lib", name)), "INPUT(libiomp5.so)\n")
            copy(self, "cmake/*", self.export_sources_folder, str(Path(self.package_folder, "lib")))
        check.verify(self, facts_runtime.read)

    def package_info(self) -> None:
        super().package_info()
        self.cpp_info.libs = ["libiomp5md" if self.settings.os == "Windows" else "iomp5"]
        if self.settings.os == "Linux":
            self.cpp_info.builddirs = ["lib/cmake"]
            self.cpp_info.set_property("cmake_build_modules", ["lib/cmake/one-openmp.cmake"])
        if self.settings.get_safe("compiler.runtime"):
            # /openmp makes every object ask for Microsoft's runtime too.
            self.cpp_info.exelinkflags = ["-NODEFAULTLIB:vcomp", "-NODEFAULTLIB:vcompd"]
            self.cpp_info.sharedlinkflags = self.cpp_info.exelinkflags
