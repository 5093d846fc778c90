"""Sets up the compiler's environment and the flags for the chosen threading runtime.

Flags come from the host profile and the graph, never from the user's shell.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

from conan import ConanFile
from conan.tools.cmake import CMakeToolchain
from conan.tools.env import Environment

from . import runtimes

# Variables to unset: flags meant for the build machine, and the CPATH with which Intel's setvars.sh
# would shadow the graph's headers. A profile's [buildenv] is applied later, so it can still set
# them.
AMBIENT = ("ASMFLAGS", "CFLAGS", "CXXFLAGS", "LDFLAGS", "CPATH", "DNNL_WERROR", "ONEDNN_WERROR")


def toolchain(recipe: ConanFile) -> CMakeToolchain:
    """Write the build environment, and return a toolchain for the recipe to fill and generate."""
    cmake = CMakeToolchain(recipe)
    # A stray MKL_ROOT or dnnl_ROOT would win over Conan's packages.
    cmake.variables["CMAKE_FIND_USE_PACKAGE_ROOT_PATH"] = False
    if recipe.settings.get_safe("compiler") == "intel-cc" and recipe.settings.os == "Linux":
        # By default it assumes that there is no NaN, and leaves its own libraries to the consumer.
        cmake.extra_cflags.append("-fp-model=precise")
        cmake.extra_cxxflags.append("-fp-model=precise")
        cmake.extra_sharedlinkflags.append("-static-intel")
    if recipe.settings.get_safe("compiler") == "msvc" and recipe.settings_build.os != "Windows":
        # For profiles/from-linux/msvc, which downloads a C++ library and guards package ids.
        cmake.variables["MXSTACK_STAND_IN"] = bool(recipe.options.get_safe("stand_in"))
        downloads = recipe.conf.get("user.mxstack:download_cache")
        if downloads:
            cmake.cache_variables["MXSTACK_DOWNLOAD_CACHE"] = str(Path(downloads).expanduser())
    environment = Environment()
    for name in AMBIENT:
        environment.unset(name)
    launcher = recipe.conf.get("user.mxstack:compiler_launcher")
    if launcher:
        for language in ("C", "CXX"):
            cmake.cache_variables[f"CMAKE_{language}_COMPILER_LAUNCHER"] = launcher
        # Conan builds in a new folder every time, which must not be part of ccache's keys.
        environment.define_path("CCACHE_BASEDIR", str(Path(recipe.folders.base_build)))
        environment.define("CCACHE_NOHASHDIR", "1")
    environment.vars(recipe).save_script("mxstack-build")
    return cmake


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
