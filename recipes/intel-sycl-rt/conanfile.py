from pathlib import Path
from runpy import run_path
from typing import Any

from conan.tools.scm import Version

required_conan_version = ">=2.3.0"

COMMON = next(up / "common" for up in Path(__file__).parents if (up / "common").is_dir())
with run_path(str(COMMON / "__init__.py"))["helpers"]():
    from common import check, facts_runtime, host, sycl, wheels

LIBRARIES = (
    *("libsycl.so.?", "libsycl-jit.so", "libsycl-*.spv", "libur_*.so.0", "libxptifw.so.1"),
    *("libumf.so.1", "libhwloc.so.15"),
)
HEADERS = ("sycl", "std", "unified-runtime", "xpti")


class IntelSyclRuntime(wheels.FromWheels):
    name = "intel-sycl-rt"
    description = "Intel's SYCL runtime for OpenCL and Level Zero devices, repackaged unmodified"
    license = "LicenseRef-Intel-End-User-License-Agreement-for-Developer-Tools"
    homepage = "https://www.intel.com/content/www/us/en/developer/tools/oneapi/dpc-compiler.html"
    package_type = "shared-library"
    settings: Any = ("os", "arch", "compiler")

    def requirements(self) -> None:
        opencl = sycl.of_year("intel-opencl-rt", sycl.release_of(self.version))
        self.require(opencl, transitive_headers=True, transitive_libs=True)

    def package_id(self) -> None:
        del self.info.settings.compiler
        self.info.requires.clear()

    def validate(self) -> None:
        self.refuse(host.linux_rule(self), host.glibc_rule(self))
        ours = Version(sycl.release_of(self.version))
        theirs = Version(self.settings.compiler.version) if sycl.has_compiler(self) else ours
        self.refuse(
            (
                theirs.major != ours.major or theirs > ours,
                f"Programs from icpx {theirs} cannot run on the SYCL runtime of {ours}. Require "
                "libraries of the compiler's year, or another compiler (-s compiler.version=...).",
            ),
            (
                self.settings.get_safe("compiler.libcxx") not in (None, "libstdc++11"),
                "Intel's SYCL runtime is built on GCC's C++ library. "
                "Set -s compiler.libcxx=libstdc++11.",
            ),
        )

    def package(self) -> None:
        wanted = {f"lib/{name}": "lib" for name in LIBRARIES}
        wanted.update({f"include/{name}/*": f"include/{name}" for name in HEADERS})
        wanted["include/ur_*"] = "include"
        for name, sha256 in self.wheels.items():
            licences = f"licenses/{name.partition('==')[0]}"
            wheels.unpack(self, {name: sha256}, wanted, licences=licences)
        wheels.link_name(self, check.only(Path(self.package_folder), "lib/libsycl.so.?").name)
        check.verify(self, facts_runtime.read)

    def package_info(self) -> None:
        super().package_info()
        self.cpp_info.libs = ["sycl"]
        if sycl.has_compiler(self):
            # Intel's compiler must use its own SYCL headers for device code.
            self.cpp_info.includedirs = []
        else:
            self.cpp_info.defines = ["SYCL_DISABLE_FSYCL_SYCLHPP_WARNING"]
