import re
from functools import partial
from pathlib import Path
from runpy import run_path
from typing import Any
from urllib.parse import urlsplit

from conan.errors import ConanException
from conan.tools.build import stdcpp_library
from conan.tools.cmake import CMake, CMakeDeps, cmake_layout
from conan.tools.files import copy, download, replace_in_file, rmdir, unzip

required_conan_version = ">=2.2.0"

COMMON = next(up / "common" for up in Path(__file__).parents if (up / "common").is_dir())
with run_path(str(COMMON / "__init__.py"))["helpers"]():
    from common import check, compiling, downloads, onednn, runtimes

ORIGINS = ("upstream", "debian")
# The CMake package and target of each runtime that we package.
RUNTIME_TARGETS = {
    "intel": ("intel-openmp", "intel-openmp::intel-openmp"),
    "tbb": ("TBB", "TBB::tbb"),
}
ARCHITECTURES = {"x86_64": "X64", "armv8": "AARCH64"}
# The GEMM kernels have a switch of their own, on which AMX is spelt ALL.
GEMM_ISA = {"sse41": "SSE41", "avx2": "AVX2", "avx512": "AVX512"}


class OneDnnSource(onednn.OneDnn):
    description = "oneAPI Deep Neural Network Library for CPUs, built from source"
    unlisted_version_hint = (
        "recipes/onednn/config.yml names the folder of each version, such as recipes/onednn/binary."
    )
    carries = ("default_mkl",)

    def set_version(self) -> None:
        self.version = self.version or self.carried("source_onednn")
        super().set_version()

    def export_sources(self) -> None:
        self.export_listed_sources()

    def configure(self) -> None:
        self.default("threading", runtimes.native(self))
        self.default("graph", self.primitives == ["all"])
        self.default("gpu", "none")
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
            *self.option_rules(),
            *compiling.compile_rules(self),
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
                "gpu=sycl is in Intel's builds only. Require a version of recipes/onednn/sycl, or "
                "set -o 'onednn/*:gpu=none'.",
            ),
            (
                self.options.graph and self.primitives != ["all"],
                "The graph API needs every primitive. "
                "Set -o 'onednn/*:graph=False' or -o 'onednn/*:primitives=all'.",
            ),
        )

    def validate_build(self) -> None:
        self.refuse(compiling.cannot_compile_cpp(self))

    def _download(self, pin: Any, folder: Path) -> None:
        if "suite" in pin:
            downloads.debian_source("onednn", pin["suite"], folder)
        else:
            # Conan tells the kinds of tar apart by their content.
            name = "onednn.zip" if urlsplit(pin["url"]).path.endswith(".zip") else "onednn.tar.gz"
            download(self, pin["url"], str(folder / name), retry=0)

    def _archive(self) -> Path:
        named = self.conf.get("user.mxstack:onednn_origin", choices=list(ORIGINS))
        listed = [name for name in ORIGINS if name in self.pinned]
        pins = {name: self.pinned[name] for name in ([named] if named in listed else listed)}
        for pin in pins.values():
            archive = downloads.cached(self, pin["sha256"])
            if archive:
                return archive
        failures = []
        for name, pin in pins.items():
            get = partial(self._download, pin)
            try:
                return downloads.fetch(self, f"oneDNN's source ({name})", pin["sha256"], get)
            except ConanException as failure:
                failures.append(f"{name}: {failure}")
        raise ConanException("Could not download oneDNN's source.\n" + "\n".join(failures))

    def inputs(self, systems: "list[str]") -> "list[Path]":
        return [self._archive()]

    def source(self) -> None:
        unzip(self, str(self._archive()), self.source_folder, strip_root=True)
        project = Path(self.source_folder, "CMakeLists.txt")
        text = project.read_text("latin-1") if project.is_file() else ""
        found = re.findall(r'set\(PROJECT_VERSION "(.*)"\)', text)
        if found != [check.upstream(str(self.version))]:
            holds = f"oneDNN {found[0]}" if found else "no source of oneDNN"
            raise ConanException(f"The archive holds {holds}, not {self.version}.")
        # Upstream forces -fPIC, whatever CMake is told.
        flags = str(Path(self.source_folder, "cmake/SDL.cmake"))
        replace_in_file(self, flags, "-fPIC ", "", strict=False)

    def generate(self) -> None:
        options, threading = self.options, str(self.options.threading)
        compile_options = compiling.compile_options(self)
        if runtimes.mingw(self):
            # More sections than a plain COFF object holds. For MSVC, upstream passes /bigobj.
            compile_options.append("-Wa,-mbig-obj")
        packages = [RUNTIME_TARGETS[threading]] if threading in RUNTIME_TARGETS else []
        if options.blas == "mkl":
            packages.append(("MKL", "MKL::MKL"))
            compile_options += ["-DUSE_CBLAS", "-DUSE_MKL"]
        link = [target for _, target in packages] + compiling.link_line(self)
        if self.settings.os == "Linux":
            # A unit that units.cmake wrongly left out must fail here, not in a consumer.
            link.append("-Wl,--no-undefined")
            # Its calls to itself must not reach another oneDNN in the process, such as MXNet's.
            link.append("-Wl,-Bsymbolic-functions")
            # Upstream compiles the kernels of an instruction set that `isa` leaves out.
            link.append("-Wl,--gc-sections")

        toolchain = compiling.toolchain(self)
        toolchain.cache_variables.update(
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
            MXSTACK_UNITS=bool(self.pinned.get("units")),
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
        self.write_cmake_variables()
        check.verify(self, onednn.read, primitives=",".join(self.primitives))

    def package_info(self) -> None:
        super().package_info()
        if not self.options.shared:
            compiling.pass_on(self, self.cpp_info)
            # The C API is enough for a C program, whose linker would not add these.
            library = stdcpp_library(self)
            if library:
                self.cpp_info.system_libs.append(library)
