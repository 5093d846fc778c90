"""Downloads pinned conda-forge packages with py-rattler, and extracts them with CMake."""

from __future__ import annotations

import json
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from conan import ConanFile

from . import downloads

# The last release with wheels for Python 3.8.
CLIENT, OLDEST_PYTHON = "py-rattler==0.25.0", "3.8"
# The request comes on standard input, since a channel's address may hold a token.
DOWNLOAD = """
import asyncio, json, os, sys
request = json.load(sys.stdin)
sys.path.insert(0, request["client"])
from rattler import Channel, Client, package_streaming
async def download():
    client, url = Client.default_client(), Channel(request["channel"]).base_url + "linux-64/"
    files = request["files"]
    await asyncio.gather(*(package_streaming.download_to_path(client, url + f, f) for f in files))
try:
    asyncio.run(download())
except Exception as error:
    sys.stderr.write(str(error).replace(request["channel"].rstrip("/"), "<channel>"))
    sys.stderr.flush()
    os._exit(1)
# The client's threads can abort Python while it shuts down.
os._exit(0)
"""


def download(recipe: ConanFile, pins: list[downloads.Pin], folder: Path) -> None:
    channel = recipe.conf.get("user.mxstack:conda_channel", default="conda-forge")
    # A standalone Conan has no usable interpreter, and py-rattler needs a newer Python than Conan
    # does.
    usable = sys.version_info >= (3, 8) and not getattr(sys, "frozen", False)
    with TemporaryDirectory() as client:
        wheel = ("--only-binary=:all:", f"--python-version={OLDEST_PYTHON}", CLIENT)
        downloads.client("pip", "install", "--no-deps", "--no-user", f"--target={client}", *wheel)
        files = [pin.name for pin in pins]
        request = json.dumps({"client": client, "channel": channel, "files": files})
        python = sys.executable if usable else "python3"
        downloads.client(python, "-I", "-c", DOWNLOAD, cwd=folder, feed=request)


def fetch(recipe: ConanFile, pins: Mapping[str, str]) -> list[Path]:
    """`pins` has the sha256 of each NAME-VERSION-BUILD, as conda-forge has it for linux-64."""
    wanted = [downloads.Pin(f"{n} from conda-forge", pins[n], f"{n}.conda") for n in pins]
    return downloads.fetch_all(recipe, wanted, partial(download, recipe))


def unpack(
    recipe: ConanFile, pins: Mapping[str, str], to: Path, *only: str, part: str = "pkg"
) -> None:
    """Unpack these packages into one folder: all their files, or `only` some folders.

    A package has two parts: `pkg` is what conda installs, and `info` is metadata and licences.
    """
    to.mkdir(parents=True, exist_ok=True)
    for name, archive in zip(pins, fetch(recipe, pins)):
        with TemporaryDirectory(dir=to) as scratch:
            # Python reads Zstandard only from 3.14 on.
            downloads.client("cmake", "-E", "tar", "xf", str(archive.resolve()), cwd=Path(scratch))
            files = Path(scratch, f"{part}-{name}.tar.zst")
            downloads.client("cmake", "-E", "tar", "xf", str(files), *only, cwd=to)
