from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from runpy import run_path
from typing import Any

from conan.errors import ConanException
from conan.tools.build import stdcpp_library
from conan.tools.cmake import CMake, CMakeDeps, cmake_layout
from conan.tools.files import copy, export_conandata_patches, rmdir
from conan.tools.scm import Version

required_conan_version = ">=2.3.0"

COMMON = next(up / "common" for up in Path(__file__).parents if (up / "common").is_dir())
with run_path(str(COMMON / "__init__.py"))["helpers"]():
    from common import compiling, onednn, onednn_source, runtimes, stand_in, threading_flags
    from common.onednn_prebuilt import Prebuilt

# The CMake package and target of each runtime that we package.
RUNTIME_TARGETS = {
    "intel": ("intel-openmp", "intel-openmp::intel-openmp"),
    "tbb": ("TBB", "TBB::tbb"),
}
ARCHITECTURES = {"x86_64": "X64", "armv8": "AARCH64"}
FIRST_UKERNEL = {"x86_64": "3.7", "armv8": "3.12"}
# The GEMM kernels have a switch of their own, on which AMX is spelt ALL.
GEMM_ISA = {"sse41": "SSE41", "avx2": "AVX2", "avx512": "AVX512"}


class OneDnn(Prebuilt):
    """Takes a binary where one is exactly what was asked for, and otherwise compiles."""

    description = "oneAPI Deep Neural Network Library for CPUs, as a binary or from source"
    carries = (*Prebuilt.carries, "default_mkl")

    def set_version(self) -> None:
        self.version = self.version or self.carried("source_onednn")
        super().set_version()

    def export(self) -> None:
        super().export()
        copy(self, onednn_source.DEBIAN_SCRIPT, str(onednn_source.TOP), self.export_folder)

    def export_sources(self) -> None:
        self.export_tracked_sources()
        export_conandata_patches(self)

    @property
    def _compiled(self) -> bool:
        return self.has_source and not self.binary

    def configure(self) -> None:
        super().configure()
        if self._compiled:
            self.default("threading", runtimes.native(self))
            self.default("graph", self.primitives == ["all"])
            self.default("gpu", "none")
            self.default("ukernel", False)
            # Default to what this version's binaries have, so that all hosts agree.
            usual = self.pinned.get("built", {}).get("sparse", Version(self.version) >= "3.8")
            self.default("sparse", usual)
            self.default("stand_in", bool(stand_in.toolchain(self)))
            self.provides = runtimes.clashes(self.name, str(self.options.threading))

    def layout(self) -> None:
        cmake_layout(self, src_folder="src")

    def requirements(self) -> None:
        super().requirements()
        if self._compiled and self.options.blas == "mkl":
            self.require(
                self.any_mkl,
                options={"threading": runtimes.for_mkl(self, str(self.options.threading))},
                transitive_libs=True,
            )

    def compatibility(self) -> list[dict[str, Any]]:
        return stand_in.real_ones(self)

    def validate(self) -> None:
        super().validate()
        if self.binary:
            return
        arch, version = str(self.settings.arch), Version(self.version)
        first_ukernel = FIRST_UKERNEL.get(arch, "3")
        with_sycl = " or ".join(f"onednn/{each}" for each in self.carried("sycl_onednn"))
        self.refuse(
            *threading_flags.compile_rules(self),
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
                self.options.gpu != "none",
                f"gpu=sycl is in Intel's builds only. Require {with_sycl}, or "
                "set -o 'onednn/*:gpu=none'.",
            ),
            (
                self.options.ukernel and version < first_ukernel,
                f"For {arch} the ukernel API needs oneDNN {first_ukernel} or later. "
                "Require that (for the core, name it in -o 'mxnet-core/*:onednn_version=...'), "
                "or set -o 'onednn/*:ukernel=False'.",
            ),
            (
                not self.options.sparse and version >= "3.9",
                f"oneDNN {version} cannot be built without sparse memory. Set -o "
                "'onednn/*:sparse=True'.",
            ),
            (
                self.options.graph and self.primitives != ["all"],
                "The graph API needs every primitive. "
                "Set -o 'onednn/*:graph=False' or -o 'onednn/*:primitives=all'.",
            ),
        )

    def validate_build(self) -> None:
        if self._compiled:
            self.refuse(*stand_in.build_rules(self))

    def inputs(self, systems: list[str]) -> Iterator[Path]:
        yield from super().inputs(systems)
        if "builds" not in self.pinned:
            yield onednn_source.archive(self)
        elif self.has_source and self.conf.get(onednn_source.ORIGIN_CONF) != "debian":
            # A failure is only a warning: the mirror's binaries are usable without the source.
            try:
                yield onednn_source.archive(self)
            except ConanException as failure:
                self.output.warning(str(failure))

    def source(self) -> None:
        # source() cannot read options, so for a version with binaries build() fetches it if needed.
        if "builds" not in self.pinned:
            onednn_source.unpack(self)

    def generate(self) -> None:
        if self.binary:
            return
        options, threading = self.options, str(self.options.threading)
        compile_options = threading_flags.compile_options(self)
        if runtimes.mingw(self):
            # More sections than a plain COFF object holds. For MSVC, upstream passes /bigobj.
            compile_options.append("-Wa,-mbig-obj")
        on_clang_cl = options.stand_in and self.settings.compiler == "msvc"
        if on_clang_cl:
            # Upstream passes it flags in GCC's spelling.
            compile_options += ["-Wno-unknown-argument", "-Wno-unknown-warning-option"]
        packages = [RUNTIME_TARGETS[threading]] if threading in RUNTIME_TARGETS else []
        if options.blas == "mkl":
            packages.append(("MKL", "MKL::MKL"))
            compile_options += ["-DUSE_CBLAS", "-DUSE_MKL"]
        link = [target for _, target in packages] + threading_flags.link_line(self)
        if self.settings.os == "Linux":
            # A unit that units.cmake wrongly left out must fail here, not in a consumer.
            link.append("-Wl,--no-undefined")
            # Its calls to itself must not reach another oneDNN in the process, such as MXNet's.
            link.append("-Wl,-Bsymbolic-functions")
            # Upstream compiles the kernels of an instruction set that `isa` leaves out.
            link.append("-Wl,--gc-sections")

        toolchain = compiling.toolchain(self)
        toolchain.cache_variables.update(
            # Upstream reads it under Visual Studio too, where Conan does not set it.
            CMAKE_BUILD_TYPE=str(self.settings.build_type),
            DNNL_LIBRARY_TYPE="SHARED" if options.shared else "STATIC",
            CMAKE_POSITION_INDEPENDENT_CODE=bool(options.fPIC),
            DNNL_TARGET_ARCH=ARCHITECTURES[str(self.settings.arch)],
            DNNL_CPU_RUNTIME=onednn.cpu_runtime(threading),
            DNNL_ENABLE_WORKLOAD=str(options.workload).upper(),
            DNNL_ENABLE_PRIMITIVE=";".join(self.primitives).upper(),
            DNNL_ENABLE_PRIMITIVE_CPU_ISA=str(options.isa).upper(),
            ONEDNN_ENABLE_GEMM_KERNELS_ISA=GEMM_ISA.get(str(options.isa), "ALL"),
            ONEDNN_BUILD_GRAPH=bool(options.graph),
            DNNL_VERBOSE=bool(options.verbose),
            DNNL_EXPERIMENTAL_UKERNEL=bool(options.ukernel),
            DNNL_EXPERIMENTAL_SPARSE=bool(options.sparse),
            DNNL_BUILD_DOC=False,
            DNNL_BUILD_EXAMPLES=False,
            DNNL_BUILD_TESTS=False,
            # Upstream would search the build machine, and go on with one thread if it found none.
            CMAKE_DISABLE_FIND_PACKAGE_OpenMP=True,
            # Upstream would take its version hash from whatever repository holds the Conan home.
            CMAKE_DISABLE_FIND_PACKAGE_Git=True,
            # CMake 4 refuses the minimum version that older releases name.
            CMAKE_POLICY_VERSION_MINIMUM="3.5",
            CMAKE_PROJECT_oneDNN_INCLUDE=Path(
                self.export_sources_folder, "inject.cmake"
            ).as_posix(),
            MXSTACK_COMPILE_OPTIONS=";".join(compile_options),
            MXSTACK_UNITS=bool(self.pinned.get("units")),
            MXSTACK_PACKAGES=";".join(package for package, _ in packages),
            MXSTACK_LINK_LIBRARIES=";".join(link),
        )
        if on_clang_cl:
            # These two features have an assembly file that needs Microsoft's assembler.
            toolchain.cache_variables.update(
                DNNL_ENABLE_JIT_PROFILING=False, DNNL_ENABLE_ITT_TASKS=False
            )
        toolchain.generate()
        CMakeDeps(self).generate()

    def build(self) -> None:
        if self.binary:
            return
        if not Path(self.source_folder, "CMakeLists.txt").exists():
            onednn_source.unpack(self)
        cmake = CMake(self)
        cmake.configure()
        cmake.build()

    def package(self) -> None:
        if self.binary:
            super().package()
            return
        package = Path(self.package_folder)
        CMake(self).install()
        for name in ("LICENSE", "THIRD-PARTY-PROGRAMS"):
            copy(self, name, self.source_folder, str(package / "licenses"))
        for folder in ("lib/cmake", "share"):
            rmdir(self, str(package / folder))
        self.finish_package("source")

    def package_info(self) -> None:
        super().package_info()
        if not self.options.shared:
            threading_flags.pass_on(self, self.cpp_info)
            # The C API is enough for a C program, whose linker would not add these.
            library = stdcpp_library(self)
            if library:
                self.cpp_info.system_libs.append(library)
