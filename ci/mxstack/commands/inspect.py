"""Show how packages in the Conan cache were built, by reading their files."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from mxstack import conan, home, report
from mxstack.errors import Failure
from mxstack.project import pattern
from mxstack.release.caches import OWN_CACHE


def arguments(parser: argparse.ArgumentParser) -> None:
    text = "NAME, NAME/VERSION or NAME/VERSION[#REVISION]:PACKAGE_ID; a prefix of the id is enough"
    parser.add_argument("reference", metavar="REF", help=text)
    parser.add_argument("-f", "--format", choices=["table", "json"], default="table")


def list_pattern(reference: str) -> str:
    recipe, _, package_id = reference.partition(":")
    recipe, _, revision = recipe.partition("#")
    name, _, version = recipe.partition("/")
    if name not in report.READERS:
        raise Failure(f"'{name}' is not one of our packages: {', '.join(report.READERS)}.")
    recipe = recipe if version else pattern(name)
    return f"{recipe}#{revision or 'latest'}:{package_id}*"


def reports_on(wanted: str, *cache: str) -> list[report.Report]:
    listed = conan.query("list", list_pattern(wanted), *cache)["Local Cache"]
    listed.pop("error", None)
    reports = []
    for reference, recipe in listed.items():
        for revision, entry in recipe["revisions"].items():
            for package_id, package in entry["packages"].items():
                folder = conan.capture(
                    "cache", "path", f"{reference}#{revision}:{package_id}", *cache
                )
                reports.append(
                    report.examine(reference, package_id, package["info"], Path(folder.strip()))
                )
    return reports


def run(args: argparse.Namespace) -> None:
    reports, apart = reports_on(args.reference), home.location() / OWN_CACHE
    if not reports and apart.is_dir():
        reports = reports_on(args.reference, conan.storage_argument(apart))
    if not reports:
        raise Failure(f"the Conan cache has no binary of {args.reference}. Build or install one.")
    if args.format == "json":
        print(json.dumps([asdict(each) for each in reports], indent=2))
    else:
        print(report.render(reports))
    report.require_agreement(reports)
