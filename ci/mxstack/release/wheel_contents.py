"""What goes into the wheel of mxnet_core, and on which systems that runs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from conan.tools.scm import Version

from mxstack import helpers, toolchain
from mxstack.errors import Failure
from mxstack.graph import Package
from mxstack.helpers import binaries
from mxstack.release import system_needs

# The libraries that each system has. On Linux they are those that manylinux allows.
SYSTEMS = {
    "Linux": r"lib(c|m|dl|pthread|rt|gcc_s|stdc\+\+)\.so\.\d+|ld-linux.*",
    "Windows": r"(?!lib|tbb|dnnl|mkl).*",
}
# The highest GLIBCXX that each manylinux allows, by its version of glibc.
MANYLINUX = {
    "2.28": "3.4.24",
    "2.31": "3.4.28",
    "2.34": "3.4.29",
    "2.35": "3.4.30",
    "2.39": "3.4.33",
}
MACHINES = {"x86_64": "x86_64", "armv8": "aarch64"}
# The compilers' own libraries that a wheel may carry, and where systems keep their licences.
GCC = (
    "usr/share/doc/libgomp1/copyright",
    "usr/share/common-licenses/GPL-3",
    "usr/share/licenses/libgcc/COPYING*",
)
RUNTIMES = {
    "gcc": (r"libgomp.*|libstdc\+\+-6\.dll|libgcc_s_seh-1\.dll", GCC),
    "mingw-w64": (r"libwinpthread-1\.dll", ("usr/share/doc/mingw-w64-common/copyright",)),
}
LIBRARIES = "mxnet_core/lib"
# A process loads only one library per name, so the wheel's oneDNN is renamed. Each new name is as
# long as the old one, so that it can be patched in place. Threading runtimes keep their names,
# because a process must share one.
OWN_NAMES = {"libdnnl.so.3": "libdnnlmx.so", "libdnnl.dll": "libmxdn.dll", "dnnl.dll": "mxdn.dll"}


@dataclass
class Contents:
    files: dict[str, bytes]
    licences: dict[str, Path]
    platform: str


def files_in(folder: Path) -> dict[str, Path]:
    found = sorted(file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file for file in found}


def shared_libraries(package: Package) -> dict[str, Path]:
    """The package's shared libraries, each under its shortest versioned name.

    A wheel cannot hold symbolic links for the other names.
    """
    names: dict[Path, list[str]] = {}
    for name, file in files_in(package.folder).items():
        if system_needs.is_shared_library(name, file):
            names.setdefault(file.resolve(), []).append(file.name)
    return {
        min(own, key=lambda n: (n.endswith(".so"), len(n))): file for file, own in names.items()
    }


def of_the_compiler(library: str, host: Mapping[str, Any]) -> tuple[Path, dict[str, Path]]:
    """Find one of the compiler's runtime libraries, and its licence files."""
    for project, (pattern, places) in RUNTIMES.items():
        if re.fullmatch(pattern, library):
            file = toolchain.runtime_library(host, library)
            texts = {
                f"{project}/{text.name}": text for place in places for text in Path("/").glob(place)
            }
            if file and texts:
                return file, texts
    raise Failure(
        f"the wheel would need {library}, and this machine has no copy of it with a licence. "
        "Choose another runtime, with -o threading=tbb or -o threading=sequential."
    )


def require_wheels_for(settings: Mapping[str, str]) -> None:
    for name, known in ("os", SYSTEMS), ("arch", MACHINES):
        if settings[name] not in known:
            raise Failure(f"wheels are made for {' and '.join(known)} only.")


def platform(settings: Mapping[str, str], libraries: list[Path], with_intels: bool) -> str:
    machine = MACHINES[settings["arch"]]
    if settings["os"] == "Windows":
        return {"x86_64": "win_amd64", "aarch64": "win_arm64"}[machine]
    needs = system_needs.highest_versions(libraries, with_intels)
    allowing = (g for g, cxx in MANYLINUX.items() if Version(cxx) >= needs.get("GLIBCXX", "0"))
    if oldest := next(allowing, None):
        return f"manylinux_{max(oldest, needs['GLIBC'], key=Version).replace('.', '_')}_{machine}"
    return f"linux_{machine}"


def renamed(libraries: dict[str, Path], packages: list[Package]) -> dict[str, bytes]:
    """The libraries' contents by path in the wheel, with oneDNN's name patched.

    Intel's build of oneDNN is not modified, and only gets a new file name.
    """
    ours = [packages[0].folder]
    for onednn in (package for package in packages if package.name == "onednn"):
        origin = (onednn.folder / helpers.onednn.ORIGIN).read_text("utf-8")
        ours += [] if origin.startswith("Intel") else [onednn.folder]
    contents = {}
    for name, file in libraries.items():
        code = file.read_bytes()
        if any(folder.resolve() in file.resolve().parents for folder in ours):
            for old in OWN_NAMES.keys() & libraries.keys():
                code = code.replace(f"{old}\0".encode(), f"{OWN_NAMES[old]}\0".encode())
        contents[f"{LIBRARIES}/{OWN_NAMES.get(name, name)}"] = code
    return contents


def gather(packages: list[Package], host: Mapping[str, Any]) -> Contents:
    """`packages` starts with the core."""
    files = files_in(packages[0].folder / "python")
    libraries = {
        Path(name).name: file for name, file in files.items() if name.startswith(LIBRARIES)
    }
    licences: dict[str, Path] = {}
    for package in packages:
        texts = files_in(package.folder / "licenses")
        licences |= {f"{package.name}/{name}": file for name, file in texts.items()}
        libraries |= shared_libraries(package) if package is not packages[0] else {}
    waiting = list(libraries.values())
    while waiting:
        for name in binaries.needed(waiting.pop()):
            if name not in libraries and not re.fullmatch(SYSTEMS[host["settings"]["os"]], name):
                libraries[name], texts = of_the_compiler(name, host)
                licences |= texts
                waiting.append(libraries[name])
    contents = {name: file.read_bytes() for name, file in files.items()}
    contents |= renamed(libraries, packages)
    tag = platform(host["settings"], list(libraries.values()), system_needs.has_intels(packages))
    return Contents(contents, licences, tag)
