from pathlib import Path
from runpy import run_path

from conan.tools.scm import Version

required_conan_version = ">=2.2.0"

COMMON = next(up / "common" for up in Path(__file__).parents if (up / "common").is_dir())
with run_path(str(COMMON / "__init__.py"))["helpers"]():
    from common import sycl, wheels
    from common.onednn_prebuilt import Prebuilt


class OneDnnWithSycl(Prebuilt):
    description = "oneAPI Deep Neural Network Library on SYCL, as Intel builds it"

    def fetch(self, name: str, sha256: str, system: str) -> Path:
        return wheels.fetch(self, name, sha256, system)

    def requirements(self) -> None:
        # For a build that does not exist, our reason is clearer than a clash of runtimes.
        if self.chosen:
            super().requirements()
            sycl.require(self, self.pinned["sycl"])

    def validate(self) -> None:
        super().validate()
        others = [f"onednn/{v}" for v in self.carried("sycl_onednn") if v != str(self.version)]
        self.refuse(sycl.compiler_rule(self, self.pinned["sycl"], f"require {' or '.join(others)}"))

    def package(self) -> None:
        soname = f"libdnnl.so.{Version(self.version).major}"
        wheels.unpack(self, self.chosen["files"], {"include/*": "include", f"lib/{soname}": "lib"})
        wheels.link_name(self, soname)
        self.finish_package()

    def package_info(self) -> None:
        super().package_info()
        if sycl.has_compiler(self):
            # As oneDNN's own CMake package does.
            self.cpp_info.cxxflags = ["-fsycl"]
            self.cpp_info.exelinkflags = self.cpp_info.sharedlinkflags = ["-fsycl"]
