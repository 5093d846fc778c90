"""Build, check and upload what a remote lacks, each binary with a lockfile and an SBOM.

Credentials come from Conan: CONAN_LOGIN_USERNAME_<REMOTE> and CONAN_PASSWORD_<REMOTE>.
"""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from mxstack.errors import Failure
from mxstack.release import build_info, checks, configuration, items, parcels, plan, signing
from mxstack.release.artifactory import Artifactory
from mxstack.release.catalogue import Catalogue
from mxstack.release.configuration import Graphs
from mxstack.release.folder import Content, Folder
from mxstack.release.items import Item
from mxstack.release.remote import Remote, log_in_to_sources
from mxstack.release.session import Session, conan_errors, quietly
from mxstack.release.sign.sign import KEY


def arguments(parser: argparse.ArgumentParser) -> None:
    configuration.add_arguments(parser)
    add = parser.add_argument
    add("--to", required=True, metavar="REMOTE", help="the Conan remote to upload to")
    text = "publish all of a matrix that this machine can build (default: ci/matrix.yml)"
    add("--matrix", nargs="?", type=Path, const=plan.MATRIX, metavar="FILE", help=text)
    add("--job", help="with --matrix: only this job of `mxstack matrix --github`")
    add("--alone", action="store_true", help="with --job: fail if the remote lacks a dependency")
    add("--recipes-only", action="store_true", help="upload the recipes, and no binary")
    add("--dry-run", action="store_true", help="list what would be uploaded, and build nothing")
    add("--allow-untested", action="store_true", help="upload binaries that cannot run here")
    text = f"sign with the private key in this file (default: ${KEY})"
    add("--key", type=Path, default=os.environ.get(KEY) or None, metavar="FILE", help=text)
    add("--no-metadata", action="store_true", help="for a server that refuses it, such as Gitea")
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
    if args.key and args.no_metadata:
        raise Failure("signatures are metadata. Drop --no-metadata, or the key.")
    if args.key:
        signing.require_usable(args.key)


def on_remote(remote: Remote, planned: plan.Plan) -> list[Item]:
    """The revisions that the remote has for a plan's recipes and binaries."""
    recipes = dict.fromkeys(package.ref for package in planned.jobs)
    binaries = (remote.binary(package) for package in planned.jobs)
    return [*filter(remote.has, recipes), *filter(None, binaries)]


def require_signed(remote: Remote, present: Sequence[Item]) -> None:
    names = {item: remote.files(item) for item in present}
    if unsigned := [item for item in present if signing.SIGNATURE not in names[item]]:
        raise Failure(
            f"{remote.name} already has these unsigned, and nothing published is ever changed: "
            f"{', '.join(map(items.label, unsigned))}. Remove them there, or publish with no key."
        )
    for item in present:
        with TemporaryDirectory() as scratch:
            lists = remote.fetch(item, signing.lists_among(names[item]), Path(scratch))
            signing.require_complete(item, lists, names[item])


def send(remote: Remote, sent: Sequence[Item], args: argparse.Namespace) -> None:
    session = remote.session
    for number, item in enumerate(sent, 1):
        print(f"[{number}/{len(sent)}] Compressing {items.label(item)}")
        parcels.pack(session, item)
    if args.key:
        signing.sign(session, sent, args.key)
    packed = [parcels.pack(session, item) for item in sent]
    if not args.key:
        # The cache may hold the signatures of an earlier run, made with some other key.
        dropped = "metadata/" if args.no_metadata else signing.FOLDER
        packed = [parcel.without(dropped) for parcel in packed]
    parcels.upload(remote, packed)


def records(graphs: Graphs, planned: plan.Plan) -> dict[str, Content]:
    api = graphs.session.api
    files: dict[str, Content] = {}
    lockfile = api.lockfile.add_lockfile(requires=[])
    for package, job in planned.jobs.items():
        with quietly():
            graph, _ = graphs.load(job.configuration)
            api.graph.analyze_binaries(graph, ["*"], remotes=[])
        lockfile = api.lockfile.update_lockfile(lockfile, graph)
        name = f"{package.ref.name}-{package.ref.version}-{package.package_id}.cdx.json"
        files[name] = checks.sbom(graph)
    return {**files, checks.LOCKFILE: lockfile.dumps().encode()}


def jobs_for(
    remote: Remote, planned: plan.Plan, present: Sequence[Item], args: argparse.Namespace
) -> list[plan.Job]:
    published = {(item.ref, item.package_id) for item in present if items.is_package(item)}
    jobs = [job for p, job in planned.jobs.items() if (p.ref, p.package_id) not in published]
    if args.matrix and args.job is None:
        jobs = plan.possible_here(jobs)
    needed = {package for job in jobs for package in job.depends}
    if args.alone and (lacked := [items.label(j.package) for j in jobs if j.package in needed]):
        raise Failure(
            f"this job needs {', '.join(lacked)}, which {remote.name} lacks. "
            "Mend the job that builds it, and run both again."
        )
    untested = ", ".join(items.label(job.package) for job in jobs if not job.can_run)
    if untested and not args.allow_untested:
        raise Failure(
            f"this machine cannot run the smoke test of {untested}. "
            "Publish from one that can, or pass --allow-untested."
        )
    if revived := ", ".join(items.label(j.package) for j in jobs if remote.revives(j.package)):
        raise Failure(
            f"{remote.name} has later recipes, and with {revived} it would serve these older ones "
            "as the latest again. Publish from the later commit."
        )
    return jobs


@conan_errors()
def run(args: argparse.Namespace) -> None:
    require_consistent(args)
    folder = Folder(args.records, "publish") if args.records else None
    session = Session()
    remote = Remote(session, args.to)
    remote.log_in()
    log_in_to_sources(session, [name for name in args.remote if name != args.to])
    catalogue = Catalogue(session)
    graphs = Graphs(session, session.remotes([args.to, *args.remote]))
    if args.matrix:
        matrix = plan.read_matrix(graphs, catalogue, args.matrix)
        planned = plan.of_matrix(
            graphs, matrix, profiles=args.profile, conf=args.conf, job=args.job
        )
        for refused, reason in planned.refused.items():
            print(f"Refused: {refused}\n  {reason}")
    else:
        planned = plan.of_request(graphs, configuration.requested(args, catalogue))

    present = on_remote(remote, planned)
    if args.key:
        require_signed(remote, present)
    jobs = [] if args.recipes_only else jobs_for(remote, planned, present, args)
    packages = list(planned.jobs) if args.recipes_only else [job.package for job in jobs]
    has = {item for item in present if not items.is_package(item)}
    for recipe in has:
        if remote.is_superseded(recipe):
            print(f"{remote.name} has a later revision than {items.label(recipe)}, and keeps it.")
    recipes = [recipe for recipe in dict.fromkeys(p.ref for p in packages) if recipe not in has]
    if args.dry_run:
        for item in (*recipes, *(job.package for job in jobs)):
            print(f"Would upload {items.label(item)}")
        print(f"A dry run: {len(recipes)} recipes and {len(jobs)} binaries to upload.")
        return

    checked = checks.check_all(graphs, catalogue, jobs)
    # A recipe goes just before its first binary, so it is without one for the shortest time.
    sent = [item for p in checked for item in ([p.ref, p] if p.ref in recipes else [p])]
    sent = list({item.repr_notime(): item for item in sent or recipes}.values())
    if sent:
        send(remote, sent, args)
    else:
        print(f"Nothing to upload: {remote.name} has it all.")
    if folder:
        folder.write(records(graphs, planned))
        print(f"{folder.path} has the lockfile and the SBOMs.")
    server = Artifactory.behind(remote)
    if server and not (args.no_build_info or args.recipes_only):
        build_info.record(server, present, sent, args.build_name, args.build_number)
