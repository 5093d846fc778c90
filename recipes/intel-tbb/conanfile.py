from pathlib import Path
from runpy import run_path
from typing import Any

required_conan_version = ">=2.3.0"

COMMON = next(up / "common" for up in Path(__file__).parents if (up / "common").is_dir())
with run_path(str(COMMON / "__init__.py"))["helpers"]():
    from common import check, facts_runtime, host, runtimes, wheels


class IntelTbb(wheels.FromWheels):
    name = "intel-tbb"
    description = "oneAPI Threading Building Blocks as Intel builds it, repackaged unmodified"
    license = "LicenseRef-Intel-Simplified-Software-License"
    homepage = "https://github.com/uxlfoundation/oneTBB"
    package_type = "shared-library"
    settings: Any = ("os", "arch")
    provides = runtimes.clashes(name, "tbb", same_as="onetbb")

    def validate(self) -> None:
        self.refuse(host.runtime_rule(self))

    def package(self) -> None:
        wanted = {
            "include/*": "include",
            "lib/libtbb.so.12": "lib",
            "lib/tbb12.lib": "lib",
            "bin/tbb12.dll": "bin",
            # TBB loads its allocator at run time, and falls back on a slower one without it.
            "lib/libtbbmalloc.so.2": "lib",
            "bin/tbbmalloc.dll": "bin",
        }
        wheels.unpack(self, self.wheels, wanted)
        if self.settings.os == "Linux":
            wheels.link_name(self, "libtbb.so.12")
        check.verify(self, facts_runtime.read)

    def package_info(self) -> None:
        super().package_info()
        self.cpp_info.set_property("cmake_file_name", "TBB")
        self.cpp_info.set_property("cmake_target_name", "TBB::tbb")
        self.cpp_info.set_property("pkg_config_name", "tbb")
        if self.settings.os == "Windows":
            self.cpp_info.libs = ["tbb12"]
            # In a Debug build the headers would ask the linker for a second, debug TBB.
            self.cpp_info.defines = ["__TBB_NO_IMPLICIT_LINKAGE=1"]
        else:
            self.cpp_info.libs = ["tbb"]
