"""Stand-ins: C++ for Windows or macOS that was compiled on Linux, on another standard library than
the system's. They run, but nothing that the real compiler built can link them."""

from __future__ import annotations

from typing import Any

from conan import ConanFile
from conan.tools.build import supported_cppstd

CONF = "user.mxstack:stand_in"
OPTION = {"stand_in": [False, True]}
DESCRIPTION = {"stand_in": "Built by a stand-in for the host's compiler, where the profile has one"}


def toolchain(recipe: ConanFile) -> str:
    """What the profile compiles with, if that is not the compiler of its settings."""
    return str(recipe.conf.get(CONF) or "")


def real_ones(recipe: ConanFile) -> list[dict[str, Any]]:
    """For `compatibility`: a real binary serves for a stand-in, and never the reverse."""
    if not recipe.options.get_safe("stand_in"):
        return []
    # Conan tries the other C++ standards by itself, but not together with another option.
    own = recipe.settings.get_safe("compiler.cppstd")
    standards = [own, *(supported_cppstd(recipe) or ())]
    real = [("stand_in", False)]
    return [{"options": real, "settings": [("compiler.cppstd", each)]} for each in standards]


def build_rules(recipe: ConanFile) -> list[tuple[bool, str]]:
    named, asked = toolchain(recipe), bool(recipe.options.stand_in)
    msvc_elsewhere = recipe.settings.compiler == "msvc" and recipe.settings_build.os != "Windows"
    return [
        (
            not asked and bool(named),
            f"Here {recipe.name} would be built with {named}. Take the real binary from a remote, "
            "or build it on the target's own system.",
        ),
        (
            not named and msvc_elsewhere,
            f"For compiler=msvc {recipe.name} is built on Windows only. Take the binary from a "
            "remote, or build a stand-in with -pr windows-msvc.",
        ),
        (
            asked and not named,
            f"The profile has no stand-in for its compiler ({CONF}). Set -o '*:stand_in=False'.",
        ),
    ]
