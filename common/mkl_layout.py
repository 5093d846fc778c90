"""The libraries in one configuration of MKL, and the linker scripts that link them."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from conan import ConanFile

from . import check, runtimes

# For each value of `threading`: MKL's layer, and its name in Intel's pkg-config files.
LAYERS = {
    "sequential": ("sequential", "seq"),
    "gnu": ("gnu_thread", "gomp"),
    "intel": ("intel_thread", "iomp"),
    "tbb": ("tbb_thread", "tbb"),
}
# Shared MKL loads the kernels for the processor at run time, and falls back on `def`.
KERNELS = {
    "all": ("def", "mc3", "avx*"),
    "generic": ("def",),
    "avx2": ("def", "avx2"),
    "avx512": ("def", "avx512", "avx10"),
}
SYCL_DOMAINS = ("blas", "lapack", "dft", "sparse", "data_fitting", "rng", "stats", "vm")


class Layout:
    """Libraries are named without their `libmkl_`."""

    def __init__(self, recipe: ConanFile) -> None:
        self.options = options = recipe.options
        self.windows = recipe.settings.os == "Windows"
        self.link = "sdl" if options.sdl else "dynamic" if options.shared else "static"
        width, whole = options.interface, options.domains == "all"
        self.intel = f"intel_{width}"
        self.thread, self._pkg_config_thread = LAYERS[str(options.threading)]
        self.layers = [self.intel, self.thread, "core"]
        # gfortran's layer differs only in BLAS and LAPACK.
        self.gf = [f"gf_{width}"] * (whole and not self.windows)
        cluster = [f"scalapack_{width}", "cdft_core", f"blacs_{options.mpi}_{width}"]
        self.cluster = cluster * (options.mpi != "none")
        # Ship mkl_rt even without sdl, since many projects look for no other name. It exports
        # FFTW's functions, so not with fftw=False.
        by_name = self.link == "dynamic" and self.gf and options.fftw
        self.rt = ["rt"] * bool(options.sdl or by_name)
        self.sycl = [f"sycl_{name}" for name in SYCL_DOMAINS if options.sycl]
        self.linked = [*self.layers, *self.gf, *self.cluster, *self.rt, *self.sycl]
        tbb = ["stdc++"] * (options.threading == "tbb" and not options.shared)
        # Only our linker scripts name libgomp. If it saw the name, Meson would take libgomp.a for
        # `static: true`, which no shared library can link.
        self.in_scripts = runtimes.system_libs(recipe)
        self.system_libs = [*tbb, "pthread", "m", "dl"]
        self.suffix = ".so" if options.shared else ".a"

    @property
    def kernels(self) -> list[str]:
        kernels = KERNELS[str(self.options.isa)]
        # vml_cmpt serves MKL_CBWR=COMPATIBLE.
        vector = [f"vml_{name}" for name in (*kernels, *["cmpt"] * (self.options.isa == "all"))]
        return [*vector, *kernels * (self.options.domains == "all")]

    @property
    def pkg_config_name(self) -> str:
        """The name of Intel's own pkg-config file for this configuration."""
        layers = f"-{self.options.interface}-{self._pkg_config_thread}"
        return f"mkl-{self.link}{'' if self.options.sdl else layers}"

    @property
    def windows_libs(self) -> list[str]:
        if self.options.sdl:
            return ["mkl_rt"]
        return [f"mkl_{layer}{'_dll' * bool(self.options.shared)}" for layer in self.layers]

    def files(self) -> dict[str, str]:
        """What to take from Intel's installation prefix, and the folder for each pattern."""
        loaded = [*self.linked, *self.kernels]
        if self.windows:
            patterns = [f"lib/{name}.lib" for name in self.windows_libs]
            patterns += [f"bin/mkl_{name}.*.dll" for name in loaded if self.options.shared]
        elif self.options.shared:
            patterns = [f"lib/libmkl_{name}.so.*" for name in loaded]
        else:
            patterns = [f"lib/libmkl_{name}.a" for name in self.linked]
        patterns += ["include/*"] if self.options.fortran else ["include/*.h", "include/*.hpp"]
        return {pattern: pattern.partition("/")[0] for pattern in patterns}

    def file(self, lib: Path, name: str) -> str:
        """What a program links for one of Intel's libraries on Linux."""
        forwarder = lib / f"libmkl_{name}_nofftw.so"
        if forwarder.exists():
            return forwarder.name
        return check.only(lib, f"libmkl_{name}.so.*", f"libmkl_{name}.a").name

    def _line(self, lib: Path, *, gf: bool = False, cluster: bool = False, up: str = "") -> str:
        """A whole link line as a linker script, which no build system can reorder or prune."""

        def files(names: Iterable[str]) -> str:
            return " ".join(up + self.file(lib, name) for name in names)

        system = " ".join(f"-l{name}" for name in (*self.in_scripts, "dl"))
        # The interface layer has stubs for the cluster FFT, so that must come first.
        before, after = (self.cluster[:-1], self.cluster[-1:]) if cluster else ([], [])
        if not self.options.shared:
            # GROUP, because the archives have circular dependencies.
            group = files([*before, *(self.gf if gf else [self.intel]), *self.layers[1:], *after])
            return f"INPUT({up}mkl_glue.o) GROUP({group}) INPUT({system})"
        glue = " ".join(f"{up}mkl_glue{o}.o" for o in ["", *["_gf"] * gf, *["_cluster"] * cluster])
        if self.options.sdl:
            return f"INPUT({glue} {files(self.rt)} {system})"
        # After gfortran's layer, Intel's is kept only for what the former lacks.
        interface = f"{files([*before, *self.gf * gf])} AS_NEEDED({files([self.intel])})"
        return f"INPUT({glue} {interface} {files([*self.layers[1:], *after])} {system})"

    def _beneath(self) -> str:
        """A linker script that adds the threading runtime and the system libraries.

        It is for projects that find MKL's libraries themselves, and so get no link flags from
        Conan. The linker looks for each file beside the script, as in a deployed folder, and then
        on its search path.
        """
        files = {"intel": ["libiomp5.so"], "tbb": ["libtbb.so"]}.get(str(self.options.threading))
        system = (f"-l{name}" for name in (*self.in_scripts, *self.system_libs))
        return f"INPUT({' '.join([*(files or []), *system])})"

    def _single_library(self, lib: Path) -> str:
        """What -lmkl_rt gives in a package that lacks that library."""
        if self.options.interface == "lp64":
            return f"{self._line(lib)} {self._beneath()}"
        reason = "mkl_rt takes 32-bit integers by default. Set -o mkl/*:interface=lp64"
        return f'ASSERT(0, "{reason}");'

    def _for_cmakes_find_blas(self, lib: Path, up: str) -> dict[str, str]:
        """Linker scripts for a folder that only CMake's FindBLAS searches, and searches first.

        `up` is the path from there back to lib. FindBLAS assumes one threading layer per compiler,
        so each of those names leads to the layer that the package has. If it finds no layers, it
        falls back on `mkl` and then `mkl_rt`, ignoring the requested integer width, so those two
        names must fail.
        """

        def files(*names: str) -> str:
            return f"INPUT({' '.join(up + name for name in names)})"

        line = self._line(lib, up=up)
        if self.options.shared:
            line = files("mkl_glue_beneath.o", *(self.file(lib, name) for name in self.layers[1:]))
        names = ["mkl_intel_thread", "mkl_gnu_thread", *["iomp5"] * (self.thread != "intel_thread")]
        names = ["mkl_sequential"] if self.thread == "sequential" else names
        scripts = dict.fromkeys(names, f"{line} {files(f'libmkl_beneath{self.suffix}')}")
        if self.options.sdl and self.options.interface == "lp64":
            # BLA_VENDOR=Intel10_64_dyn needs mkl_rt. The other vendors find `mkl` first, and fail
            # there.
            stop = files("mkl_glue_stop.o", self.file(lib, "rt"))
            return {**scripts, "mkl": stop}
        refusal = 'ASSERT(0, "Check the options interface, threading and sdl of mkl");'
        return {**scripts, "mkl": refusal, "mkl_rt": refusal}

    def write_link_names(self, lib: Path) -> None:
        scripts = {
            f"libmkl{'_gf' * gf}{'_cluster' * cluster}": self._line(lib, gf=gf, cluster=cluster)
            for gf in {False, bool(self.gf)}
            for cluster in {False, bool(self.cluster)}
        }
        if self.options.domains == "all":
            if not self.rt:
                scripts["libmkl_rt"] = self._single_library(lib)
            scripts["libmkl_beneath"] = self._beneath()
            # FindBLAS reaches the first folder from a prefix path, and the second from MKLROOT.
            for folder, up in (("compiler/lib", "../../"), ("../compiler/lib", "../../lib/")):
                (lib / folder).mkdir(parents=True)
                for name, script in self._for_cmakes_find_blas(lib, up).items():
                    scripts[f"{folder}/lib{name}"] = script
                if self.options.sdl:
                    # A program that links `mkl` from this folder has only this folder in its RPATH.
                    single = self.file(lib, "rt")
                    (lib / folder / single).symlink_to(up + single)
        if self.sycl:
            files = " ".join(self.file(lib, name) for name in self.sycl)
            scripts["libmkl_sycl"] = f"INPUT(mkl_glue_sycl.o AS_NEEDED({files}) -ldl)"
            scripts["libmkl_sycl_vm"] = f"INPUT(mkl_glue_sycl.o {self.file(lib, 'sycl_vm')} -ldl)"
        if not self.options.fftw:
            scripts[f"libmkl_{self.intel}"] = f"{self._line(lib)} {self._beneath()}"
        for name in self.gf * bool(self.options.shared):
            own = f"{self.file(lib, name)} AS_NEEDED({self.file(lib, self.intel)})"
            scripts[f"libmkl_{name}"] = f"INPUT({own})"
        for name in self.linked * bool(self.options.shared):
            # libmkl_rt.so is part of the glue.
            if f"libmkl_{name}" not in scripts and name != "rt":
                (lib / f"libmkl_{name}.so").symlink_to(self.file(lib, name))
        for name, script in scripts.items():
            (lib / f"{name}{self.suffix}").write_text(f"{script}\n")
        # Makefiles still use Intel's old lib/intel64. Link each file, because Conan's deployers
        # mishandle a link to a folder.
        (lib / "intel64").mkdir()
        for file in lib.glob("*mkl*"):
            (lib / "intel64" / file.name).symlink_to(f"../{file.name}")

    def for_cmake(self, package: Path) -> dict[str, Iterable[str]]:
        """The values for built.cmake, which the package's CMake files read."""

        def loaded(*names: str) -> list[str]:
            forms = ("lib/libmkl_{}.so.*", "lib/libmkl_{}_nofftw.so", "bin/mkl_{}.*.dll")
            files = (f for name in names for form in forms for f in package.glob(form.format(name)))
            return sorted(file.relative_to(package).as_posix() for file in files)

        sdl = self.rt * bool(self.options.sdl)
        return {
            "LINK": [self.link],
            "INTERFACE": [str(self.options.interface)],
            "THREADING": [self.thread],
            "MPI": [str(self.options.mpi)],
            "DOMAINS": [str(self.options.domains)],
            "SUFFIX": [self.suffix],
            "GF": self.gf,
            "CLUSTER": self.cluster,
            "SYCL": self.sycl,
            "LIBRARIES": (sdl or self.layers) if self.windows else self.linked,
            "LOADED": [
                *loaded(*self.layers, *sdl, *self.cluster, *self.kernels),
                *(f"lib/libmkl_{name}.so" for name in sdl if not self.windows),
            ],
            "LOADED_GF": loaded(*self.gf),
        }
