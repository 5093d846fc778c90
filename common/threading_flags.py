"""The flags with which a library that we compile uses its threading runtime, and passes it on."""

from __future__ import annotations

from typing import Any

from conan import ConanFile

from . import runtimes


def compile_rules(recipe: ConanFile) -> list[tuple[bool, str]]:
    """Rules that refuse a threading runtime for which the compiler cannot generate code."""
    threading, compiler = str(recipe.options.threading), str(recipe.settings.compiler)
    cure = f"Set -o '{recipe.name}/*:threading={runtimes.native(recipe)}'."
    return [
        (
            threading in ("gnu", "llvm", "msvc") and threading != runtimes.native(recipe),
            f"compiler={compiler} cannot generate code for threading={threading}. {cure}",
        ),
        (
            threading in runtimes.PACKAGED and runtimes.mingw(recipe),
            f"Intel's runtime for threading={threading} has MSVC's ABI, not MinGW's. {cure}",
        ),
    ]


def compile_options(recipe: ConanFile) -> list[str]:
    """The OpenMP compile flags. Do not link with them: that adds the compiler's own runtime."""
    openmp = str(recipe.options.threading) in runtimes.OPENMP
    if recipe.settings.get_safe("compiler.runtime"):
        return ["/openmp"] if openmp else []
    if openmp:
        return ["-fopenmp"]
    return ["-fopenmp-simd"] if runtimes.native(recipe) in runtimes.OPENMP else []


def link_flags(recipe: ConanFile) -> list[str]:
    if recipe.options.threading == "msvc":
        # Debug objects that include <omp.h> ask for vcompd. All others, and Intel's, use vcomp.
        return ["-NODEFAULTLIB:vcompd", "-DEFAULTLIB:vcomp"]
    # Only Clang knows where its libomp is. With MSVC's ABI, the objects ask for it themselves.
    msvc_abi = recipe.settings.get_safe("compiler.runtime")
    return ["-fopenmp"] if recipe.options.threading == "llvm" and not msvc_abi else []


def link_line(recipe: ConanFile) -> list[str]:
    return [*(f"-l{library}" for library in runtimes.system_libs(recipe)), *link_flags(recipe)]


def pass_on(recipe: ConanFile, info: Any) -> None:
    """Make consumers of a static library link its threading runtime and system libraries."""
    info.system_libs += runtimes.system_libs(recipe)
    if recipe.settings.os == "Linux":
        info.system_libs += ["m", "dl", "pthread"]
    info.exelinkflags = link_flags(recipe)
    info.sharedlinkflags = link_flags(recipe)


def keep_dependencies(recipe: ConanFile, info: Any) -> None:
    """Make consumers of a shared library link its dependencies too, with --no-as-needed.

    The linker would drop those that the consumer does not call. But a RUNPATH applies only to
    direct dependencies, so neither the loader nor GNU ld would then find them.
    """
    beneath = (each.cpp_info.libs for each in recipe.dependencies.host.values())
    if recipe.settings.os == "Linux" and recipe.options.shared and any(beneath):
        info.exelinkflags = info.sharedlinkflags = ["-Wl,--no-as-needed"]
