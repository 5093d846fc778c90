"""The two ways to promote revisions: download and upload, or a server-side copy."""

from collections.abc import Collection, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from mxstack import items
from mxstack.errors import Failure
from mxstack.helpers import downloads
from mxstack.items import Item
from mxstack.release import archives, signing
from mxstack.release.servers.artifactory import Artifactory
from mxstack.release.servers.remote import Remote
from mxstack.release.stages import upload
from mxstack.release.stages.pack import Packed


def require_no_stray(target: Remote, item: Item, names: Collection[str]) -> None:
    """Refuse extra files in the target, which would be served as part of the signed revision."""
    if strays := sorted(set(target.files(item)) - set(names)):
        raise Failure(
            f"{target.name} has {strays[0]} in {item.label}, and it is not among the "
            "files that were signed. Remove that revision there, and run this again."
        )


def download(source: Remote, item: Item, trusted: Sequence[Path], folder: Path) -> Packed:
    packed = Packed(item, source.fetch(item, source.files(item), folder))
    hashes = {name: downloads.sha256_of(file) for name, file in packed.files.items()}
    signing.verify(item, packed.files, hashes, trusted)
    signing.verify_as_conan(source.connection.conan.home, item, folder, packed.files)
    archives.require_sound(packed, source.name)
    return packed


def through_here(
    source: Remote, target: Remote, moved: Sequence[Item], trusted: Sequence[Path], *, bare: bool
) -> None:
    """Nothing is uploaded until everything has been downloaded and checked."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        fetched = []
        for number, item in enumerate(moved, 1):
            print(f"[{number}/{len(moved)}] Downloading {item.label}")
            packed = download(source, item, trusted, Path(scratch, str(number)))
            if trusted:
                require_no_stray(target, item, packed.files)
            fetched.append(packed.without("metadata/") if bare else packed)
        upload.run(target, fetched)


def checked_hashes(source: Artifactory, item: Item, trusted: Sequence[Path]) -> dict[str, str]:
    """The sha256 of each file. Empty if the server lacks any of them, as old servers may."""
    names = source.remote.files(item)
    hashes = {name: source.checksums(item, name).get("sha256", "") for name in names}
    if not all(hashes.values()):
        return {}
    with TemporaryDirectory() as scratch:
        files = source.remote.fetch(item, signing.lists_among(names), Path(scratch))
        hashes |= {name: downloads.sha256_of(file) for name, file in files.items()}
        signing.verify(item, files, hashes, trusted)
    return hashes


def on_server(
    source: Artifactory, target: Artifactory, moved: Sequence[Item], trusted: Sequence[Path]
) -> bool:
    """Copy on the server. Return False if it cannot, as from or to a virtual repository."""
    hashes = {}
    for item in moved:
        hashes[item] = checked_hashes(source, item, trusted)
        if not hashes[item] or source.holder(item) != source.repository:
            return False
        if trusted:
            require_no_stray(target.remote, item, hashes[item])
    for number, item in enumerate(moved, 1):
        print(f"[{number}/{len(moved)}] Copying {item.label} on the server")
        for name in items.in_safe_order(hashes[item]):
            # Overwriting needs the right to delete, which a release repository rarely grants.
            if target.checksums(item, name).get("sha256") == hashes[item][name]:
                continue
            if not target.copy_from(source, item, name):
                return False
            if target.checksums(item, name).get("sha256") != hashes[item][name]:
                raise Failure(
                    f"{name} of {item.label} changed after it was verified and before it was "
                    f"copied. Remove that revision from {target.remote.name}."
                )
    return True
