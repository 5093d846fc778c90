"""Which revisions make a release, and the two ways to take them to another repository."""

from collections.abc import Collection, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from conan.api.model import PkgReference

from mxstack.errors import Failure
from mxstack.helpers import downloads
from mxstack.release import archives, items, parcels, signing
from mxstack.release.artifactory import Artifactory
from mxstack.release.items import Item
from mxstack.release.parcels import Parcel
from mxstack.release.remote import Remote


def release(source: Remote, recipes: Sequence[Item]) -> list[Item]:
    """These recipe revisions, the oldest first, each followed by its binaries."""
    dated = []
    for recipe in dict.fromkeys(recipes):
        revisions = source.revisions(recipe)
        if recipe not in revisions or not source.is_whole(recipe):
            lack = f"{source.name} does not have {recipe.repr_notime()}, or only a part."
            raise Failure(lack + source.hint_at_login())
        position = revisions.index(recipe)
        dated.append((-position, revisions[position]))
    found = []
    # The core goes last: a consumer who finds it will find what it needs.
    for _, recipe in sorted(dated, key=lambda d: (d[1].name == "mxnet-core", d[0], str(d[1]))):
        found.append(recipe)
        for package_id in source.package_ids(recipe):
            package = PkgReference(recipe, package_id)
            binary = source.binary(package)
            if not binary:
                raise Failure(f"{source.name} has only a part of {items.label(package)}.")
            found.append(binary)
    return found


def is_older(source: Remote, target: Remote, item: Item) -> bool:
    """Whether the item may be older than the target's latest, which it would replace."""
    if target.revives(item):
        return True
    others = (each for each in target.revisions(item) if each != item and target.is_whole(each))
    latest = next(others, None)
    if latest is None:
        return False
    history = source.revisions(item)
    if latest in history:
        return history.index(item) > history.index(latest)
    return bool(item.timestamp <= latest.timestamp)


def require_no_stray(target: Remote, item: Item, names: Collection[str]) -> None:
    """A file that is already in the target would be served as a part of what was signed."""
    if strays := sorted(set(target.files(item)) - set(names)):
        raise Failure(
            f"{target.name} has {strays[0]} in {items.label(item)}, and it is not among the "
            "files that were signed. Remove that revision there, and run this again."
        )


def sha256(file: Path) -> str:
    return downloads.sha256_of(file)


def download(source: Remote, item: Item, trusted: Sequence[Path], folder: Path) -> Parcel:
    parcel = Parcel(item, source.fetch(item, source.files(item), folder))
    hashes = {name: sha256(file) for name, file in parcel.files.items()}
    signing.verify(item, parcel.files, hashes, trusted)
    with source.doing(f"verify {items.label(item)}"):
        source.session.verify(item, folder, parcel.files)
    archives.require_sound(parcel, source.name)
    return parcel


def through_here(
    source: Remote, target: Remote, moved: Sequence[Item], trusted: Sequence[Path], *, bare: bool
) -> None:
    """Nothing is uploaded until everything has been downloaded and checked."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        fetched = []
        for number, item in enumerate(moved, 1):
            print(f"[{number}/{len(moved)}] Downloading {items.label(item)}")
            parcel = download(source, item, trusted, Path(scratch, str(number)))
            if trusted:
                require_no_stray(target, item, parcel.files)
            fetched.append(parcel.without("metadata/") if bare else parcel)
        parcels.upload(target, fetched)


def checked_hashes(source: Artifactory, item: Item, trusted: Sequence[Path]) -> dict[str, str]:
    """The sha256 of each file. Empty if the server has none of one, as an old one may."""
    names = source.remote.files(item)
    hashes = {name: source.checksums(item, name).get("sha256", "") for name in names}
    if not all(hashes.values()):
        return {}
    with TemporaryDirectory() as scratch:
        files = source.remote.fetch(item, signing.lists_among(names), Path(scratch))
        hashes |= {name: sha256(file) for name, file in files.items()}
        signing.verify(item, files, hashes, trusted)
    return hashes


def on_server(
    source: Artifactory, target: Artifactory, moved: Sequence[Item], trusted: Sequence[Path]
) -> bool:
    """False if the server turns out not to copy, as from or to a virtual repository."""
    hashes = {}
    for item in moved:
        hashes[item] = checked_hashes(source, item, trusted)
        if not hashes[item] or source.holder(item) != source.repository:
            return False
        if trusted:
            require_no_stray(target.remote, item, hashes[item])
    for number, item in enumerate(moved, 1):
        print(f"[{number}/{len(moved)}] Copying {items.label(item)} on the server")
        for name in items.in_safe_order(hashes[item]):
            # Overwriting needs the right to delete, which a release repository rarely grants.
            if target.checksums(item, name).get("sha256") == hashes[item][name]:
                continue
            if not target.copy_from(source, item, name):
                return False
            if target.checksums(item, name).get("sha256") != hashes[item][name]:
                raise Failure(
                    f"{name} of {items.label(item)} changed between its check and its copy. "
                    f"Remove that revision from {target.remote.name}."
                )
    return True


def require_own(source: Artifactory, target: Artifactory, present: Sequence[Item]) -> None:
    for item in present:
        if target.holder(item) == source.repository:
            raise Failure(
                f"{target.remote.name} is a virtual repository, and has {items.label(item)} only "
                f"because it includes {source.repository}. Promote to a local repository."
            )
