"""Show each package's versions and options, and which of them a profile supports.

Each option value is tried on its own, with every version that `build` would try. With a REF, the
reason for each refusal is shown too.
"""

import argparse
import json
from dataclasses import asdict

from mxstack import request
from mxstack.home_setup import with_profiles
from mxstack.release import offers
from mxstack.release.stages import resolve


def arguments(parser: argparse.ArgumentParser) -> None:
    text = "NAME or NAME/VERSION (default: every package)"
    parser.add_argument("references", metavar="REF", nargs="*", help=text)
    request.add_arguments(parser)
    parser.add_argument("-f", "--format", choices=["table", "json"], default="table")


def run(args: argparse.Namespace) -> None:
    conan, reasons = with_profiles(), bool(args.references)
    resolver = resolve.Resolver.for_command(conan, args, log_in=False)
    args.references = args.references or list(resolver.catalogue.versions)
    found = (offers.of(resolver, wanted) for wanted in resolve.typed(args))
    if args.format == "json":
        print(json.dumps([asdict(offer) for offer in found], indent=2))
        return
    for offer in found:
        print(f"{offers.render(offer, reasons=reasons)}\n")
    why = "" if reasons else " `mxstack list NAME` says why."
    print(f"* is the default. Values in parentheses are refused for this profile.{why}")
