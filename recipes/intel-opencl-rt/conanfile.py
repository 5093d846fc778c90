from pathlib import Path
from runpy import run_path
from typing import Any

required_conan_version = ">=2.3.0"

COMMON = next(up / "common" for up in Path(__file__).parents if (up / "common").is_dir())
with run_path(str(COMMON / "__init__.py"))["helpers"]():
    from common import check, facts_runtime, host, sycl, wheels

# The driver finds its compiler, its built-in functions and its settings beside itself.
DRIVER = (
    "libintelocl.so.*",
    "libcommon_clang.so.*",
    "libocl_svml_*",
    "*.rtl",
    "cllibrary*",
    "cl.cfg",
)


class IntelOpenClRuntime(wheels.FromWheels):
    name = "intel-opencl-rt"
    description = "The OpenCL loader and Intel's driver for CPUs, repackaged unmodified"
    license = "LicenseRef-Intel-End-User-License-Agreement-for-Developer-Tools"
    homepage = "https://www.intel.com/content/www/us/en/developer/tools/oneapi/overview.html"
    package_type = "shared-library"
    settings: Any = ("os", "arch")

    def requirements(self) -> None:
        self.require("intel-tbb/[*]", transitive_libs=True)
        self.require(f"intel-compiler-rt/[>={sycl.release_of(self.version)}]", transitive_libs=True)

    def package_id(self) -> None:
        self.info.requires.clear()

    def validate(self) -> None:
        self.refuse(host.linux_rule(self), host.glibc_rule(self))

    def package(self) -> None:
        wanted = {f"lib/{name}": "lib" for name in (*DRIVER, "libOpenCL.so.1")}
        # The headers are in the SYCL runtime's wheel.
        wheels.unpack(self, self.wheels, {**wanted, "include/CL/*": "include/CL"})
        wheels.link_name(self, "libOpenCL.so.1")
        lib = Path(self.package_folder, "lib")
        (lib / "libintelocl.so").symlink_to(check.only(lib, "libintelocl.so.*").name)
        check.verify(self, facts_runtime.read)

    def package_info(self) -> None:
        super().package_info()
        self.cpp_info.libs = ["OpenCL"]
        # The loader takes this driver as well as those that the system has registered.
        driver = Path(self.package_folder, "lib/libintelocl.so")
        self.runenv_info.append_path("OCL_ICD_FILENAMES", str(driver))
