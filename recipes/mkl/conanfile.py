from __future__ import annotations

import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from runpy import run_path
from typing import Any

from conan.errors import ConanException
from conan.tools.cmake import CMake, cmake_layout
from conan.tools.files import copy, rmdir, save

required_conan_version = ">=2.3.0"

COMMON = next(up / "common" for up in Path(__file__).parents if (up / "common").is_dir())
with run_path(str(COMMON / "__init__.py"))["helpers"]():
    from common import (
        binaries,
        check,
        compiling,
        facts_mkl,
        host,
        mkl_layout,
        runtimes,
        sycl,
        wheels,
    )

ROOT_CONF = "user.mxstack:mkl_root"
# Our fftw3.h comes first, and includes Intel's.
FFTW_INCLUDES = ["include/fftw-checked", "include/fftw"]


def forwarded(layer: Path) -> str:
    """The list for glue/forward.c: an interface layer's functions, without FFTW's."""
    functions = re.findall(r"(?m) [TW] (\w+)$", binaries.symbols(layer))
    return "".join(f"FORWARD({name})\n" for name in functions if "fftw" not in name.lower())


def filter_symbols(library: Path) -> str:
    """A string literal for glue/filter.c: all that the single dynamic library exports."""
    listed = binaries.run("nm", "-D", "--defined-only", "--no-sort", "--format=posix", library)
    symbols = re.findall(r"(?m)^(\w+) ([BDRTW]) \w+ ?(\w*)", listed)
    lines = (
        rf"function {name}\n" if kind in "TW" else rf"variable {name}, 0x0{size}\n"
        for name, kind, size in symbols
    )
    return f'"{"".join(lines)}"\n'


class Mkl(wheels.FromWheels):
    name = "mkl"
    description = "Intel oneAPI Math Kernel Library for CPUs and SYCL, repackaged unmodified"
    license = "LicenseRef-Intel-Simplified-Software-License"
    homepage = "https://www.intel.com/content/www/us/en/developer/tools/oneapi/onemkl.html"
    package_type = "library"
    settings: Any = ("os", "arch", "compiler", "build_type")
    options: Any = {
        "shared": [True, False],
        "sdl": [False, True],
        "interface": ["lp64", "ilp64"],
        "threading": list(mkl_layout.LAYERS),
        "isa": list(mkl_layout.KERNELS),
        "domains": ["all", "vector"],
        "fortran": [True, False],
        "fftw": [True, False],
        "mpi": ["none", "intelmpi", "openmpi"],
        "sycl": [False, True],
    }
    default_options = {
        "shared": True,
        "interface": "lp64",
        "isa": "all",
        "domains": "all",
        "fortran": True,
        "mpi": "none",
        "sycl": False,
    }
    options_description = {
        "shared": "Shared libraries, or static ones",
        "sdl": "Link the single dynamic library, mkl_rt. The default only with MinGW",
        "interface": "The width of MKL_INT: 32 bits with lp64, 64 with ilp64",
        "threading": "The threading layer. By default the compiler's own, or tbb with SYCL",
        "isa": "The kernels to keep in addition to the generic ones",
        "domains": "vector keeps only vector maths and statistics (VML and VSL)",
        "fortran": "The headers and modules for Fortran",
        "fftw": "MKL's FFTW headers and functions. False leaves those names to the real FFTW",
        "mpi": "The MPI for ScaLAPACK, BLACS, the cluster FFT and the cluster sparse solver",
        "sycl": "The SYCL libraries, with the SYCL and OpenCL runtimes that they need",
    }
    carries = ("sycl_mkl",)

    @property
    def _release(self) -> str:
        return check.upstream(str(self.version))

    @property
    def _windows(self) -> bool:
        return bool(self.settings.os == "Windows")

    @property
    def _has_glue(self) -> bool:
        return bool(self.options.sdl or not self._windows)

    @property
    def _can_hide_fftw(self) -> bool:
        return bool(self.options.shared and not (self.options.sdl or self._windows))

    @property
    def _stage(self) -> Path:
        return Path(self.build_folder, "intel")

    @property
    def wheels(self) -> dict[str, str]:
        return {**super().wheels, **(self.pinned["sycl"] if self.options.sycl else {})}

    def inputs(self, systems: list[str]) -> Iterator[Path]:
        yield from super().inputs(systems)
        for part in ("gf", "sycl") if "Linux" in systems else ():
            yield from wheels.fetch(self, self.pinned.get(part, {}), "Linux")

    def set_version(self) -> None:
        self.version = self.version or self.carried("default_mkl")
        super().set_version()

    def export_sources(self) -> None:
        self.export_tracked_sources()

    def configure(self) -> None:
        self.default("sdl", runtimes.mingw(self))
        own = runtimes.for_mkl(self, runtimes.native(self))
        self.default("threading", "tbb" if self.options.sycl else own)
        hide = self.conf.get("user.mxstack:prefer_real_fftw", check_type=bool)
        self.default("fftw", not (hide and self._can_hide_fftw and not self.options.sycl))
        self.provides = runtimes.clashes(self.name, str(self.options.threading))

    def layout(self) -> None:
        cmake_layout(self)

    def requirements(self) -> None:
        runtimes.require(self)
        if self.options.mpi == "intelmpi" and not self._windows:
            self.require("intel-mpi/[*]", transitive_headers=True, transitive_libs=True)
        if self.options.sycl and not any(broken for broken, _ in self._sycl_rules()):
            sycl.require(self, sycl.release_of(self.version))

    def package_id(self) -> None:
        # Intel's files work with every compiler. So does our glue, except across MSVC and MinGW.
        if not (self.info.settings.os == "Windows" and self.info.options.sdl):
            del self.info.settings.compiler
        else:
            for name in ("version", "cppstd", "cstd", "libcxx", "runtime", "runtime_type"):
                self.info.settings.rm_safe(f"compiler.{name}")
        del self.info.settings.build_type
        self.info.requires.clear()
        if self.conf.get(ROOT_CONF):
            self.info.conf.define(ROOT_CONF, self.conf.get(ROOT_CONF))

    def validate(self) -> None:
        options, get = self.options, self.settings.get_safe
        release_dll = (
            get("compiler.runtime") == "dynamic" and get("compiler.runtime_type") != "Debug"
        )
        self.refuse(
            (
                not host.has_intels(self),
                f"Intel builds MKL for Linux and Windows on x86_64, not for {get('os')} on "
                f"{get('arch')}. Drop the requirement (for the core, -o "
                "'mxnet-core/*:with_mkl=False'; for oneDNN, -o 'onednn/*:blas=internal').",
            ),
            host.glibc_rule(self),
            host.release_tbb_rule(self),
            (
                options.sdl and not options.shared,
                "The single dynamic library has no static form. "
                "Set -o 'mkl/*:shared=True' or -o 'mkl/*:sdl=False'.",
            ),
            (
                not (options.shared or "mkl-static" in self.pinned.get(get("os"), ["mkl-static"])),
                f"Intel published no static libraries of {self._release}. "
                "Set -o 'mkl/*:shared=True', or require another version.",
            ),
            (
                not options.shared and (options.isa != "all" or options.domains != "all"),
                "Static MKL cannot be trimmed without changing Intel's archives. "
                "Set -o 'mkl/*:shared=True', or both isa and domains to all.",
            ),
            (
                runtimes.mingw(self) and not options.sdl,
                "MinGW can link only the single dynamic library. Set -o 'mkl/*:sdl=True'.",
            ),
            (
                self._windows and options.threading == "gnu",
                "MKL has no layer for GNU OpenMP on Windows. "
                "Set -o 'mkl/*:threading=...' to sequential, intel or tbb.",
            ),
            (
                self._windows
                and not (options.shared or release_dll)
                and options.threading == "tbb",
                "Intel compiled the static TBB layer with /MD. Set -s compiler.runtime=dynamic "
                "and -s compiler.runtime_type=Release, or -o 'mkl/*:shared=True'.",
            ),
            (
                not (options.fftw or self._can_hide_fftw),
                "MKL's FFTW functions can be hidden only on Linux, with -o 'mkl/*:shared=True' and "
                "-o 'mkl/*:sdl=False'. Otherwise set -o 'mkl/*:fftw=True', and put the real FFTW's "
                "headers and library before MKL's.",
            ),
            (
                options.mpi != "none" and self._windows,
                "The cluster libraries are packaged for Linux only. Set -o 'mkl/*:mpi=none'.",
            ),
            (
                options.mpi != "none" and (options.sdl or options.domains != "all"),
                "The cluster libraries need MKL's separate layers, not mkl_rt, and all its "
                "domains. Set -o 'mkl/*:sdl=False' and -o 'mkl/*:domains=all', or -o "
                "'mkl/*:mpi=none'.",
            ),
            *(self._sycl_rules() if options.sycl else ()),
        )

    def _sycl_rules(self) -> list[tuple[bool, str]]:
        options, release = self.options, sycl.release_of(self.version)
        others = [f"mkl/{v}" for v in self.carried("sycl_mkl") if v != str(self.version)]
        cure = f"require {' or '.join(others)}"
        if "sycl" not in self.pinned:
            lacked = f"The SYCL libraries of {self.version} are not packaged."
            return [(True, f"{lacked} Set -o 'mkl/*:sycl=False', or {cure}.")]
        return [
            (
                self.settings.os != "Linux" or self.settings.arch != "x86_64",
                "The SYCL libraries are packaged for Linux only. Set -o 'mkl/*:sycl=False'.",
            ),
            (
                bool(options.sdl or not options.shared or options.domains != "all"),
                "The SYCL libraries need MKL's shared layers and all its domains. Set -o "
                "'mkl/*:shared=True', -o 'mkl/*:sdl=False' and -o 'mkl/*:domains=all'.",
            ),
            (
                not options.fftw,
                "The SYCL libraries load Intel's interface layer, so its FFTW functions cannot be "
                "hidden. Set -o 'mkl/*:fftw=True'.",
            ),
            (
                str(options.threading) not in ("tbb", "sequential"),
                "The OpenCL driver for CPUs runs on TBB, and a graph can hold only one threading "
                "runtime. Set -o '*:threading=tbb' or -o 'mkl/*:threading=sequential'.",
            ),
            sycl.compiler_rule(self, release, cure),
        ]

    def generate(self) -> None:
        if self._has_glue:
            layout = mkl_layout.Layout(self)
            toolchain = compiling.toolchain(self)
            toolchain.cache_variables.update(
                MKL_RELEASE=self._release,
                MKL_LINK=layout.link,
                MKL_INTERFACE=str(self.options.interface),
                MKL_THREADING=str(self.options.threading),
                MKL_GF=bool(layout.gf),
                MKL_RT=bool(layout.rt),
                MKL_CLUSTER=bool(layout.cluster),
                MKL_SYCL=bool(layout.sycl),
                MKL_STAGE=self._stage.as_posix(),
            )
            toolchain.generate()

    def build(self) -> None:
        layout, lib = mkl_layout.Layout(self), self._stage / "lib"
        rmdir(self, str(self._stage))
        unused = ("mkl-static",) if self.options.shared else ("mkl", "mkl-devel")
        pins = {name: sha256 for name, sha256 in self.wheels.items() if name not in unused}
        wanted = layout.files()
        for archive in (f"lib/libmkl_{name}.a" for name in layout.gf if self.options.shared):
            wanted[archive] = "glue"
            pins.update(pin for pin in self.pinned.get("gf", {}).items() if archive in pin[0])
        self._take(pins, wanted)
        for name in layout.gf:
            # An installed MKL may have both forms, and Intel's shared one is better than ours.
            if any(lib.glob(f"libmkl_{name}.so.*")):
                (self._stage / f"glue/libmkl_{name}.a").unlink(missing_ok=True)
        if not self.options.fftw:
            rmdir(self, str(self._stage / "include/fftw"))
            for layer in (f for n in (layout.intel, *layout.gf) for f in lib.glob(f"libmkl_{n}.*")):
                save(self, str(self._stage / "glue" / f"{layer.name}.inc"), forwarded(layer))
        for single in lib.glob("libmkl_rt.so.*"):
            save(self, str(self._stage / "glue/single-library.h"), filter_symbols(single))
        if self._has_glue:
            cmake = CMake(self)
            cmake.configure(build_script_folder="glue")
            cmake.build()
        # Conan keeps the build folder, and gfortran's archive would be most of it.
        rmdir(self, str(self._stage / "glue"))

    def _take(self, pins: dict[str, str], wanted: dict[str, str]) -> None:
        """Copy files to the staging folder, from these wheels or from the MKL in ROOT_CONF."""
        named = self.conf.get(ROOT_CONF)
        if not named:
            wheels.unpack(self, pins, wanted, to=self._stage)
            return
        root = Path(named).expanduser()
        conf = f"{ROOT_CONF}={root}"
        if not (root / "include/mkl_version.h").is_file():
            raise ConanException(
                f"{conf} has no include/mkl_version.h. Set it to MKL's own folder."
            )
        if not f"{self.version}.".startswith(f"{facts_mkl.release(root)}."):
            raise ConanException(f"{conf} holds MKL {facts_mkl.release(root)}, not {self.version}.")
        wanted = {**wanted, "share/doc/mkl/licensing/*": "licenses"}
        for file in root.glob("*/**/*"):
            path = wheels.destination(file.relative_to(root).as_posix(), wanted)
            if path and file.is_file():
                (self._stage / path.parent).mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, self._stage / path)

    def package(self) -> None:
        package, layout = Path(self.package_folder), mkl_layout.Layout(self)
        for folder in ("bin", "include", "lib", "licenses"):
            if (self._stage / folder).is_dir():
                shutil.move(str(self._stage / folder), str(package / folder))
        if self.options.fftw:
            copy(self, "include/fftw-checked/*", self.source_folder, str(package))
        if self._has_glue:
            CMake(self).install()
        if not self._windows:
            layout.write_link_names(package / "lib")
        copy(self, "*.cmake", str(Path(self.source_folder, "cmake")), str(package / "lib/cmake"))
        built = {"VERSION": [self._release], **layout.for_cmake(package), **self._usage(layout)}
        lines = (f'set(_mkl_built_{name} "{";".join(values)}")\n' for name, values in built.items())
        save(self, str(package / "lib/cmake/mkl/built.cmake"), "".join(lines))
        check.verify(self, facts_mkl.read)

    def _usage(self, layout: mkl_layout.Layout) -> dict[str, list[str]]:
        """What a consumer needs, for Conan's generators and for the package's own CMake file."""
        defines = ["MKL_ILP64"] * (self.options.interface == "ilp64")
        defines += ["MXSTACK_MKL_VECTOR_ONLY"] * (self.options.domains == "vector")
        libs, system_libs, flags = ["mkl"], layout.system_libs, []
        if self._windows:
            libs, system_libs = ["mkl_glue"] * bool(self.options.sdl) + layout.windows_libs, []
        if self._windows and self.options.sdl:
            # Nothing calls the glue, so the linker must be told to take it from its archive.
            symbol = f"mkl_glue_{self.options.interface}"
            flags = [f"-Wl,-u,{symbol}" if runtimes.mingw(self) else f"-INCLUDE:{symbol}"]
        elif not (self._windows or self.options.shared):
            # Hide MKL's symbols in a shared library, or the program's BLAS would interpose them.
            flags = [f"-Wl,--exclude-libs={':'.join(f'libmkl_{n}.a' for n in layout.linked)}"]
        return {
            "INCLUDES": ["include", *FFTW_INCLUDES * bool(self.options.fftw)],
            "DEFINES": defines,
            "LIBS": libs,
            "SYSTEM_LIBS": system_libs,
            "FLAGS": flags,
        }

    def package_info(self) -> None:
        super().package_info()
        info, layout = self.cpp_info, mkl_layout.Layout(self)
        info.set_property("cmake_file_name", "MKL")
        info.set_property("cmake_target_name", "MKL::MKL")
        # See cmake/mkl/as-blas.cmake.
        info.set_property("cmake_find_mode", "both")
        info.set_property("cmake_module_file_name", "BLAS")
        info.set_property("cmake_config_version_compat", "AnyNewerVersion")
        info.set_property("cmake_build_modules", ["lib/cmake/mkl/MKLConfig.cmake"])
        info.set_property("pkg_config_aliases", [layout.pkg_config_name])
        info.builddirs = ["lib/cmake"]
        usage = self._usage(layout)
        info.includedirs, info.defines = usage["INCLUDES"], usage["DEFINES"]
        info.libs, info.system_libs = usage["LIBS"], usage["SYSTEM_LIBS"]
        info.sharedlinkflags = usage["FLAGS"]
        if self._windows:
            info.exelinkflags = usage["FLAGS"]
        elif re.fullmatch(r"[\w/.+@-]+", self.package_folder):
            # Bazel links our script from a folder of its own, and passes no -L for its members.
            # No generator quotes a flag, hence the test. The other tools do not need this.
            info.sharedlinkflags.append(f"-L{self.package_folder}/lib")
        if self.options.interface == "ilp64":
            # Intel tells CMake users to copy the target's compile options, not its definitions.
            info.cflags = ["-DMKL_ILP64"]
            info.cxxflags = ["-DMKL_ILP64"]
        self.buildenv_info.define_path("MKLROOT", self.package_folder)
