"""The `threading` option: which runtime a package gets, and that a graph holds only one."""

from __future__ import annotations

from typing import Any, List

from conan import ConanFile

RUNTIMES = ("gnu", "intel", "llvm", "msvc", "tbb")
OPENMP = ("gnu", "intel", "llvm", "msvc")
# Each compiler's own OpenMP. Apple's Clang has none.
NATIVE = {"gcc": "gnu", "clang": "llvm", "msvc": "msvc", "intel-cc": "intel"}
PACKAGED = {"intel": "intel-openmp", "tbb": "intel-tbb"}
THREADED_PACKAGES = ("intel-openmp", "intel-tbb", "mkl", "mxnet-core", "onednn")


def mingw(recipe: ConanFile) -> bool:
    return recipe.settings.os == "Windows" and not recipe.settings.get_safe("compiler.runtime")


def native(recipe: ConanFile) -> str:
    return NATIVE.get(str(recipe.settings.compiler), "sequential")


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
        recipe.requires(f"{packaged}/[*]", transitive_headers=False, transitive_libs=True)


def keep_dependencies(recipe: ConanFile, info: Any) -> None:
    """Have a consumer of a shared library name the libraries beneath it too.

    A linker drops those that the consumer does not call. But a run path serves only what its own
    file names, and GNU ld goes by the same rule when it links against that consumer.
    """
    beneath = (each.cpp_info.libs for each in recipe.dependencies.host.values())
    if recipe.settings.os == "Linux" and recipe.options.shared and any(beneath):
        info.exelinkflags = info.sharedlinkflags = ["-Wl,--no-as-needed"]


def system_libs(recipe: ConanFile) -> list[str]:
    """GCC's runtime by its name, which any compiler's linker finds."""
    return ["gomp"] if recipe.options.threading == "gnu" else []
