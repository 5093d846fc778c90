"""The programs that a host profile needs: whether they are installed, and what they come with."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mxstack.errors import Failure

# For a profile that names no program: each compiler's C++ driver, and its Debian package.
COMPILERS = {"gcc": {"g++": "g++"}, "clang": {"clang++": "clang"}}
PIP = "pip:"
LAUNCHER = "user.mxstack:compiler_launcher"


def require(programs: Mapping[str, str | None]) -> None:
    """Fail if a program is missing. Each maps to its Debian package, to pip:PACKAGE or to None."""
    missing = {name: package for name, package in programs.items() if not shutil.which(name)}
    if missing:
        packages = dict.fromkeys(filter(None, missing.values()))
        debs = " ".join(name for name in packages if not name.startswith(PIP))
        wheels = " ".join(name.removeprefix(PIP) for name in packages if name.startswith(PIP))
        cures = [f"On Debian, run `apt-get install {debs}`."] * bool(debs)
        cures += [f"Run `pip install {wheels}`, into an environment on the PATH."] * bool(wheels)
        cure = " ".join(cures) or "Build on the target's own system."
        raise Failure(f"not on the PATH: {', '.join(missing)}. {cure}")


def require_any_compiler() -> None:
    """Without one, Conan would write a default profile that has no compiler, and keep it."""
    drivers = (os.environ.get("CXX", "c++"), "g++", "clang++")
    if os.name != "nt" and not any(map(shutil.which, drivers)):
        require(COMPILERS["gcc"])


def require_for(host: Mapping[str, Any]) -> None:
    conf = host["conf"]
    programs = dict(conf.get("user.mxstack:programs", {}))
    if not programs and "tools.build:compiler_executables" not in conf and "CXX" not in os.environ:
        programs = dict(COMPILERS.get(host["settings"].get("compiler"), {}))
    if os.name != "nt" and "tools.cmake.cmaketoolchain:generator" not in conf:
        programs["make"] = "make"
    if launcher := conf.get(LAUNCHER):
        programs[launcher] = launcher
    require(programs)


def runtime_library(host: Mapping[str, Any], name: str) -> Path | None:
    """The C++ compiler's own copy of a library, such as libgomp."""
    named = host["conf"].get("tools.build:compiler_executables", {})
    asked = [named.get("cpp") or os.environ.get("CXX", "c++"), f"-print-file-name={name}"]
    file = Path(os.fsdecode(subprocess.run(asked, capture_output=True, check=False).stdout).strip())
    return file if file.is_absolute() else None


def default_launcher(host: Mapping[str, Any]) -> list[str]:
    """Use ccache where it is installed: most of the core's objects are the same for all options."""
    is_usable = (
        sys.platform == "linux" and shutil.which("ccache") and os.access(Path.home(), os.W_OK)
    )
    return [f"--conf={LAUNCHER}=ccache"] if is_usable and LAUNCHER not in host["conf"] else []
