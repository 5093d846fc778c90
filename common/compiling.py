"""Sets up the compiler's environment.

Flags come from the host profile and the graph, never from the user's shell.
"""

from __future__ import annotations

from pathlib import Path

from conan import ConanFile
from conan.tools.cmake import CMakeToolchain
from conan.tools.env import Environment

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
        # sccache hashes the preprocessor's line markers, which only debug information needs.
        get = recipe.settings.get_safe
        is_plain = get("build_type") == "Release" and not get("compiler.runtime")
        if Path(launcher).stem == "sccache" and is_plain:
            cmake.extra_cflags.append("-Wp,-P")
            cmake.extra_cxxflags.append("-Wp,-P")
    environment.vars(recipe).save_script("mxstack-build")
    return cmake
