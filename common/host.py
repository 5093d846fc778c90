"""Checks whether the host can run the prebuilt binaries of Intel and conda-forge."""

from __future__ import annotations

import os
import shutil
import subprocess
from functools import lru_cache

from conan import ConanFile

INTELS_SYSTEMS = ("Linux", "Windows")


def has_intels(recipe: ConanFile) -> bool:
    """Whether Intel has binaries for the host."""
    return str(recipe.settings.os) in INTELS_SYSTEMS and recipe.settings.arch == "x86_64"


def c_compiler(recipe: ConanFile) -> str:
    named = recipe.conf.get("tools.build:compiler_executables", default={})
    return str(named.get("c") or recipe.buildenv.vars(recipe).get("CC") or os.getenv("CC", "cc"))


# Conan validates a package again for each compatible configuration that it looks for.
@lru_cache
def output_of(*command: str) -> str:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, check=False)
    return os.fsdecode(done.stdout)


def ask_compiler(recipe: ConanFile, *arguments: str) -> str:
    """The C compiler's output, or "" if it is not installed.

    This is how we probe the system's libraries, for which Conan has no setting.
    """
    compiler = c_compiler(recipe)
    if recipe.settings.os != "Linux" or not shutil.which(compiler):
        return ""
    return output_of(compiler, *arguments)


def glibc_rule(recipe: ConanFile) -> tuple[bool, str]:
    macros = ask_compiler(recipe, "-E", "-dM", "-include", "stdio.h", "-xc", os.devnull)
    return (
        "__linux__" in macros and "__GLIBC__" not in macros,
        f"The binaries of {recipe.name} need glibc, and {c_compiler(recipe)} builds for another C "
        "library, such as musl. Use a compiler for glibc, or do without them (for the core, -o "
        "'mxnet-core/*:with_mkl=False' and -o 'mxnet-core/*:onednn_version=source').",
    )


def linux_rule(recipe: ConanFile) -> tuple[bool, str]:
    return (
        recipe.settings.os != "Linux" or recipe.settings.arch != "x86_64",
        f"{recipe.name} is packaged for Linux on x86_64 only. Set -s os and -s arch to those.",
    )


def runtime_rule(recipe: ConanFile) -> tuple[bool, str]:
    if has_intels(recipe):
        return glibc_rule(recipe)
    return (
        True,
        f"Intel has no build of this runtime for {recipe.settings.os} on {recipe.settings.arch}. "
        "Set -o '*:threading=...' to the compiler's own OpenMP, or to sequential.",
    )


def release_tbb_rule(recipe: ConanFile) -> tuple[bool, str]:
    """Refuse a Debug TBB, which [replace_requires] can bring in, under Intel's binaries."""
    tbb = recipe.dependencies["intel-tbb"] if recipe.options.threading == "tbb" else None
    name = tbb and tbb.ref.name
    return (
        bool(tbb and tbb.settings.get_safe("build_type") == "Debug"),
        f"Intel's {recipe.name} loads TBB by its release name, and a Debug {name} has a different "
        f"file name. Set -s '{name}/*:build_type=Release'.",
    )
