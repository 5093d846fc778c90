"""Where each system's loader looks for a library. The rules are those of ld.so(8), and Microsoft's
"Dynamic-link library search order"."""

import os
import platform
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from mxstack.inspection.binary import Binary
from mxstack.inspection.elf import Elf

TRIPLETS = {"x86_64": "x86_64-linux-gnu", "armv8": "aarch64-linux-gnu", "x86": "i386-linux-gnu"}
# What any Linux has, or gets with GCC's runtime.
OF_LINUX = r"(ld-linux|ld-musl|lib(c|dl|m|mvec|pthread|rt|util|atomic|gcc_s|gomp|stdc\+\+)\.)"
# Windows itself, the Visual C++ Redistributable, and the Python that imports a module.
OF_WINDOWS = (
    r"(api|ext)-ms-|(concrt|msvc[pr]|vcomp|vcruntime|python)\d|mfc|d3d|("
    "advapi32|bcrypt|bcryptprimitives|cfgmgr32|combase|comctl32|comdlg32|crypt32|dbghelp|dnsapi|"
    "dwmapi|dxgi|gdi32|gdiplus|imagehlp|imm32|iphlpapi|kernel32|kernelbase|mpr|msvcrt|mswsock|"
    "ncrypt|netapi32|ntdll|ole32|oleaut32|opengl32|pdh|powrprof|psapi|rpcrt4|secur32|setupapi|"
    "shell32|shlwapi|ucrtbased?|user32|userenv|uxtheme|version|winhttp|wininet|winmm|wintrust|"
    r"wldap32|ws2_32|wsock32|wtsapi32)\.dll"
)


class LinuxSearch:
    how_to_find = "Put it in a folder of the run path (RPATH) or of LD_LIBRARY_PATH."

    def __init__(self, root: Binary, environment: Mapping[str, str]) -> None:
        self.root = root
        self.preloaded = re.findall(r"[^ :]+", environment.get("LD_PRELOAD", ""))
        folders = environment.get("LD_LIBRARY_PATH")
        self._library_path = re.split("[:;]", folders) if folders else []
        self._triplet = TRIPLETS.get(root.arch, root.arch)

    def is_the_systems(self, name: str) -> bool:
        """Whether a library that is not found here is one that the target system would have."""
        is_native = self._triplet.startswith(f"{platform.machine()}-{platform.system().lower()}")
        return not is_native and re.match(OF_LINUX, name) is not None

    @cached_property
    def _cache(self) -> list[tuple[str, str]]:
        ldconfig = shutil.which("ldconfig", path="/sbin:/usr/sbin")
        done = ldconfig and subprocess.run([ldconfig, "-p"], capture_output=True, check=False)
        return re.findall(r"\t(\S+) \(.*\) => (.+)", os.fsdecode(done.stdout)) if done else []

    def _expanded(self, text: str, owner: Binary) -> Path:
        text = re.sub(r"\$LIB\b|\$\{LIB\}", f"lib/{self._triplet}", text)
        return Path(re.sub(r"\$ORIGIN\b|\$\{ORIGIN\}", lambda _: str(owner.path.parent), text))

    def candidates(self, name: str, chain: Sequence[Binary]) -> Iterator[Path]:
        """`chain` is the file that needs the library, then the one that loaded it, and so on."""
        needer, *_ = owners = [each for each in chain if isinstance(each, Elf)]
        if "/" in name:
            yield self._expanded(name, needer)
            return
        # An RPATH serves everything beneath its file, and a RUNPATH only that file's own needs.
        folders = [] if needer.runpath else [(f, owner) for owner in owners for f in owner.rpath]
        folders += [(folder, owners[-1]) for folder in self._library_path]
        folders += [(folder, needer) for folder in needer.runpath]
        yield from (self._expanded(folder, owner) / name for folder, owner in folders)
        yield from (Path(path) for cached, path in self._cache if cached == name)
        for folder in (f"lib/{self._triplet}", "lib64", "lib"):
            yield from (Path(top, folder, name) for top in ("/", "/usr"))


class WindowsSearch:
    how_to_find: str = (
        "Put it beside the program, or in a folder of PATH (under Wine, of WINEPATH)."
    )
    preloaded: Sequence[str] = ()

    def __init__(self, root: Binary, environment: Mapping[str, str]) -> None:
        # Python and LOAD_WITH_ALTERED_SEARCH_PATH treat a DLL's folder as a program's is treated.
        self._folders = [root.path.parent]
        if os.name == "nt":
            self._folders.append(Path(environment.get("SYSTEMROOT", ""), "System32"))
        # Since 3.8, Python does not search PATH for what a module needs.
        if root.path.suffix.lower() == ".pyd":
            self.how_to_find = "Put it beside the module, or call os.add_dll_directory first."
        else:
            listed = environment.get("PATH" if os.name == "nt" else "WINEPATH", "")
            if os.name != "nt":
                listed = re.sub(r"(?i)(^|;)z:", r"\1", listed).replace("\\", "/")
            self._folders += map(Path, filter(None, listed.split(";")))

    def is_the_systems(self, name: str) -> bool:
        return re.match(OF_WINDOWS, name.lower()) is not None

    def candidates(self, name: str, chain: Sequence[Binary]) -> Iterator[Path]:
        for folder in filter(Path.is_dir, self._folders):
            yield from (file for file in folder.iterdir() if file.name.lower() == name.lower())
