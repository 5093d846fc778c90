from pathlib import Path
from runpy import run_path
from typing import Any

from conan.tools.files import save

required_conan_version = ">=2.3.0"

COMMON = next(up / "common" for up in Path(__file__).parents if (up / "common").is_dir())
with run_path(str(COMMON / "__init__.py"))["helpers"]():
    from common import check, facts_runtime, host, wheels

LINUX = ("libsvml.so", "libirng.so", "libimf.so", "libintlc.so.5")
WINDOWS = ("svml_dispmd.dll", "libmmd.dll")


class IntelCompilerRuntime(wheels.FromWheels):
    name = "intel-compiler-rt"
    description = "The maths libraries that code from Intel's compiler calls, repackaged unmodified"
    license = "LicenseRef-Intel-End-User-License-Agreement-for-Developer-Tools"
    homepage = "https://www.intel.com/content/www/us/en/developer/tools/oneapi/overview.html"
    package_type = "shared-library"
    settings: Any = ("os", "arch")

    def validate(self) -> None:
        self.refuse(host.runtime_rule(self))

    def package(self) -> None:
        wanted = {f"lib/{name}": "lib" for name in LINUX}
        wanted.update({f"bin/{name}": "bin" for name in WINDOWS})
        wheels.unpack(self, self.wheels, wanted)
        if self.settings.os == "Linux":
            # libimf has its own exp, sin and so on. With libm first, the consumer's stay the same.
            script = Path(self.package_folder, "lib/libintel_compiler_rt.so")
            save(self, str(script), f"INPUT(-lm {' '.join(LINUX)})\n")
        check.verify(self, facts_runtime.read)

    def package_info(self) -> None:
        super().package_info()
        self.cpp_info.includedirs = []
        if self.settings.os == "Linux":
            self.cpp_info.libs = ["intel_compiler_rt"]
        else:
            self.cpp_info.libdirs = []
