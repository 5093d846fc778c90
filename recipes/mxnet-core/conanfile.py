from __future__ import annotations

import shutil
from pathlib import Path
from runpy import run_path
from typing import Any

from conan.tools.build import valid_min_cppstd
from conan.tools.cmake import CMake, CMakeDeps, cmake_layout
from conan.tools.files import copy

required_conan_version = ">=2.3.0"

COMMON = next(up / "common" for up in Path(__file__).parents if (up / "common").is_dir())
with run_path(str(COMMON / "__init__.py"))["helpers"]():
    from common import (
        check,
        compiling,
        conda,
        facts_core,
        host,
        onednn,
        onednn_hosts,
        runtimes,
        stand_in,
        threading_flags,
    )
    from common.recipe import Recipe

NEEDED_PRIMITIVES = {"convolution", "inner_product", "reorder"}
# Stock MXNet brings GNU OpenMP into its process.
CLASH_WITH_MXNET = ("intel", "llvm")


class MxnetCore(Recipe):
    name = "mxnet-core"
    description = "Runs MXNet's models and operators on MKL and oneDNN, without MXNet or within it"
    license = "Apache-2.0 AND MIT AND BSD-2-Clause"
    package_type = "library"
    settings: Any = ("os", "arch", "compiler", "build_type")
    options: Any = {
        "shared": [True, False],
        "fPIC": [True, False],
        "with_mkl": [True, False],
        "with_onednn": [True, False],
        "extension": [True, False],
        "python": [True, False],
        "threading": ["sequential", *runtimes.RUNTIMES],
        **stand_in.OPTION,
    }
    default_options = {"fPIC": True, "with_onednn": True, "python": False}
    options_description = {
        "shared": "Shared libraries, or static ones. Shared unless MSVC's runtime is static",
        "fPIC": "Position-independent code. Shared libraries, the extension and python need it",
        "with_mkl": "Run vector maths and LAPACK on MKL. By default wherever Intel builds it",
        "with_onednn": "Run convolution and fully connected layers on oneDNN",
        "extension": "Build the extension for Apache MXNet. By default wherever it is safe to load",
        "python": "Build the Python package that `mxstack wheel` puts into a wheel",
        "onednn_version": "Any listed oneDNN 3, or source. By default the newest that has a binary",
        "threading": "The threading runtime, and the default for the core's MKL and oneDNN",
        **stand_in.DESCRIPTION,
    }
    test_package_folder = "../../test_package"
    carries = ("default_mkl", "source_onednn", "onednn_3", "sycl_onednn", "cpu_onednn_builds")

    def init(self) -> None:
        self.options.update({"onednn_version": [*self.carried("onednn_3"), "source"]})

    @property
    def _mxnet_host(self) -> bool:
        """Whether Apache has a working binary of MXNet 1.9.1 to load the extension into."""
        return bool(self.settings.os == "Linux" and self.settings.arch == "x86_64")

    @property
    def _static_runtime(self) -> bool:
        return bool(self.settings.get_safe("compiler.runtime") == "static")

    @property
    def _embedded(self) -> dict[str, str]:
        return dict(self.conan_data["embedded"][str(self.version)])

    def inputs(self, systems: list[str]) -> list[Path]:
        return conda.fetch(self, self._embedded)

    def export_sources(self) -> None:
        self.export_tracked_sources("engine")
        shutil.copy(COMMON.parent / "LICENSE", self.export_sources_folder)

    def configure(self) -> None:
        intel_onednn = host.has_intels(self) and not runtimes.mingw(self)
        self.default("shared", not self._static_runtime)
        self.default("stand_in", bool(stand_in.toolchain(self)))
        self.default("with_mkl", host.has_intels(self))
        if not self.options.with_onednn:
            self.default("onednn_version", "source")
        if self.options.onednn_version == "source":
            # Conan lets a recipe assign only to an option that has no value.
            self.options.onednn_version.value = self.carried("source_onednn")
        threading = (onednn_hosts.threading_of_intels if intel_onednn else runtimes.native)(self)
        needs_another = self.options.extension and threading in CLASH_WITH_MXNET
        on_sycl = str(self.options.onednn_version) in self.carried("sycl_onednn")
        self.default("threading", "tbb" if needs_another or on_sycl else threading)
        safe = str(self.options.threading) not in CLASH_WITH_MXNET
        self.default("extension", self._mxnet_host and bool(self.options.fPIC) and safe)
        self.provides = runtimes.clashes(self.name, str(self.options.threading))

    def layout(self) -> None:
        self.folders.root = "../.."
        cmake_layout(self, src_folder="engine")

    def requirements(self) -> None:
        # Options given here are defaults, which the user's override. The first requirement of a
        # package sets them, so MKL comes before the two packages that may also need it. With
        # full_mode our package id includes theirs, so a core built for lp64 is never used with
        # ilp64.
        threading = str(self.options.threading)
        linked = {"package_id_mode": "full_mode", "transitive_libs": True}
        if self.options.with_mkl:
            layer = runtimes.for_mkl(self, threading)
            self.require(
                self.any_mkl, options={"threading": layer}, transitive_headers=True, **linked
            )
        if self.options.with_onednn:
            self.require(self._onednn, options={"threading": threading}, **linked)
        blas = {"blas": self._blas}
        self.require("mxnet-headers/[~1.9]", options=blas, transitive_headers=True, **linked)
        runtimes.require(self)

    @property
    def _onednn(self) -> str:
        """The requirement: without onednn_version, a range, so that a consumer can choose."""
        if self.options.onednn_version.value:
            return f"onednn/{self.options.onednn_version}"
        usable = host.has_intels(self) and not runtimes.mingw(self)
        binaries = [
            build["version"]
            for build in self.carried("cpu_onednn_builds")
            if usable
            and build["os"] == str(self.settings.os)
            and build["threading"] == str(self.options.threading)
            and not onednn_hosts.lacks_libstdcxx(self, build)
        ]
        if not binaries:
            return f"onednn/{self.carried('source_onednn')}"
        return f"onednn/[{' || '.join(binaries)}]"

    def package_id(self) -> None:
        # The same binary, whether the version was asked for or resolved.
        if self.info.options.with_onednn:
            self.info.options.onednn_version = str(self.dependencies["onednn"].ref.version)
        else:
            del self.info.options.onednn_version

    def compatibility(self) -> list[dict[str, Any]]:
        return stand_in.real_ones(self)

    @property
    def _blas(self) -> str:
        return "mkl" if self.options.with_mkl else "none"

    def validate(self) -> None:
        standard = self.settings.get_safe("compiler.cppstd")
        self.refuse(
            (
                standard and not valid_min_cppstd(self, 17),
                f"The core and its headers need C++17, and the profile has {standard}. "
                f"Set -s compiler.cppstd={str(standard)[:-2]}17.",
            )
        )
        options = self.options
        if options.with_onednn:
            resolved = str(self.dependencies["onednn"].ref.version)
            self.refuse(
                (
                    resolved not in self.carried("onednn_3"),
                    f"The core needs one of the listed versions of oneDNN 3, not {resolved}. "
                    "Require one, or set -o 'mxnet-core/*:with_onednn=False'.",
                )
            )
            self.default("onednn_version", resolved)
        blas = self.dependencies["mxnet-headers"].options.blas
        self.refuse(
            *threading_flags.compile_rules(self),
            (
                options.extension and not self._mxnet_host,
                "MXNet 1.9.1, which loads the extension, runs only on Linux on x86_64. "
                "Set -o 'mxnet-core/*:extension=False'.",
            ),
            (
                not options.fPIC and (options.shared or options.extension or options.python),
                "A shared library is always position-independent. Set -o 'mxnet-core/*:fPIC=True', "
                "or shared=False, extension=False and python=False.",
            ),
            (
                options.shared and self._static_runtime,
                "A DLL with a static C runtime has a heap of its own, and the core passes C++ "
                "objects across the DLL boundary. Set -o 'mxnet-core/*:shared=False' or -s "
                "compiler.runtime=dynamic.",
            ),
            (
                blas != self._blas,
                f"with_mkl={options.with_mkl} disagrees with the macros of mxnet-headers, which "
                f"has blas={blas}. Set -o 'mxnet-headers/*:blas={self._blas}'.",
            ),
            (
                options.with_mkl
                and not options.with_onednn
                and self.dependencies["mkl"].options.get_safe("domains") == "vector",
                "Without oneDNN the core's layers need MKL's BLAS. "
                "Set -o 'mkl/*:domains=all' or -o 'mxnet-core/*:with_onednn=True'.",
            ),
            *(self._onednn_rules() if options.with_onednn else ()),
        )
        if options.extension:
            self._warn_of_a_second_openmp()

    def _warn_of_a_second_openmp(self) -> None:
        graph = {self.name: self, **{d.ref.name: d for d in self.dependencies.host.values()}}
        for name, package in graph.items():
            threading = str(package.options.get_safe("threading"))
            if threading in CLASH_WITH_MXNET:
                self.output.warning(
                    f"With threading={threading} in {name}, the extension brings a second OpenMP "
                    "runtime into stock MXNet, which can give wrong results or abort. "
                    "Set -o '*:threading=tbb', or -o 'mxnet-core/*:extension=False'."
                )
                return

    def _onednn_rules(self) -> list[tuple[bool, str]]:
        dependency = self.dependencies["onednn"]
        theirs = dependency.options
        primitives = set(onednn.primitives(theirs.primitives))
        missing = set() if "all" in primitives else NEEDED_PRIMITIVES - primitives
        return [
            (
                dependency.ref.version != str(self.options.onednn_version),
                f"The graph has {dependency.ref}, but onednn_version={self.options.onednn_version}."
                " Set -o 'mxnet-core/*:onednn_version=...' to the version that you want.",
            ),
            (
                bool(missing),
                f"The core needs oneDNN's {', '.join(sorted(missing))}. "
                "Add that to -o 'onednn/*:primitives=...'.",
            ),
            (
                theirs.threading == "threadpool",
                "The core has no thread pool that oneDNN could use. Set -o "
                f"'onednn/*:threading={self.options.threading}'.",
            ),
        ]

    def validate_build(self) -> None:
        self.refuse(*stand_in.build_rules(self))

    def generate(self) -> None:
        threading = str(self.options.threading)
        headers = Path(self.dependencies["mxnet-headers"].package_folder)
        embedded = Path(self.generators_folder, "embedded")
        conda.unpack(self, self._embedded, embedded, "include")
        toolchain = compiling.toolchain(self)
        # Variables, not cache variables: these must hold for anyone who uses the toolchain file.
        toolchain.variables.update(
            USE_MKLDNN=bool(self.options.with_onednn),
            USE_BLAS=self._blas,
            USE_OPENMP=threading in runtimes.OPENMP,
            USE_THREADING=threading,
            USE_ARCH=str(self.settings.arch),
            USE_EXTENSION=bool(self.options.extension),
            USE_PYTHON=bool(self.options.python),
            OPENMP_COMPILE_OPTIONS=";".join(threading_flags.compile_options(self)),
            OPENMP_LINK_OPTIONS=";".join(threading_flags.link_line(self)),
            MXNET_LIB_API_SOURCE=(headers / "src/lib_api.cc").as_posix(),
            MXNET_CORE_VERSION=str(self.version),
            EMBEDDED_INCLUDE_DIR=(embedded / "include").as_posix(),
        )
        toolchain.generate()
        CMakeDeps(self).generate()

    def build(self) -> None:
        cmake = CMake(self)
        cmake.configure()
        cmake.build()

    def package(self) -> None:
        CMake(self).install()
        licenses = Path(self.package_folder, "licenses")
        copy(self, "LICENSE", str(Path(self.source_folder).parent), str(licenses))
        for name, sha256 in self._embedded.items():
            info = Path(self.build_folder, name)
            conda.unpack(self, {name: sha256}, info, "info/licenses", part="info")
            copy(self, "*", str(info / "info/licenses"), str(licenses / name.partition("-")[0]))
        check.verify(self, facts_core.read)

    def package_info(self) -> None:
        core, predict = (self.cpp_info.components[name] for name in ("core", "predict"))
        core.set_property("cmake_target_name", "mxnet::core")
        core.set_property("pkg_config_name", "mxnet-core")
        core.libs = ["mxnet_core"]
        core.requires = [
            f"{d.ref.name}::{d.ref.name}" for d in self.dependencies.direct_host.values()
        ]
        predict.set_property("cmake_target_name", "mxnet::predict")
        predict.set_property("pkg_config_name", "mxnet-predict")
        predict.libs = ["mxnet_predict"]
        predict.requires = ["core"]
        threading_flags.keep_dependencies(self, core)
        if not self.options.shared:
            core.defines = ["MXNET_CORE_STATIC"]
            # Without it, Apache's header would import the functions from a DLL.
            predict.defines = ["MXNET_EXPORTS"] if self.settings.os == "Windows" else []
            threading_flags.pass_on(self, core)
