"""The wheel's archive, which is the same bytes whenever its contents are."""

import base64
import csv
import hashlib
import io
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from mxstack.files import replacing
from mxstack.project import VERSION
from mxstack.release.wheel_contents import Contents


def headers(*fields: tuple[str, object]) -> bytes:
    return "".join(f"{name}: {value}\n" for name, value in fields).encode()


def record(files: dict[str, bytes], own_name: str) -> bytes:
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
        table.writerow((name, f"sha256={digest.decode()}", len(content)))
    table.writerow((own_name, "", ""))
    return text.getvalue().encode()


def write(folder: Path, contents: Contents, summary: str) -> Path:
    # The package calls its library through ctypes, so one wheel serves every Python.
    stem, tag = f"mxnet_core-{VERSION}", f"py3-none-{contents.platform}"
    info = f"{stem}.dist-info"
    files = {name: file.read_bytes() for name, file in contents.files.items()}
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
    files[f"{info}/RECORD"] = record(files, f"{info}/RECORD")
    wheel = folder / f"{stem}-{tag}.whl"
    with replacing(wheel) as partial, ZipFile(partial, "w") as archive:
        for name, content in files.items():
            entry = ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, ZIP_DEFLATED)
    return wheel
