"""Which of oneDNN's prebuilt binaries suit the host."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from conan import ConanFile
from conan.tools.scm import Version

from . import host, runtimes


def threading_of_intels(recipe: ConanFile) -> str:
    """The default runtime with Intel's builds of oneDNN, none of which uses LLVM's OpenMP."""
    native = runtimes.native(recipe)
    return "intel" if native == "llvm" else native


def lacks_libstdcxx(recipe: ConanFile, build: Mapping[str, Any]) -> bool:
    """Whether the host's libstdc++ is older than the one that a build of conandata.yml names."""
    needed = build.get("libstdc++")
    if not needed:
        return False
    settings = recipe.settings
    if settings.compiler == "gcc" and Version(settings.compiler.version) < needed["gcc"]:
        return True
    # A newer compiler may still use the system's older libstdc++, as Red Hat's toolsets do.
    library = Path(host.ask_compiler(recipe, "-print-file-name=libstdc++.so.6").strip())
    symbols = f"\0{needed['symbols']}\0".encode()
    return library.is_absolute() and symbols not in library.read_bytes()
