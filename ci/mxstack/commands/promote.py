"""Copy a release to another repository, with its revisions, metadata and signatures.

A release is the recipe revisions of a lockfile, or else the source's latest, with their binaries.
"""

import argparse
from pathlib import Path

from mxstack.conan import Conan
from mxstack.errors import Failure
from mxstack.release import promotion, signing
from mxstack.release.servers.remote import Remote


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
    add(
        "--no-metadata",
        action="store_true",
        help="copy no metadata, for a target that refuses it, such as Gitea",
    )
    add("--dry-run", action="store_true", help="list what would be promoted")


def run(args: argparse.Namespace) -> None:
    with signing.public_keys(args.trust) as trusted:
        conan = Conan()
        source, target = Remote(conan, args.source), Remote(conan, args.to)
        if source.url == target.url:
            raise Failure("--from and --to are the same repository.")
        target.connection.log_in()
        recipes = promotion.chosen(source, args.references, args.lockfile)
        planned = promotion.plan(source, target, recipes, older=args.allow_older)
        count = f"{len(planned.lacking)} of {len(planned.release)} revisions"
        if args.dry_run:
            for item in planned.lacking:
                print(f"Would promote {item.label}")
            print(f"A dry run: {count} to promote.")
        elif planned.lacking:
            promotion.carry_out(planned, trusted, bare=args.no_metadata)
            print(f"Promoted {count} from {source.name} to {target.name}.")
        else:
            print(f"Nothing to promote: {target.name} has it all.")
