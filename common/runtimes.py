"""The `threading` option: chooses a package's runtime, and allows only one runtime per graph."""

from __future__ import annotations

from typing import List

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
    """A `provides` list that prints as an explanation in place of its generated names.

    Conan's error is "Provide Conflict: Both 'a' and 'b' provide '{provides}'." To make whole
    sentences of that, `reason` closes Conan's opening quote, and ends inside a quote of its own.
    """

    reason = ""

    def __str__(self) -> str:
        return self.reason


def clashes(name: str, threading: str, same_as: str | None = None) -> list[str]:
    """Names for `provides`: one for each other package with each other runtime.

    Two packages with different runtimes then provide the same name, so Conan refuses the graph even
    if they share no dependency. `same_as` is a third-party package of the same runtime.

    Published recipe revisions have these names too, so they must never change.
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
        f"a threading runtime'. {name} is for threading={threading}, and a graph can hold only one "
        f'runtime. Give every package the same one, as with -o "*:threading={threading}", or set '
        "a package to 'threading=sequential"
    )
    if same_as:
        names.append(same_as)
        names.reason += (
            f"'. To use {same_as} instead of {name}, list it in your profile under "
            "'[replace_requires]"
        )
    return names


def require(recipe: ConanFile) -> None:
    packaged = PACKAGED.get(str(recipe.options.threading))
    if packaged:
        # Some of Intel's libraries have no DT_NEEDED for their runtime, so consumers must link it.
        recipe.require(f"{packaged}/[*]", transitive_headers=False, transitive_libs=True)


def system_libs(recipe: ConanFile) -> list[str]:
    """GCC's runtime by its name, which any compiler's linker finds."""
    return ["gomp"] if recipe.options.threading == "gnu" else []
