"""Add a source release of oneDNN, or a fork, to the recipe: build it, and run the smoke tests.

The recipe and the Conan cache change only once every test has passed.
"""

import argparse
import re
from pathlib import Path
from urllib.parse import urlsplit

from mxstack import conan, new_release, request, toolchain
from mxstack.errors import Failure
from mxstack.home_setup import set_up
from mxstack.project import RECIPES, default_reference, require_checkout, versions

RECIPE = RECIPES / "onednn"
MAX_VERSION, MAX_URL = 40, 2000


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    text = "the version in the source, such as 3.8.1; a fork adds a label, as in 3.8.1-team.1"
    add("version", metavar="VERSION", help=text)
    add("--url", required=True, help="the URL of a tar or zip archive with one top-level folder")
    add("--sha256", required=True, metavar="HASH", help="of that archive")
    request.add_arguments(parser)


def origin(url: str, sha256: str) -> dict[str, str]:
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    if parts.username or parts.password:
        raise Failure(
            "--url holds a login, which would be committed. Move the credentials to Conan's "
            "source_credentials.json."
        )
    plain = len(url) <= MAX_URL and url.isprintable() and " " not in url
    if not (plain and parts.scheme in ("https", "http", "file") and parts.path):
        raise Failure(
            "--url must start with https://, http:// or file://, have no spaces, and be at most "
            f"{MAX_URL} characters long."
        )
    if not re.fullmatch(r"[0-9a-f]{64}", sha256):
        raise Failure("--sha256 must be 64 hexadecimal digits, as `sha256sum` prints them.")
    return {"url": url, "sha256": sha256}


def smoke_test(args: argparse.Namespace, entry: object, scratch: Path) -> None:
    recipes = new_release.copy_with(scratch, "onednn", args.version, entry)
    asked = request.profile_arguments(args, "onednn")
    others = [*request.remote_arguments(args.remote), *new_release.apart(scratch)]
    recipe = (recipes / "onednn", f"--version={args.version}")
    toolchain.require_for(request.host_for(recipe, asked, others))

    common = [*asked, *others, "--update", "--build=missing"]
    print(f"Building and testing onednn/{args.version}")
    # An empty download cache makes sure that the URL is tested, even if the archive is cached.
    conan.stream("create", *recipe, *common, f"--conf=user.mxstack:download_cache={scratch}/got")
    print(f"Testing the core on onednn/{args.version}")
    version = f"--options=mxnet-core/*:onednn_version={args.version}"
    conan.stream("create", recipes / "mxnet-core", version, *common)


def run(args: argparse.Namespace) -> None:
    require_checkout("add-onednn")
    version = args.version
    form = r"3(\.(0|[1-9]\d*)){2}([-.][a-z0-9]+)*"
    if len(version) > MAX_VERSION or not re.fullmatch(form, version, re.ASCII):
        raise Failure(
            f"{version[:MAX_VERSION]!r} is not a version of oneDNN 3. Write it as in 3.8.0, or "
            "for a fork as in 3.8.0-team.1."
        )
    if version in versions("onednn"):
        raise Failure(f"onednn/{version} is listed already. Add a label, as in {version}-team.1.")
    entry = {"upstream": origin(args.url.strip(), args.sha256.strip().lower())}
    with new_release.trial(set_up().home) as scratch:
        smoke_test(args, entry, scratch)
        new_release.add(RECIPE, version, entry)
        # Copy the packages into the user's cache, since they are slow to rebuild.
        built = scratch / "built.tgz"
        save = ("cache", "save", f"onednn/{version}:*", "--no-source", f"--file={built}")
        conan.capture(*save, new_release.storage(scratch))
        conan.capture("cache", "restore", built)
    print(f"The default from source is {default_reference('onednn')}.")
    print(new_release.report(RECIPE, version))
