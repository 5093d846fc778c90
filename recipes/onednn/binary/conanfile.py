from __future__ import annotations

from pathlib import Path
from runpy import run_path
from typing import Any

from conan.tools.files import replace_in_file
from conan.tools.scm import Version

COMMON = next(up / "common" for up in Path(__file__).parents if (up / "common").is_dir())
shared = run_path(str(COMMON / "recipe.py"))
Recipe: Any = shared["Recipe"]
check, facts, onednn, runtimes, wheels = map(
    shared["use"], ("check", "facts_onednn", "onednn", "runtimes", "wheels")
)
Common: Any = onednn.Common

# Intel's name for each build that it makes.
FLAVOURS = {
    "Linux": {"gnu": "gomp", "intel": "iomp", "tbb": "tbb"},
    "Windows": {"msvc": "vcomp", "intel": "iomp", "tbb": "tbb"},
}
USE_SOURCE = "build onednn/3.7.2 from source (for the core, -o 'mxnet-core/*:onednn_version=3.7.2')"


class OneDnnBinary(Common, Recipe):
    description = "oneAPI Deep Neural Network Library for CPUs, as Intel builds it"
    build_policy = "missing"
    test_package_folder = "../test_package"
    unlisted_version_hint = "The source recipe is recipes/onednn."

    @property
    def _built_with(self) -> dict[str, object]:
        return {**onednn.DEFAULTS, "graph": Version(self.version) >= "3"}

    def configure(self) -> None:
        self.default("threading", runtimes.for_intel_builds(self))
        self.default("graph", self._built_with["graph"])
        self.provides = runtimes.clashes(self.name, str(self.options.threading))

    def requirements(self) -> None:
        runtimes.require(self)
        # Intel compiles these flavours with its own compiler, whose runtime 2.4.0 has inside it.
        if Version(self.version) >= "3" and self.options.threading in ("intel", "tbb"):
            self.requires("intel-compiler-rt/2025.3.3", transitive_libs=True)

    def package_id(self) -> None:
        super().package_id()
        # The libraries have a C interface, and Intel makes one build for all compilers.
        del self.info.settings.compiler
        del self.info.settings.build_type
        self.info.requires.clear()

    def validate(self) -> None:
        self.refuse(
            (
                not wheels.intel_host(self) or runtimes.mingw(self),
                f"Intel has no build for {self.settings.os} on {self.settings.arch} with "
                f"{self.settings.compiler}: {USE_SOURCE}.",
            )
        )
        self.refuse(*onednn.option_rules(self))
        self.refuse(wheels.glibc_rule(self), runtimes.release_tbb_rule(self))
        asked = dict(self.options.items())
        asked["primitives"] = ",".join(onednn.primitives(asked["primitives"]))
        flavours = FLAVOURS[str(self.settings.os)]
        self.refuse(
            (
                asked["threading"] not in flavours,
                f"Intel has no build with threading={asked['threading']}. Set "
                f"-o '*:threading=...' to one of {', '.join(flavours)}, or {USE_SOURCE}.",
            ),
            *(
                (
                    asked[name] != str(value),
                    f"Intel's build has {name}={value}, not {asked[name]}. "
                    f"Set -o 'onednn/*:{name}={value}', or {USE_SOURCE}.",
                )
                for name, value in self._built_with.items()
            ),
        )

    def package(self) -> None:
        version = Version(self.version)
        flavour = FLAVOURS[str(self.settings.os)][str(self.options.threading)]
        soname = f"libdnnl.so.{version.major}"
        wanted = {
            "include/*": "include",
            f"lib/{soname}": "lib",
            "lib/dnnl.lib": "lib",
            "bin/dnnl.dll": "bin",
        }
        wheels.unpack(self, (f"onednn-cpu-{flavour}", f"onednn-devel-cpu-{flavour}"), wanted)
        if self.settings.os == "Linux":
            wheels.link_name(self, soname)
        header = Path(self.package_folder, "include/oneapi/dnnl/dnnl_threadpool_iface.hpp")
        missing = "#include <cstdint> // Added by mxstack, for uint64_t.\n"
        replace_in_file(
            self, str(header), "#include <functional>", f"{missing}#include <functional>"
        )
        onednn.write_cmake_variables(self)
        check.verify(self, facts.read, primitives="all")

    def package_info(self) -> None:
        onednn.package_info(self)
