"""Add a release of MKL to the recipe: fetch its wheels, record their hashes, run the smoke tests.

The recipe changes only once every test has passed, and the Conan cache never does.
"""

import argparse
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import yaml
from conan.errors import ConanException

from mxstack import conan, files, request
from mxstack.commands.setup import set_up
from mxstack.errors import Failure
from mxstack.helpers import downloads, wheels
from mxstack.project import (
    CACHE,
    RECIPES,
    ROOT,
    default_reference,
    require_checkout,
    shipped,
    versions,
)

RECIPE = RECIPES / "mkl"
NEEDED = ("mkl", "mkl-devel", "mkl-include")
# Intel does not publish these for every release.
OPTIONAL = ("mkl-static", "onemkl-license")
TESTED = ("shared=True", "shared=False", "sdl=True", "threading=intel", "threading=tbb")
TRIALS = "mxstack-trials"

Hashes = dict[str, dict[str, str]]


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("version", metavar="VERSION", help="as pip names it, such as 2026.2.2")


def fetch(name: str, version: str, system: str, cache: Path) -> str | None:
    """Put a wheel into the download cache. Return its sha256, or None if it does not exist."""
    with TemporaryDirectory(dir=cache, prefix="partial-") as folder:
        try:
            wheels.download(f"{name}=={version}", system, Path(folder))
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
    for system in wheels.PLATFORMS:
        for name in (*NEEDED, *OPTIONAL):
            sha256 = fetch(name, version, system, cache)
            print(f"{system} {name}: {sha256 or 'not published'}")
            if sha256:
                hashes.setdefault(system, {})[name] = sha256
    return hashes


def with_entry(file: Path, key: str, version: str, entry: object) -> bytes:
    """The file with one more release. It is edited as text, which keeps its comments."""
    text = file.read_text("utf-8-sig")
    if f"{key}:\n" not in text:
        raise Failure(f"{file} has no line '{key}:' to add the release under.")
    try:
        present = (yaml.safe_load(text)[key] or {}).get(version)
    except yaml.YAMLError as error:
        raise Failure(f"{file} is not valid YAML: {error}") from None
    if present not in (None, entry):
        raise Failure(f"{file} has another entry for {version}. Remove it, and run this again.")
    lines = yaml.safe_dump(entry).splitlines()
    block = f'  "{version}":\n' + "".join(f"    {line}\n" for line in lines)
    return text.replace(f"{key}:\n", f"{key}:\n{'' if present else block}", 1).encode()


def add(recipe: Path, version: str, hashes: Hashes) -> None:
    data, config = recipe / "conandata.yml", recipe / "config.yml"
    with files.turn(recipe / ".mxstack-lock", recipe, keep=False):
        files.sweep(recipe)
        # config.yml is replaced last, so a run that is killed between the two can be run again.
        with files.replacing(config) as new_config:
            new_config.write_bytes(with_entry(config, "versions", version, {"folder": "."}))
            files.write(data, with_entry(data, "sources", version, hashes))


@contextmanager
def trial(home: Path) -> Iterator[Path]:
    """A folder for gigabytes of packages. One that a killed run left is removed with it."""
    trials = home / TRIALS
    shutil.rmtree(trials, ignore_errors=True)
    trials.mkdir(exist_ok=True)
    try:
        yield Path(mkdtemp(dir=trials))
    finally:
        shutil.rmtree(trials, ignore_errors=True)


def smoke_test(version: str, hashes: Hashes, scratch: Path) -> None:
    """On a copy of the recipe and an empty cache, where no build of the user's can find it."""
    for file in shipped():
        copy = scratch / "source" / file.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    recipe = scratch / "source" / RECIPE.relative_to(ROOT)
    add(recipe, version, hashes)
    static = all("mkl-static" in wheels for wheels in hashes.values())
    common = [
        *("--update", "--build=missing", *request.remote_arguments()),
        f"--core-conf=core.cache:storage_path={scratch.as_posix()}/p",
        f"--conf=tools.cmake.cmake_layout:test_folder={scratch}/tests",
    ]
    for option in TESTED:
        if static or option != "shared=False":
            print(f"Testing mkl/{version} with {option}")
            conan.stream("create", recipe, f"--version={version}", f"-o=&:{option}", *common)
    print(f"Testing the core on mkl/{version}")
    profile = scratch / "profile"
    profile.write_text(f"include(default)\n[replace_requires]\nmkl/*: mkl/{version}\n", "utf-8")
    conan.stream("create", request.CORE, f"--profile={profile}", *common)


def run(args: argparse.Namespace) -> None:
    require_checkout("add-mkl")
    version = args.version
    if not re.fullmatch(r"\d{4}\.\d+\.\d+", version, re.ASCII):
        raise Failure(f"'{version}' is not a release of MKL. Write it as in 2026.2.2.")
    if version in versions("mkl"):
        raise Failure(f"the recipe has mkl/{version} already.")
    home = set_up()
    hashes = fetch_all(version)
    with trial(home) as scratch:
        smoke_test(version, hashes, scratch)
    add(RECIPE, version, hashes)
    print(f"The default is {default_reference('mkl')}.")
    print(f"Added mkl/{version}. Commit {RECIPE / 'conandata.yml'} and {RECIPE / 'config.yml'}.")
