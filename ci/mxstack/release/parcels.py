"""Items of the cache, packed into the files that a server stores, and their upload."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mxstack.errors import Failure
from mxstack.release import items
from mxstack.release.items import Item
from mxstack.release.remote import Remote
from mxstack.release.session import Session, quietly

NO_METADATA = "If it takes no metadata files, as Gitea does not, pass --no-metadata."


@dataclass(frozen=True)
class Parcel:
    item: Item
    files: dict[str, Path]

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for file in self.files.values())

    def without(self, prefix: str) -> "Parcel":
        return Parcel(self.item, {n: f for n, f in self.files.items() if not n.startswith(prefix)})


def megabytes(size: int) -> str:
    return f"{size / 1e6:.1f} MB"


def damaged(session: Session, checked: Sequence[Item]) -> list[Item]:
    """The items whose files in the cache differ from their manifests."""
    with quietly():
        found = session.api.cache.check_integrity(items.package_list(checked), return_pkg_list=True)
    return [item for recipe, packages in found.items() for item in packages or [recipe]]


def pack(session: Session, item: Item) -> Parcel:
    """An archive that the cache already has is reused, so a download keeps its signature."""
    listed = items.package_list([item])
    entry = items.entry(listed, item)
    entry["upload"] = True
    with quietly():
        session.api.upload.prepare(listed, [])
    return Parcel(item, {name: Path(file) for name, file in entry["files"].items()})


def upload(remote: Remote, parcels: Sequence[Parcel]) -> None:
    start = time.monotonic()
    for number, parcel in enumerate(parcels, 1):
        size = megabytes(parcel.size)
        print(f"[{number}/{len(parcels)}] Uploading {items.label(parcel.item)} ({size})")
        for position, name in enumerate(items.in_safe_order(parcel.files)):
            try:
                remote.put(parcel.item, name, parcel.files[name])
            except Failure as failure:
                if position:
                    remote.withdraw_if_partial(parcel.item)
                others = ("Gave up", "no right", "takes no upload")
                refused = not any(sign in str(failure) for sign in others)
                if name.startswith("metadata/") and refused:
                    raise Failure(f"{failure}\n{NO_METADATA}") from failure
                raise
    size = megabytes(sum(parcel.size for parcel in parcels))
    print(f"Uploaded {size} to {remote.name} in {time.monotonic() - start:.1f} s.")
