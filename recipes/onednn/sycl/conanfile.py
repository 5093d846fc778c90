from pathlib import Path
from runpy import run_path

required_conan_version = ">=2.3.0"

COMMON = next(up / "common" for up in Path(__file__).parents if (up / "common").is_dir())
with run_path(str(COMMON / "__init__.py"))["helpers"]():
    from common import sycl
    from common.onednn_prebuilt import Prebuilt


class OneDnnWithSycl(Prebuilt):
    description = "oneAPI Deep Neural Network Library on SYCL, as Intel builds it"
    test_package_folder = "../test_package"

    def requirements(self) -> None:
        # With no matching binary, require nothing: validate() is clearer than a runtime conflict.
        if self.binary:
            super().requirements()
            sycl.require(self, self.pinned["sycl"])

    def validate(self) -> None:
        super().validate()
        others = [f"onednn/{v}" for v in self.carried("sycl_onednn") if v != str(self.version)]
        self.refuse(sycl.compiler_rule(self, self.pinned["sycl"], f"require {' or '.join(others)}"))

    def package_info(self) -> None:
        super().package_info()
        if sycl.has_compiler(self):
            # As oneDNN's own CMake package does.
            self.cpp_info.cxxflags = ["-fsycl"]
            self.cpp_info.exelinkflags = self.cpp_info.sharedlinkflags = ["-fsycl"]
