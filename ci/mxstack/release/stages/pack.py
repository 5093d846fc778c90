"""Stage 5: compress and sign items of the cache, giving the files that a server stores."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mxstack import items
from mxstack.conan import STORAGE_CONF, Conan, quietly
from mxstack.errors import Failure
from mxstack.items import Item
from mxstack.release import signing
from mxstack.release.scratch_home import scratch_home
from mxstack.release.sign import sign as plugin

COMPRESSION = ("core:compresslevel", "core.gzip:compresslevel", "core.upload:compression_format")
# Conan's own default of 9 is much slower, and saves little.
LEVEL = {"core.gzip:compresslevel": 6}


@dataclass(frozen=True)
class Packed:
    item: Item
    # Keyed by the file's name on the server.
    files: dict[str, Path]

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for file in self.files.values())

    def without(self, prefix: str) -> "Packed":
        return Packed(self.item, {n: f for n, f in self.files.items() if not n.startswith(prefix)})


def to_upload(item: Item) -> tuple[Any, dict[str, Any]]:
    """A package list with only this item, and the item's entry, which Conan fills in."""
    listed = items.package_list([item])
    entry = (listed.package_dict if item.is_package else listed.recipe_dict)(item.for_conan())
    entry["upload"] = True
    return listed, entry


def compress(conan: Conan, item: Item) -> Packed:
    """An archive that the cache already has is reused, so a download keeps its signature."""
    listed, entry = to_upload(item)
    with quietly():
        conan.api.upload.prepare(listed, [])
    return Packed(item, {name: Path(file) for name, file in entry["files"].items()})


def sign(conan: Conan, item: Item) -> None:
    listed, entry = to_upload(item)
    with quietly():
        conan.api.cache.sign(listed)
    if error := entry.get("pkgsign_error"):
        raise Failure(f"could not sign {item.label}: {error}")


def run(conan: Conan, sent: Sequence[Item], *, key: Path | None, metadata: bool) -> list[Packed]:
    confs = {name: conan.conf(name) for name in COMPRESSION if conan.conf(name) is not None}
    confs = confs if any("level" in name for name in confs) else confs | LEVEL
    packed = []
    with scratch_home({**confs, STORAGE_CONF: conan.storage.as_posix()}) as packer:
        if key:
            os.environ[plugin.KEY] = str(key.absolute())
            (packer.home / signing.PLUGIN).parent.mkdir(parents=True)
            shutil.copy(plugin.__file__, packer.home / signing.PLUGIN)
        for number, item in enumerate(sent, 1):
            print(f"[{number}/{len(sent)}] Compressing {item.label}")
            if key:
                sign(packer, item)
            packed.append(compress(packer, item))
    # The cache may hold the signatures of an earlier run, made with some other key.
    dropped = signing.FOLDER if metadata else "metadata/"
    return packed if key else [each.without(dropped) for each in packed]
