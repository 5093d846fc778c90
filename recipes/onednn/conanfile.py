from __future__ import annotations

from pathlib import Path
from runpy import run_path
from typing import Any

from conan.tools.build import stdcpp_library
from conan.tools.cmake import CMake, CMakeDeps, cmake_layout
from conan.tools.files import copy, replace_in_file, rmdir, unzip

COMMON = next(up / "common" for up in Path(__file__).parents if (up / "common").is_dir())
shared = run_path(str(COMMON / "recipe.py"))
Recipe: Any = shared["Recipe"]
build_env, check, facts, onednn, origins, runtimes = map(
    shared["use"], ("build_env", "check", "facts_onednn", "onednn", "origins", "runtimes")
)
Common: Any = onednn.Common
NeedsMkl: Any = shared["use"]("mkl_default").NeedsMkl

ARCHITECTURES = {"x86_64": "X64", "armv8": "AARCH64"}
# The GEMM kernels have a switch of their own, on which AMX is spelt ALL.
GEMM_ISA = {"sse41": "SSE41", "avx2": "AVX2", "avx512": "AVX512"}


class OneDnnSource(Common, NeedsMkl, Recipe):
    description = "oneAPI Deep Neural Network Library for CPUs, built from source"
    unlisted_version_hint = "Intel's builds are in recipes/onednn/binary."

    @property
    def _primitives(self) -> list[str]:
        return list(onednn.primitives(self.options.primitives))

    def export_sources(self) -> None:
        self.export_listed_sources()

    def configure(self) -> None:
        self.default("threading", runtimes.native(self))
        self.default("graph", self._primitives == ["all"])
        self.provides = runtimes.clashes(self.name, str(self.options.threading))

    def layout(self) -> None:
        cmake_layout(self, src_folder="src")

    def requirements(self) -> None:
        runtimes.require(self)
        if self.options.blas == "mkl":
            self.requires(
                self.any_mkl,
                options={"threading": runtimes.for_mkl(self, str(self.options.threading))},
                package_id_mode="full_package_mode",
                transitive_libs=True,
            )

    def validate(self) -> None:
        arch = str(self.settings.arch)
        self.refuse(
            *onednn.option_rules(self),
            *runtimes.compile_rules(self),
            (
                arch not in ARCHITECTURES or self.settings.os not in ("Linux", "Windows", "Macos"),
                f"There is no build for {self.settings.os} on {arch}. Set -s arch to x86_64 or "
                "armv8, and -s os to Linux, Windows or Macos.",
            ),
            (
                arch != "x86_64" and self.options.isa != "all",
                f"isa={self.options.isa} is an x86-64 instruction set, and the host is {arch}. "
                "Set -o 'onednn/*:isa=all'.",
            ),
            (
                self.options.blas == "mkl"
                and self.dependencies["mkl"].options.get_safe("domains") == "vector",
                "blas=mkl needs MKL's BLAS. "
                "Set -o 'mkl/*:domains=all' or -o 'onednn/*:blas=internal'.",
            ),
            (
                self.options.graph and self._primitives != ["all"],
                "The graph API needs every primitive. "
                "Set -o 'onednn/*:graph=False' or -o 'onednn/*:primitives=all'.",
            ),
        )

    def validate_build(self) -> None:
        self.refuse(build_env.cannot_compile_cpp(self))

    def source(self) -> None:
        unzip(self, str(origins.fetch(self)), self.source_folder, strip_root=True)
        # Upstream forces -fPIC, whatever CMake is told.
        replace_in_file(self, str(Path(self.source_folder, "cmake/SDL.cmake")), "-fPIC ", "")

    def generate(self) -> None:
        options, threading = self.options, str(self.options.threading)
        compile_options = runtimes.compile_options(self)
        if runtimes.mingw(self):
            # More sections than a plain COFF object holds. For MSVC, upstream passes /bigobj.
            compile_options.append("-Wa,-mbig-obj")
        packages = [runtimes.PACKAGED[threading][1:]] if threading in runtimes.PACKAGED else []
        if options.blas == "mkl":
            packages.append(("MKL", "MKL::MKL"))
            compile_options += ["-DUSE_CBLAS", "-DUSE_MKL"]
        link = [target for _, target in packages] + runtimes.link_line(self)
        if self.settings.os == "Linux":
            # A unit that units.cmake wrongly left out must fail here, not in a consumer.
            link.append("-Wl,--no-undefined")
            # Its calls to itself must not reach another oneDNN in the process, such as MXNet's.
            link.append("-Wl,-Bsymbolic-functions")
            # Upstream compiles the kernels of an instruction set that `isa` leaves out.
            link.append("-Wl,--gc-sections")

        toolchain = build_env.toolchain(self)
        toolchain.cache_variables.update(
            DNNL_LIBRARY_TYPE="SHARED" if options.shared else "STATIC",
            CMAKE_POSITION_INDEPENDENT_CODE=bool(options.fPIC),
            DNNL_TARGET_ARCH=ARCHITECTURES[str(self.settings.arch)],
            DNNL_CPU_RUNTIME=onednn.cpu_runtime(threading),
            DNNL_ENABLE_WORKLOAD=str(options.workload).upper(),
            DNNL_ENABLE_PRIMITIVE=";".join(self._primitives).upper(),
            DNNL_ENABLE_PRIMITIVE_CPU_ISA=str(options.isa).upper(),
            ONEDNN_ENABLE_GEMM_KERNELS_ISA=GEMM_ISA.get(str(options.isa), "ALL"),
            ONEDNN_BUILD_GRAPH=bool(options.graph),
            DNNL_VERBOSE=bool(options.verbose),
            DNNL_BUILD_DOC=False,
            DNNL_BUILD_EXAMPLES=False,
            DNNL_BUILD_TESTS=False,
            # Upstream would search the build machine, and go on with one thread if it found none.
            CMAKE_DISABLE_FIND_PACKAGE_OpenMP=True,
            # Upstream would take its version hash from whatever repository holds the Conan home.
            CMAKE_DISABLE_FIND_PACKAGE_Git=True,
            CMAKE_PROJECT_oneDNN_INCLUDE=Path(
                self.export_sources_folder, "inject.cmake"
            ).as_posix(),
            MXSTACK_COMPILE_OPTIONS=";".join(compile_options),
            MXSTACK_PACKAGES=";".join(package for package, _ in packages),
            MXSTACK_LINK_LIBRARIES=";".join(link),
        )
        toolchain.generate()
        CMakeDeps(self).generate()

    def build(self) -> None:
        cmake = CMake(self)
        cmake.configure()
        cmake.build()

    def package(self) -> None:
        package = Path(self.package_folder)
        CMake(self).install()
        for name in ("LICENSE", "THIRD-PARTY-PROGRAMS"):
            copy(self, name, self.source_folder, str(package / "licenses"))
        for folder in ("lib/cmake", "share"):
            rmdir(self, str(package / folder))
        onednn.write_cmake_variables(self)
        check.verify(self, facts.read, primitives=",".join(self._primitives))

    def package_info(self) -> None:
        onednn.package_info(self)
        if not self.options.shared:
            runtimes.pass_on(self)
            # The C API is enough for a C program, whose linker would not add these.
            if library := stdcpp_library(self):
                self.cpp_info.system_libs.append(library)
