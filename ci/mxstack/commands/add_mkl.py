"""Add a release of MKL to the recipe: fetch its wheels, record their hashes, run the smoke tests.

If a test fails, the recipe is put back as it was.
"""

import argparse
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from conan.errors import ConanException

from mxstack import conan, request
from mxstack.commands.setup import set_up
from mxstack.errors import Failure
from mxstack.project import CACHE, RECIPES, helper, require_checkout, versions

RECIPE = RECIPES / "mkl"
NEEDED = ("mkl", "mkl-devel", "mkl-include")
# Intel does not publish these for every release.
OPTIONAL = ("mkl-static", "onemkl-license")
TESTED = ("shared=True", "shared=False", "sdl=True", "threading=intel", "threading=tbb")

Hashes = dict[str, dict[str, str]]


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("version", metavar="VERSION", help="as pip names it, such as 2026.2.2")


def fetch(name: str, version: str, system: str, cache: Path) -> str | None:
    """Put a wheel into the download cache. Return its sha256, or None if it does not exist."""
    downloads = helper("downloads")
    with TemporaryDirectory(dir=cache, prefix="partial-") as folder:
        try:
            helper("wheels").download(f"{name}=={version}", system, Path(folder))
        except ConanException as error:
            # An index that cannot be reached lists no versions.
            if name in OPTIONAL and re.search(r"from versions: \d", str(error)):
                return None
            raise Failure(f"cannot get {name} {version} for {system}. {error}") from None
        [wheel] = Path(folder).iterdir()
        sha256: str = downloads.sha256_of(wheel)
        (cache / sha256).mkdir(exist_ok=True)
        wheel.replace(cache / sha256 / wheel.name)
    return sha256


def fetch_all(version: str) -> Hashes:
    conf = conan.query("profile", "show")["host"]["conf"]
    cache = Path(conf.get("user.mxstack:download_cache", CACHE / "downloads")).expanduser()
    cache.mkdir(parents=True, exist_ok=True)
    hashes: Hashes = {}
    for system in helper("wheels").PLATFORMS:
        for name in (*NEEDED, *OPTIONAL):
            sha256 = fetch(name, version, system, cache)
            print(f"{system} {name}: {sha256 or 'not published'}")
            if sha256:
                hashes.setdefault(system, {})[name] = sha256
    return hashes


def insert(file: Path, key: str, version: str, entry: object) -> None:
    """As text, which keeps the file's comments."""
    lines = yaml.safe_dump(entry).splitlines()
    block = f'  "{version}":\n' + "".join(f"    {line}\n" for line in lines)
    text = file.read_text("utf-8-sig")
    if f"{key}:\n" not in text:
        raise Failure(f"{file} has no line '{key}:' to add the release under.")
    file.write_text(text.replace(f"{key}:\n", f"{key}:\n{block}", 1), "utf-8", newline="\n")


def smoke_test(version: str, hashes: Hashes) -> None:
    static = all("mkl-static" in wheels for wheels in hashes.values())
    with TemporaryDirectory() as scratch:
        common = [
            *("--update", "--build=missing", *request.remote_arguments()),
            f"--conf=tools.cmake.cmake_layout:test_folder={scratch}/tests",
        ]
        for option in TESTED:
            if static or option != "shared=False":
                print(f"Testing mkl/{version} with {option}")
                conan.stream("create", RECIPE, f"--version={version}", f"-o=&:{option}", *common)
        print(f"Testing the core on mkl/{version}")
        profile = Path(scratch, "profile")
        profile.write_text(f"include(default)\n[replace_requires]\nmkl/*: mkl/{version}\n", "utf-8")
        conan.stream("create", request.CORE, f"--profile={profile}", *common)


def run(args: argparse.Namespace) -> None:
    require_checkout("add-mkl")
    version = args.version
    if not re.fullmatch(r"\d{4}\.\d+\.\d+", version, re.ASCII):
        raise Failure(f"'{version}' is not a release of MKL. Write it as in 2026.2.2.")
    if version in versions("mkl"):
        raise Failure(f"the recipe has mkl/{version} already.")
    set_up()
    hashes = fetch_all(version)
    before = {file: file.read_bytes() for file in (RECIPE / "conandata.yml", RECIPE / "config.yml")}
    try:
        insert(RECIPE / "conandata.yml", "sources", version, hashes)
        insert(RECIPE / "config.yml", "versions", version, {"folder": "."})
        smoke_test(version, hashes)
    except BaseException:
        for file, content in before.items():
            file.write_bytes(content)
        # Or else the core's version range would pick it from the cache.
        conan.capture("remove", f"mkl/{version}*", "--confirm")
        raise
    print(f"Added mkl/{version}. Commit {' and '.join(map(str, before))}.")
