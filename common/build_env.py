"""The environment in which we compile: the host profile's and the graph's, not the machine's."""

from __future__ import annotations

from pathlib import Path

from conan import ConanFile
from conan.tools.cmake import CMakeToolchain
from conan.tools.env import Environment

# Flags for the build machine, and the headers that Intel's setvars.sh puts before the graph's.
# A profile's [buildenv] is applied later, so it can still set these.
AMBIENT = ("ASMFLAGS", "CFLAGS", "CXXFLAGS", "LDFLAGS", "CPATH", "DNNL_WERROR", "ONEDNN_WERROR")


def toolchain(recipe: ConanFile) -> CMakeToolchain:
    """Write the build environment, and return a toolchain for the recipe to fill and generate."""
    cmake = CMakeToolchain(recipe)
    # A stray MKL_ROOT or dnnl_ROOT would win over Conan's packages.
    cmake.variables["CMAKE_FIND_USE_PACKAGE_ROOT_PATH"] = False
    environment = Environment()
    for name in AMBIENT:
        environment.unset(name)
    if launcher := recipe.conf.get("user.mxstack:compiler_launcher"):
        for language in ("C", "CXX"):
            cmake.cache_variables[f"CMAKE_{language}_COMPILER_LAUNCHER"] = launcher
        # Conan builds in a new folder every time, which must not be part of ccache's keys.
        environment.define_path("CCACHE_BASEDIR", str(Path(recipe.folders.base_build)))
        environment.define("CCACHE_NOHASHDIR", "1")
    environment.vars(recipe).save_script("mxstack-build")
    return cmake


def cannot_compile_cpp(recipe: ConanFile) -> tuple[bool, str]:
    return (
        recipe.settings.compiler == "msvc" and recipe.settings_build.os != "Windows",
        f"{recipe.name} needs Microsoft's C++ library, so for compiler=msvc it is built on Windows "
        "only. Take the binary from a remote, or use -pr windows-mingw.",
    )
