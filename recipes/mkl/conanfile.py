from __future__ import annotations

import shutil
from pathlib import Path
from runpy import run_path
from typing import Any

from conan.errors import ConanException
from conan.tools.cmake import CMake, cmake_layout
from conan.tools.files import copy, save

COMMON = next(up / "common" for up in Path(__file__).parents if (up / "common").is_dir())
shared = run_path(str(COMMON / "recipe.py"))
Recipe: Any = shared["Recipe"]
build_env, check, facts, runtimes, wheels = map(
    shared["use"], ("build_env", "check", "facts_mkl", "runtimes", "wheels")
)

LAYERS = {
    "sequential": "sequential",
    "gnu": "gnu_thread",
    "intel": "intel_thread",
    "tbb": "tbb_thread",
}
# Shared MKL loads the kernels of the processor that it finds itself on, or failing that `def`.
KERNELS = {
    "all": ("def", "mc3", "avx*"),
    "generic": ("def",),
    "avx2": ("def", "avx2"),
    "avx512": ("def", "avx512", "avx10"),
}


class Mkl(Recipe):
    name = "mkl"
    description = "Intel oneAPI Math Kernel Library for CPUs, repackaged unmodified"
    license = "LicenseRef-Intel-Simplified-Software-License"
    homepage = "https://www.intel.com/content/www/us/en/developer/tools/oneapi/onemkl.html"
    package_type = "library"
    settings: Any = "os", "arch", "compiler", "build_type"
    options: Any = {
        "shared": [True, False],
        "sdl": [False, True],
        "interface": ["lp64", "ilp64"],
        "threading": list(LAYERS),
        "isa": list(KERNELS),
        "domains": ["all", "vector"],
        "fortran": [True, False],
    }
    default_options = {
        "shared": True,
        "interface": "lp64",
        "isa": "all",
        "domains": "all",
        "fortran": True,
    }
    options_description = {
        "shared": "Shared libraries, or static ones",
        "sdl": "Link the single dynamic library, mkl_rt; the default only with MinGW",
        "interface": "The width of MKL_INT: 32 bits with lp64, 64 with ilp64",
        "threading": "The threading layer; gnu with GCC on Linux, otherwise sequential",
        "isa": "The kernels to keep beside the generic ones",
        "domains": "vector keeps only vector maths and statistics (VML and VSL)",
        "fortran": "The headers and modules for Fortran",
    }
    build_policy = "missing"

    @property
    def _windows(self) -> bool:
        return bool(self.settings.os == "Windows")

    @property
    def _layers(self) -> list[str]:
        """Interface, threading and core, in link order."""
        return [f"intel_{self.options.interface}", LAYERS[str(self.options.threading)], "core"]

    @property
    def _has_glue(self) -> bool:
        return bool(self.options.sdl or (self.options.shared and not self._windows))

    def export_sources(self) -> None:
        self.export_listed_sources()

    def configure(self) -> None:
        self.default("sdl", runtimes.mingw(self))
        self.default("threading", runtimes.for_mkl(self, runtimes.native(self)))
        self.provides = runtimes.clashes(self.name, str(self.options.threading))

    def layout(self) -> None:
        cmake_layout(self)

    def requirements(self) -> None:
        runtimes.require(self)

    def package_id(self) -> None:
        # Intel's files serve every compiler. Our glue does too, save between MSVC and MinGW.
        if not (self.info.settings.os == "Windows" and self.info.options.sdl):
            del self.info.settings.compiler
        else:
            for name in ("version", "cppstd", "cstd", "libcxx", "runtime", "runtime_type"):
                self.info.settings.rm_safe(f"compiler.{name}")
        del self.info.settings.build_type
        self.info.requires.clear()

    def validate(self) -> None:
        options, get = self.options, self.settings.get_safe
        release_dll = (
            get("compiler.runtime") == "dynamic" and get("compiler.runtime_type") != "Debug"
        )
        self.refuse(
            (
                not wheels.intel_host(self),
                f"Intel builds MKL for Linux and Windows on x86_64, not for {get('os')} on "
                f"{get('arch')}. Drop the requirement (for the core, -o "
                "'mxnet-core/*:with_mkl=False'; for oneDNN, -o 'onednn/*:blas=internal').",
            ),
            (
                options.sdl and not options.shared,
                "The single dynamic library has no static form. "
                "Set -o 'mkl/*:shared=True' or -o 'mkl/*:sdl=False'.",
            ),
            (
                not (options.shared or "mkl-static" in self.pinned.get(get("os"), ["mkl-static"])),
                f"Intel published no static libraries of {self.version}. "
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
        )

    def generate(self) -> None:
        if self._has_glue:
            toolchain = build_env.toolchain(self)
            toolchain.cache_variables.update(
                MKL_SDL=bool(self.options.sdl),
                MKL_INTERFACE=str(self.options.interface),
                MKL_THREADING=str(self.options.threading),
            )
            toolchain.generate()

    def build(self) -> None:
        if self._has_glue:
            cmake = CMake(self)
            cmake.configure(build_script_folder="glue")
            cmake.build()

    def package(self) -> None:
        package = Path(self.package_folder)
        if root := self.conf.get("user.mxstack:mkl_root"):
            self._copy_installation(Path(root).expanduser())
        else:
            unused = ("mkl-static",) if self.options.shared else ("mkl", "mkl-devel")
            names = [name for name in self.pinned[str(self.settings.os)] if name not in unused]
            wheels.unpack(self, names, self._files())
        if self._has_glue:
            CMake(self).install()
        if not self._windows:
            self._write_link_script(package / "lib")
        copy(self, "*.cmake", str(Path(self.source_folder, "cmake")), str(package / "lib/cmake"))
        link = "sdl" if self.options.sdl else "dynamic" if self.options.shared else "static"
        built = {"LINK": link, "INTERFACE": self.options.interface, "THREADING": self._layers[1]}
        lines = (f"set(_mkl_built_{name} {value})\n" for name, value in built.items())
        save(self, str(package / "lib/cmake/built.cmake"), "".join(lines))
        check.verify(self, facts.read)

    def _windows_libs(self) -> list[str]:
        if self.options.sdl:
            return ["mkl_rt"]
        return [f"mkl_{layer}{'_dll' * bool(self.options.shared)}" for layer in self._layers]

    def _files(self) -> dict[str, str]:
        """What to take from Intel's installation prefix, and the folder for each pattern."""
        kernels = KERNELS[str(self.options.isa)]
        loaded = [*self._layers, *["rt"] * bool(self.options.sdl), *(f"vml_{k}" for k in kernels)]
        # vml_cmpt serves MKL_CBWR=COMPATIBLE.
        loaded += ["vml_cmpt"] * (self.options.isa == "all")
        loaded += kernels * (self.options.domains == "all")
        if self._windows:
            patterns = [f"lib/{name}.lib" for name in self._windows_libs()]
            patterns += [f"bin/mkl_{name}.*.dll" for name in loaded if self.options.shared]
        elif self.options.shared:
            patterns = [f"lib/libmkl_{name}.so.*" for name in loaded]
        else:
            patterns = [f"lib/libmkl_{name}.a" for name in self._layers]
        patterns += ["include/*"] if self.options.fortran else ["include/*.h", "include/*.hpp"]
        return {pattern: pattern.partition("/")[0] for pattern in patterns}

    def _copy_installation(self, root: Path) -> None:
        conf = f"user.mxstack:mkl_root={root}"
        if not (root / "include/mkl_version.h").is_file():
            raise ConanException(f"{conf} has no include/mkl_version.h. Name MKL's own folder.")
        if not f"{self.version}.".startswith(f"{facts.release(root)}."):
            raise ConanException(f"{conf} holds MKL {facts.release(root)}, not {self.version}.")
        wanted = {**self._files(), "share/doc/mkl/licensing/*": "licenses"}
        for file in root.glob("*/**/*"):
            path = wheels.destination(file.relative_to(root).as_posix(), wanted)
            if path and file.is_file():
                Path(self.package_folder, path.parent).mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, Path(self.package_folder, path))

    def _write_link_script(self, lib: Path) -> None:
        """Make the whole link line one library, `mkl`, that no build system can reorder or thin."""
        if self.options.shared:
            names = ["rt"] if self.options.sdl else self._layers
            files = " ".join(check.only(lib, f"libmkl_{name}.so.*").name for name in names)
            save(self, str(lib / "libmkl.so"), f"INPUT(mkl_glue.o {files})\n")
        else:
            # The three archives need one another.
            files = " ".join(check.only(lib, f"libmkl_{name}.a").name for name in self._layers)
            save(self, str(lib / "libmkl.a"), f"GROUP({files})\n")

    def package_info(self) -> None:
        info = self.cpp_info
        info.set_property("cmake_file_name", "MKL")
        info.set_property("cmake_target_name", "MKL::MKL")
        info.set_property("cmake_config_version_compat", "AnyNewerVersion")
        info.set_property("cmake_build_modules", ["lib/cmake/intel-variables.cmake"])
        info.builddirs = ["lib/cmake"]
        info.includedirs = ["include", "include/fftw"]
        if self.options.interface == "ilp64":
            info.defines = ["MKL_ILP64"]
            # Intel tells CMake users to copy the target's compile options, not its definitions.
            info.cflags = ["-DMKL_ILP64"]
            info.cxxflags = ["-DMKL_ILP64"]
        if self.options.domains == "vector":
            info.defines.append("MXSTACK_MKL_VECTOR_ONLY")
        if not self._windows:
            info.libs = ["mkl"]
            tbb = ["stdc++"] * (self.options.threading == "tbb" and not self.options.shared)
            info.system_libs = [*runtimes.system_libs(self), *tbb, "pthread", "m", "dl"]
            return
        info.libs = self._windows_libs()
        if self.options.sdl:
            info.libs.insert(0, "mkl_glue")
            # Nothing calls the glue, so the linker must be told to take it from its archive.
            symbol = f"mkl_glue_{self.options.interface}"
            keep = f"-Wl,-u,{symbol}" if runtimes.mingw(self) else f"-INCLUDE:{symbol}"
            info.exelinkflags = [keep]
            info.sharedlinkflags = [keep]
