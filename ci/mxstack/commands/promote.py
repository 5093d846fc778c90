"""Copy a release to another repository, with its revisions, metadata and signatures.

A release is the recipe revisions of a lockfile, or else the source's latest, with their binaries.
"""

import argparse
from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory

from conan.api.model import RecipeReference
from conan.errors import ConanException

from mxstack.errors import Failure
from mxstack.project import package_names
from mxstack.release import inputs, items, promotion, signing
from mxstack.release.artifactory import Artifactory
from mxstack.release.items import Item
from mxstack.release.remote import Remote
from mxstack.release.session import Session, conan_errors, quietly

MAX_LOCKFILE_BYTES = inputs.MIB


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    text = "NAME, NAME/VERSION or NAME/VERSION#REVISION (default: all our packages)"
    add("references", metavar="REF", nargs="*", help=text)
    add("--from", dest="source", required=True, metavar="REMOTE")
    add("--to", required=True, metavar="REMOTE")
    add("--lockfile", type=Path, metavar="FILE", help="promote the revisions that this file locks")
    text = "promote only what one of these public keys signed"
    add("--trust", action="append", default=[], type=Path, metavar="FILE", help=text)
    add("--allow-older", action="store_true", help="let an older revision become the latest")
    add("--no-metadata", action="store_true", help="for a target that refuses it, such as Gitea")
    add("--dry-run", action="store_true", help="list what would be promoted")


def locked(file: Path) -> list[Item]:
    data = inputs.read(file, MAX_LOCKFILE_BYTES)
    try:
        # An entry that locks packages too is a list, with the recipe first.
        entries = inputs.json_object(data)["requires"]
        recipes = [RecipeReference.loads(e if isinstance(e, str) else e[0]) for e in entries]
        for recipe in recipes:
            with quietly():
                recipe.validate_ref(allow_uppercase=True)
    except (ValueError, LookupError, TypeError, AttributeError, ConanException) as error:
        raise Failure(f"{file} is not a Conan lockfile: {str(error)[:200]}") from error
    for recipe in recipes:
        if not items.REVISION.fullmatch(recipe.revision or ""):
            raise Failure(f"{file} locks no revision of {recipe}.")
    return recipes


def chosen(source: Remote, args: argparse.Namespace) -> list[Item]:
    recipes = locked(args.lockfile) if args.lockfile else []
    source.log_in_if_given()
    for text in args.references or ([] if args.lockfile else package_names()):
        reference, _, revision = text.partition("#")
        pattern = f"{reference}{'' if '/' in reference else '/*'}#{revision or 'latest'}"
        found = source.select(pattern)
        if args.references and not found:
            raise Failure(f"{source.name} has no {text}.{source.hint_at_login()}")
        recipes += found
    if not recipes:
        raise Failure(f"{source.name} has nothing to promote.{source.hint_at_login()}")
    return recipes


def promote(
    source: Remote, target: Remote, trusted: Sequence[Path], args: argparse.Namespace
) -> None:
    if source.url == target.url:
        raise Failure("--from and --to are the same repository.")
    target.log_in()
    release = promotion.release(source, chosen(source, args))
    has = [target.has(item) for item in release]
    moved = [item for item, there in zip(release, has, strict=True) if not there]
    here, there = Artifactory.behind(source), Artifactory.behind(target)
    pair = (here, there) if here and there and here.base == there.base else None
    if pair:
        promotion.require_own(*pair, list(compress(release, has)))
    older = [items.label(item) for item in moved if promotion.is_older(source, target, item)]
    if older and not args.allow_older:
        raise Failure(
            f"{target.name} has a later revision than {', '.join(older)}, and serves as the latest "
            "whatever it got last. Nothing was promoted. To go back, pass --allow-older."
        )
    for recipe in (item for item in release if not items.is_package(item) and not older):
        if target.is_superseded(recipe):
            print(f"{target.name} has a later revision than {items.label(recipe)}, and keeps it.")
    if args.dry_run:
        for item in moved:
            print(f"Would promote {items.label(item)}")
        print(f"A dry run: {len(moved)} of {len(release)} revisions to promote.")
        return
    if not moved:
        print(f"Nothing to promote: {target.name} has it all.")
        return
    copies = pair and not args.no_metadata and pair[1].is_pro
    if not (pair and copies and promotion.on_server(*pair, moved, trusted)):
        promotion.through_here(source, target, moved, trusted, bare=args.no_metadata)
    if lost := [items.label(item) for item in moved if not target.has(item)]:
        raise Failure(
            f"{target.name} took {', '.join(lost)}, but does not list it yet. Run this again; on "
            "Artifactory, recalculate the repository's index if that does not help."
        )
    # conan_server shows what a revision holds only now that it is whole.
    for item in moved if trusted else ():
        promotion.require_no_stray(target, item, source.files(item))
    newest = {str(item): item for item in moved if not items.is_package(item)}.values()
    if behind := [items.label(recipe) for recipe in newest if target.is_superseded(recipe)]:
        raise Failure(
            f"{target.name} has {', '.join(behind)}, but serves another revision as the latest. "
            "Remove the one that should not be, with `conan remove`."
        )
    print(f"Promoted {len(moved)} of {len(release)} revisions from {source.name} to {target.name}.")


@conan_errors()
def run(args: argparse.Namespace) -> None:
    # The files go through the temporary folder, so the home's cache stays out of it.
    with (
        signing.public_keys(args.trust) as trusted,
        TemporaryDirectory(ignore_cleanup_errors=True) as storage,
    ):
        session = Session(storage=Path(storage))
        promote(Remote(session, args.source), Remote(session, args.to), trusted, args)
