from pathlib import Path
from runpy import run_path

from conan.tools.files import replace_in_file
from conan.tools.scm import Version

required_conan_version = ">=2.2.0"

COMMON = next(up / "common" for up in Path(__file__).parents if (up / "common").is_dir())
with run_path(str(COMMON / "__init__.py"))["helpers"]():
    from common import wheels
    from common.onednn_prebuilt import Prebuilt


class OneDnnFromIntel(Prebuilt):
    description = "oneAPI Deep Neural Network Library for CPUs, as Intel builds it"

    def fetch(self, name: str, sha256: str, system: str) -> Path:
        return wheels.fetch(self, name, sha256, system)

    def package(self) -> None:
        soname = f"libdnnl.so.{Version(self.version).major}"
        wanted = {
            "include/*": "include",
            f"lib/{soname}": "lib",
            "lib/dnnl.lib": "lib",
            "bin/dnnl.dll": "bin",
        }
        wheels.unpack(self, self.chosen["files"], wanted)
        if self.settings.os == "Linux":
            wheels.link_name(self, soname)
        header = Path(self.package_folder, "include/oneapi/dnnl/dnnl_threadpool_iface.hpp")
        missing = "#include <cstdint> // Added by mxstack, for uint64_t.\n"
        replace_in_file(
            self, str(header), "#include <functional>", f"{missing}#include <functional>"
        )
        self.finish_package()
