"""Stand-ins: C++ packages for Windows or macOS that are cross-compiled on Linux for testing.

They use a different C++ standard library from the target's. They run, but code from the real
compiler cannot link against them.
"""

from __future__ import annotations

from typing import Any

from conan import ConanFile
from conan.tools.build import supported_cppstd

CONF = "user.mxstack:stand_in"
OPTION = {"stand_in": [False, True]}
DESCRIPTION = {"stand_in": "Built by a stand-in for the host's compiler, where the profile has one"}


def toolchain(recipe: ConanFile) -> str:
    """The substitute toolchain that the profile builds with; empty if it uses the real one."""
    return str(recipe.conf.get(CONF) or "")


def real_ones(recipe: ConanFile) -> list[dict[str, Any]]:
    """For `compatibility`: a real binary can replace a stand-in, but never the reverse."""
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
            f"Here {recipe.name} would be built with {named}. Install the real binary from a "
            "remote, or build it on the target's own system.",
        ),
        (
            not named and msvc_elsewhere,
            f"For compiler=msvc {recipe.name} is built on Windows only. Install the binary from a "
            "remote, or build a stand-in with -pr windows-msvc.",
        ),
        (
            asked and not named,
            f"The profile has no stand-in for its compiler ({CONF}). Set -o '*:stand_in=False'.",
        ),
    ]
