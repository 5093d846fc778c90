"""Show what a program or library loads, or how a package in the Conan cache was built."""

import argparse
import json
import os
from dataclasses import asdict
from pathlib import Path

from mxstack import conan, home, report
from mxstack.errors import Failure
from mxstack.project import pattern
from mxstack.release.caches import OWN_CACHE


def arguments(parser: argparse.ArgumentParser) -> None:
    text = (
        "a program, shared library or Python module, in ELF or PE format; or one of our packages "
        "as NAME, NAME/VERSION or NAME/VERSION[#REVISION]:PACKAGE_ID, where a prefix of the id is "
        "enough"
    )
    parser.add_argument("subject", metavar="FILE|REF", help=text)
    parser.add_argument("-f", "--format", choices=["table", "json"], default="table")


def is_file(subject: str) -> bool:
    """A package's bare name means the package, even beside a file of that name."""
    return subject not in report.READERS and Path(subject).is_file()


def uses_home(args: argparse.Namespace) -> bool:
    return not is_file(args.subject)


def list_pattern(reference: str) -> str:
    recipe, _, package_id = reference.partition(":")
    recipe, _, revision = recipe.partition("#")
    name, _, version = recipe.partition("/")
    if name not in report.READERS:
        if Path(reference).is_dir():
            raise Failure(f"{reference} is a folder. Name a program or a library in it.")
        if reference.startswith((".", "/")):
            raise Failure(f"there is no file {reference}.")
        raise Failure(
            f"'{reference}' is not a file, and not one of our packages: "
            f"{', '.join(report.READERS)}."
        )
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


def inspect_file(args: argparse.Namespace) -> None:
    # Imported here, since the parsers would slow the start of every command.
    from mxstack.inspection import findings

    found = findings.examine(Path(args.subject), os.environ)
    print(json.dumps(asdict(found), indent=2) if args.format == "json" else findings.render(found))
    if found.problems:
        raise Failure(findings.verdict(found))


def inspect_packages(args: argparse.Namespace) -> None:
    reports, apart = reports_on(args.subject), home.location() / OWN_CACHE
    if not reports and apart.is_dir():
        reports = reports_on(args.subject, conan.storage_argument(apart))
    if not reports:
        raise Failure(f"the Conan cache has no binary of {args.subject}. Build or install one.")
    if args.format == "json":
        print(json.dumps([asdict(each) for each in reports], indent=2))
    else:
        print(report.render(reports))
    report.require_agreement(reports)


def run(args: argparse.Namespace) -> None:
    (inspect_file if is_file(args.subject) else inspect_packages)(args)
