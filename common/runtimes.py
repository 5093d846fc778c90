"""The `threading` option: which runtime a host can have, and how to compile and link for it."""

from __future__ import annotations

from typing import List

from conan import ConanFile

RUNTIMES = ("gnu", "intel", "llvm", "msvc", "tbb")
OPENMP = ("gnu", "intel", "llvm", "msvc")
# Each compiler's own OpenMP. Apple's Clang has none.
NATIVE = {"gcc": "gnu", "clang": "llvm", "msvc": "msvc"}
# The runtimes that we package: reference, CMake package and CMake target.
PACKAGED = {
    "intel": ("intel-openmp/2025.3.3", "intel-openmp", "intel-openmp::intel-openmp"),
    "tbb": ("intel-tbb/2023.2.0", "TBB", "TBB::tbb"),
}
THREADED_PACKAGES = ("intel-openmp", "intel-tbb", "mkl", "mxnet-core", "onednn")


def mingw(recipe: ConanFile) -> bool:
    return recipe.settings.os == "Windows" and not recipe.settings.get_safe("compiler.runtime")


def native(recipe: ConanFile) -> str:
    return NATIVE.get(str(recipe.settings.compiler), "sequential")


def for_intel_builds(recipe: ConanFile) -> str:
    """The default beside Intel's builds of oneDNN, none of which is for LLVM's OpenMP."""
    return "intel" if native(recipe) == "llvm" else native(recipe)


def for_mkl(recipe: ConanFile, threading: str) -> str:
    """The layer of MKL that can share a process with this runtime."""
    has_layer = threading in PACKAGED or (threading == "gnu" and recipe.settings.os == "Linux")
    return threading if has_layer else "sequential"


class Provides(List[str]):
    """Conan prints a package's whole `provides` in a conflict. This one prints as the reason."""

    reason = ""

    def __str__(self) -> str:
        return self.reason


def clashes(name: str, threading: str, same_as: str | None = None) -> list[str]:
    """Names for `provides`, one for each way that another package could bring a second runtime.

    Both sides of a clash provide the same name, so Conan refuses the graph even if the two have no
    dependency in common. `same_as` is somebody else's package of the same runtime.
    """
    if threading not in RUNTIMES:
        return []
    names = Provides(
        "-with-".join(sorted((f"{name}-threading-{threading}", f"{other}-threading-{theirs}")))
        for other in THREADED_PACKAGES
        for theirs in RUNTIMES
        if other != name and theirs != threading
    )
    names.reason = (
        f"a threading runtime, and a graph can hold only one. {name} is for threading={threading}. "
        f'Give every package the same, as with -o "*:threading={threading}", or make one sequential'
    )
    if same_as:
        names.append(same_as)
        names.reason += f". To use {same_as}, put it for {name} under [replace_requires]"
    return names


def require(recipe: ConanFile) -> None:
    packaged = PACKAGED.get(str(recipe.options.threading))
    if packaged:
        # Intel's libraries do not all name their runtime, so the consumer has to link it.
        recipe.requires(packaged[0], transitive_headers=False, transitive_libs=True)


def release_tbb_rule(recipe: ConanFile) -> tuple[bool, str]:
    """For Intel's binaries, when [replace_requires] has put another package for our TBB."""
    tbb = recipe.dependencies["intel-tbb"] if recipe.options.threading == "tbb" else None
    name = tbb and tbb.ref.name
    return (
        bool(tbb and tbb.settings.get_safe("build_type") == "Debug"),
        f"Intel's {recipe.name} loads TBB by its release name, which a Debug {name} lacks. "
        f"Set -s '{name}/*:build_type=Release'.",
    )


def compile_rules(recipe: ConanFile) -> list[tuple[bool, str]]:
    """What stops the host's compiler from building code for the runtime that was asked for."""
    threading, compiler = str(recipe.options.threading), str(recipe.settings.compiler)
    cure = f"Set -o '{recipe.name}/*:threading={native(recipe)}'."
    return [
        (
            threading in NATIVE.values() and threading != native(recipe),
            f"compiler={compiler} cannot generate code for threading={threading}. {cure}",
        ),
        (
            threading in PACKAGED and mingw(recipe),
            f"Intel's runtime for threading={threading} has MSVC's ABI, not MinGW's. {cure}",
        ),
    ]


def compile_options(recipe: ConanFile) -> list[str]:
    """For the compiler only: on a link line they would bring in the compiler's own runtime."""
    openmp = str(recipe.options.threading) in OPENMP
    if recipe.settings.get_safe("compiler.runtime"):
        return ["/openmp"] if openmp else []
    if openmp:
        return ["-fopenmp"]
    return ["-fopenmp-simd"] if native(recipe) in OPENMP else []


def system_libs(recipe: ConanFile) -> list[str]:
    """GCC's runtime by its name, which any compiler's linker finds."""
    return ["gomp"] if recipe.options.threading == "gnu" else []


def link_flags(recipe: ConanFile) -> list[str]:
    if recipe.options.threading == "msvc":
        # Debug objects that saw <omp.h> name vcompd. All others, and Intel's builds, name vcomp.
        return ["-NODEFAULTLIB:vcompd", "-DEFAULTLIB:vcomp"]
    # Only Clang knows the folder of its runtime. With MSVC's ABI the objects name it themselves.
    msvc_abi = recipe.settings.get_safe("compiler.runtime")
    return ["-fopenmp"] if recipe.options.threading == "llvm" and not msvc_abi else []


def link_line(recipe: ConanFile) -> list[str]:
    return [*(f"-l{library}" for library in system_libs(recipe)), *link_flags(recipe)]


def pass_on(recipe: ConanFile) -> None:
    """Have the consumers of a static library link its runtime, and the system's libraries."""
    info = recipe.cpp_info
    info.system_libs += system_libs(recipe)
    if recipe.settings.os == "Linux":
        info.system_libs += ["m", "dl", "pthread"]
    info.exelinkflags = link_flags(recipe)
    info.sharedlinkflags = link_flags(recipe)
