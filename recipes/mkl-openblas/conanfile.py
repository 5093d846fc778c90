from pathlib import Path
from runpy import run_path
from typing import Any

from conan.tools.cmake import CMake, CMakeDeps, cmake_layout
from conan.tools.files import save

required_conan_version = ">=2.3.0"

COMMON = next(up / "common" for up in Path(__file__).parents if (up / "common").is_dir())
with run_path(str(COMMON / "__init__.py"))["helpers"]():
    from common import compiling, replacement

ALWAYS = ("build_lapack", "dynamic_arch", "use_locking")
IGNORED = ("build_relapack", "use_fortran")


class MklOpenBlas(replacement.Replacement):
    replaces = "openblas"
    description = "MKL under the names of ConanCenter's openblas"
    # Those of ConanCenter's recipe.
    options: Any = {
        **replacement.OPTIONS,
        **{name: [True, False] for name in (*ALWAYS, *IGNORED, "use_thread")},
        "target": [None, "ANY"],
    }
    default_options = {
        **dict.fromkeys(("fPIC", *ALWAYS, "use_thread"), True),
        **dict.fromkeys(IGNORED, False),
    }
    options_description = {
        **replacement.DESCRIPTIONS,
        "build_lapack": "Whether LAPACK is needed. MKL always has it",
        "dynamic_arch": "Whether kernels must be chosen at run time. MKL always does so",
        "use_locking": "Whether threads may call at once. With MKL they always may",
        "use_thread": "False selects sequential MKL. True does not change MKL's threading option",
        **dict.fromkeys((*IGNORED, "target"), "A build option of OpenBLAS. Any value is accepted"),
    }

    def layout(self) -> None:
        cmake_layout(self)

    def requirements(self) -> None:
        self.require_mkl(**({} if self.options.use_thread else {"threading": "sequential"}))

    def validate(self) -> None:
        self.refuse(
            *self.common_rules(),
            (
                self.mkl_options.interface != "lp64",
                "Recipes call OpenBLAS with 32-bit integers. Set -o 'mkl/*:interface=lp64'.",
            ),
            (
                not self.options.use_thread and self.mkl_options.threading != "sequential",
                "use_thread=False needs -o 'mkl/*:threading=sequential'.",
            ),
        )

    def generate(self) -> None:
        toolchain = compiling.toolchain(self)
        toolchain.cache_variables["THREADING"] = str(self.mkl_options.threading)
        toolchain.generate()
        CMakeDeps(self).generate()

    def build(self) -> None:
        cmake = CMake(self)
        cmake.configure(build_script_folder="src")
        cmake.build()

    def package(self) -> None:
        CMake(self).install()
        note = "# Tells MKL's FindBLAS to answer BLA_VENDOR=OpenBLAS.\n"
        save(self, str(Path(self.package_folder, "lib/cmake/mkl-is-openblas.cmake")), note)
        self.finish_package(("openblas", "blas", "cblas", "lapack", "lapacke"), "libmkl_openblas.a")

    def package_info(self) -> None:
        self.cpp_info.set_property("cmake_file_name", "OpenBLAS")
        self.cpp_info.set_property("cmake_target_name", "OpenBLAS::OpenBLAS")
        self.cpp_info.set_property("pkg_config_name", "openblas")
        component = self.cpp_info.components["openblas_component"]
        kind = "pthread" if self.options.use_thread else "serial"
        component.set_property("cmake_target_name", f"OpenBLAS::{kind}")
        component.includedirs = ["include", "include/openblas"]
        component.builddirs = ["lib/cmake"]
        component.libs = ["mkl_openblas"]
        component.type = "static-library"
        component.requires = ["mkl::mkl"]
        for environment in (self.buildenv_info, self.runenv_info):
            environment.define_path("OpenBLAS_HOME", self.package_folder)
        self.show_the_linker_mkl()
