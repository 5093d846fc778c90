"""Build, check and upload what a remote lacks, each binary with a lockfile and an SBOM.

Credentials come from Conan: CONAN_LOGIN_USERNAME_<REMOTE> and CONAN_PASSWORD_<REMOTE>.
"""

import argparse
import os
from pathlib import Path

from mxstack import request, steps
from mxstack.errors import Failure
from mxstack.home_setup import with_profiles
from mxstack.release import history, pins, signing
from mxstack.release.folder import Folder
from mxstack.release.servers.remote import Remote, sources
from mxstack.release.sign.sign import KEY
from mxstack.release.stages import check, pack, plan, record, resolve, shortfall, upload


def arguments(parser: argparse.ArgumentParser) -> None:
    request.add_references(parser)
    steps.add_arguments(parser)
    add = parser.add_argument
    add("--to", required=True, metavar="REMOTE", help="the Conan remote to upload to")
    text = "publish every binary of a matrix that this machine can build (default: ci/matrix.yml)"
    add("--matrix", nargs="?", type=Path, const=plan.MATRIX, metavar="FILE", help=text)
    add("--job", help="with --matrix: only this job of `mxstack matrix --github`")
    add("--alone", action="store_true", help="with --job: fail if the remote lacks a dependency")
    add("--recipes-only", action="store_true", help="upload the recipes, and no binary")
    add("--dry-run", action="store_true", help="list what would be uploaded, and build nothing")
    add("--allow-older", action="store_true", help="let an older commit become the latest")
    add("--allow-untested", action="store_true", help="upload binaries that cannot run here")
    text = f"sign with the private key in this file (default: ${KEY})"
    add("--key", type=Path, default=os.environ.get(KEY) or None, metavar="FILE", help=text)
    add(
        "--no-metadata",
        action="store_true",
        help="upload no metadata, for a server that refuses it, such as Gitea",
    )
    add("--records", type=Path, metavar="DIR", help="also write the lockfile and the SBOMs here")
    add("--build-name", default="mxstack", help="for Artifactory's build info")
    add("--build-number", help="for Artifactory's build info (default: a hash of the revisions)")
    add("--no-build-info", action="store_true", help="record no build info on Artifactory")


def require_consistent(args: argparse.Namespace) -> None:
    if args.job is not None and not args.matrix:
        raise Failure("--job needs --matrix.")
    if args.alone and args.job is None:
        raise Failure("--alone needs --job.")
    if args.matrix and (args.references or args.options or args.settings):
        raise Failure("with --matrix, the file names the packages, options and settings.")
    if args.matrix and args.for_build:
        raise Failure("with --matrix, the build machine has its default profile.")
    if any("#" in reference for reference in args.references):
        raise Failure("publish takes the checkout's revisions. Copy another with `promote`.")
    if args.key and args.no_metadata:
        raise Failure("signatures are metadata. Drop --no-metadata, or the key.")
    if args.key:
        signing.require_usable(args.key)


def planned(resolver: resolve.Resolver, args: argparse.Namespace) -> plan.Plan:
    if not args.matrix:
        return plan.of_request(resolve.to_release(resolver, resolve.typed(args)))
    matrix = plan.read_matrix(resolver, args.matrix)
    return plan.of_matrix(resolver, matrix, profiles=args.profile, conf=args.conf, job=args.job)


def run(args: argparse.Namespace) -> None:
    require_consistent(args)
    folder = Folder(args.records, "publish") if args.records else None
    conan = with_profiles()
    remote = Remote(conan, args.to)
    remote.connection.log_in()
    remote.connection.share_login()
    others = [name for name in args.remote if name != args.to]
    remotes = [args.to, *(sources(conan, others) if others else ())]
    resolver = resolve.Resolver(conan, remotes, pinned=pins.Pins(pins.of(args).namespace))

    whole = planned(resolver, args)
    whole.show_refused()
    any_machine = bool(args.matrix) and args.job is None
    lacking = shortfall.of(whole, remote, binaries=not args.recipes_only, only_possible=any_machine)
    if args.key:
        shortfall.require_signed(remote, lacking.present)
    shortfall.require_allowed(remote, lacking.jobs, alone=args.alone, untested=args.allow_untested)
    history.require_newest(remote, lacking.recipes, allow_older=args.allow_older)
    if args.dry_run:
        for item in (*lacking.recipes, *(job.package for job in lacking.jobs)):
            print(f"Would upload {item.label}")
        counts = f"{len(lacking.recipes)} recipes and {len(lacking.jobs)} binaries"
        print(f"A dry run: {counts} to upload.")
        return

    shown = steps.Steps(conan.home, "publish", verbose=args.verbose)
    checked = check.after_building(resolver, lacking.jobs, shown)
    sent = lacking.in_upload_order([each.item for each in checked])
    cache = resolver.caches.to_build([item.recipe for item in sent])
    history.record(cache, lacking.recipes)
    packed = pack.run(cache, sent, key=args.key, metadata=not args.no_metadata)
    uploaded = upload.run(remote, packed)
    if folder:
        folder.write(record.of(resolver, whole).files())
        print(f"{folder.path} has the lockfile and the SBOMs.")
    if not (args.no_build_info or args.recipes_only):
        record.on_server(remote, lacking.present, uploaded, args.build_name, args.build_number)
