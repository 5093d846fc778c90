"""Writes the wheel file reproducibly: the same contents give the same bytes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from mxstack.errors import Failure
from mxstack.files import replacing
from mxstack.project import VERSION
from mxstack.release.wheel_contents import Contents

# The start of 1980, which is the earliest time that a zip file can hold.
EPOCH = "315532800"

# PyInstaller follows imports, and would leave out the libraries, which ctypes opens.
FOR_PYINSTALLER = {
    "mxnet_core/_pyinstaller/__init__.py": b"def folders():\n    return list(__path__)\n",
    "mxnet_core/_pyinstaller/hook-mxnet_core.py": (
        b"from PyInstaller.utils.hooks import collect_dynamic_libs\n\n"
        b'binaries = collect_dynamic_libs("mxnet_core", search_patterns=["*.so*", "*.dll"])\n'
    ),
}
ENTRY_POINTS = (
    b"[console_scripts]\nmxnet-core = mxnet_core._command:main\n\n"
    b"[pyinstaller40]\nhook-dirs = mxnet_core._pyinstaller:folders\n"
)


def headers(*fields: tuple[str, object]) -> bytes:
    return "".join(f"{name}: {value}\n" for name, value in fields).encode()


def pack(files: dict[str, bytes], folder: Path) -> Path:
    with TemporaryDirectory() as scratch:
        tree = Path(scratch, "tree")
        for name, content in files.items():
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            (tree / name).write_bytes(content)
            (tree / name).chmod(0o644)
        command = [sys.executable, "-P", "-m", "wheel", "pack", f"--dest-dir={scratch}", str(tree)]
        environment = {**os.environ, "SOURCE_DATE_EPOCH": EPOCH}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        if done.returncode:
            raise Failure(f"`wheel pack` failed: {done.stderr.strip().splitlines()[-1]}")
        [packed] = Path(scratch).glob("*.whl")
        with replacing(folder / packed.name) as partial:
            shutil.copyfile(packed, partial)
    return folder / packed.name


def write(folder: Path, contents: Contents, summary: str) -> Path:
    # The package calls its library through ctypes, so one wheel serves every Python.
    info, tag = f"mxnet_core-{VERSION}.dist-info", f"py3-none-{contents.platform}"
    files = {**contents.files, **FOR_PYINSTALLER, f"{info}/entry_points.txt": ENTRY_POINTS}
    files |= {
        f"{info}/licenses/{name}": file.read_bytes() for name, file in contents.licences.items()
    }
    files[f"{info}/METADATA"] = headers(
        ("Metadata-Version", "2.4"),
        ("Name", "mxnet-core"),
        ("Version", VERSION),
        ("Summary", summary),
        *(("License-File", name) for name in contents.licences),
        ("Requires-Python", ">=3.10"),
        ("Requires-Dist", "numpy>=1.21"),
    )
    files[f"{info}/WHEEL"] = headers(
        ("Wheel-Version", "1.0"),
        ("Generator", "mxstack"),
        ("Root-Is-Purelib", "false"),
        ("Tag", tag),
    )
    return pack(files, folder)
