"""Show what packages in the Conan cache really are, read from their files."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from mxstack import conan, report
from mxstack.errors import Failure
from mxstack.project import pattern


def arguments(parser: argparse.ArgumentParser) -> None:
    text = "NAME, NAME/VERSION or NAME/VERSION[#REVISION]:PACKAGE_ID; an id may be cut short"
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


def run(args: argparse.Namespace) -> None:
    listed = conan.query("list", list_pattern(args.reference))["Local Cache"]
    listed.pop("error", None)
    reports = []
    for reference, recipe in listed.items():
        for revision, entry in recipe["revisions"].items():
            for package_id, package in entry["packages"].items():
                folder = conan.capture("cache", "path", f"{reference}#{revision}:{package_id}")
                reports.append(
                    report.examine(reference, package_id, package["info"], Path(folder.strip()))
                )
    if not reports:
        raise Failure(f"the Conan cache has no binary of {args.reference}. Build or install one.")
    if args.format == "json":
        print(json.dumps([asdict(each) for each in reports], indent=2))
    else:
        print(report.render(reports))
    report.require_agreement(reports)
