"""Add a release of MKL to the recipe: fetch its wheels, record their hashes, run the smoke tests.

The recipe is changed only after every test has passed. The Conan cache is not changed.
"""

import argparse
import hashlib
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from conan.errors import ConanException
from conan.tools.scm import Version

from mxstack import conan, new_release, request
from mxstack.errors import Failure
from mxstack.helpers import downloads, wheels
from mxstack.home_setup import set_up
from mxstack.project import (
    CACHE,
    RECIPES,
    SHARED_ONLY,
    default_reference,
    listed_as,
    require_checkout,
    versions,
)

RECIPE = RECIPES / "mkl"
NEEDED = ("mkl", "mkl-devel", "mkl-include")
# Intel does not publish these for every release.
OPTIONAL = ("mkl-static", "onemkl-license")
SYCL = ("include", "blas", "datafitting", "dft", "lapack", "rng", "sparse", "stats", "vm")
TESTED = (
    "shared=True",
    "shared=False",
    "sdl=True",
    "threading=intel",
    "threading=tbb",
    "sycl=True",
)

Hashes = dict[str, dict[str, str]]


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("version", metavar="VERSION", help="as pip names it, such as 2026.2.2")


def fetch(name: str, version: str, system: str, cache: Path) -> str | None:
    """Put a wheel into the download cache. Return its sha256, or None if it does not exist."""
    with TemporaryDirectory(dir=cache, prefix=downloads.PARTIAL) as folder:
        try:
            wheels.download([f"{name}=={version}"], system, Path(folder))
        except ConanException as error:
            # pip lists versions only if it reached the index, so this wheel does not exist.
            if name not in NEEDED and re.search(r"from versions: \d", str(error)):
                return None
            raise Failure(f"cannot get {name} {version} for {system}. {error}") from None
        [wheel] = Path(folder).iterdir()
        sha256: str = downloads.sha256_of(wheel)
        (cache / sha256).mkdir(exist_ok=True)
        wheel.replace(cache / sha256 / wheel.name)
    return sha256


def gf_archives(wheels_hashes: dict[str, str], cache: Path) -> dict[str, str]:
    """The pins of gfortran's static layers, if the release has no shared ones."""

    def layers(name: str) -> dict[str, str]:
        with ZipFile(next((cache / wheels_hashes[name]).iterdir())) as wheel:
            members = [each for each in wheel.namelist() if "/lib/libmkl_gf_" in each]
            keys = (f"{name}:{wheels.PREFIX.sub('', each)}" for each in members)
            hashes = (hashlib.sha256(wheel.read(each)).hexdigest() for each in members)
            return dict(zip(keys, hashes, strict=True))

    return layers("mkl-static") if "mkl-static" in wheels_hashes and not layers("mkl") else {}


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
    if archives := gf_archives(hashes["Linux"], cache):
        hashes["gf"] = archives
    year, update = Version(version).main[:2]
    runtimes = map(Version, versions("intel-sycl-rt"))
    if not any(runtime.major == year and runtime.minor >= update for runtime in runtimes):
        print(f"No SYCL libraries: intel-sycl-rt lists no runtime for {year}.{update}.")
        return hashes
    for name in (f"onemkl-sycl-{part}" for part in SYCL):
        sha256 = fetch(name, version, "Linux", cache)
        print(f"Linux {name}: {sha256 or 'not published'}")
        if not sha256:
            hashes.pop("sycl", None)
            break
        hashes.setdefault("sycl", {})[name] = sha256
    return hashes


def smoke_test(version: str, hashes: Hashes, scratch: Path) -> None:
    recipe = new_release.copy_with(scratch, "mkl", version, hashes) / "mkl"
    lacked = {"shared=False": version.endswith(SHARED_ONLY), "sycl=True": "sycl" not in hashes}
    common = ["--update", "--build=missing", *request.remote_arguments()]
    common += new_release.apart(scratch)
    for option in TESTED:
        if not lacked.get(option):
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
    if (present := listed_as("mkl", version)) in versions("mkl"):
        raise Failure(f"the recipe has mkl/{present} already.")
    home = set_up().home
    hashes = fetch_all(version)
    if any("mkl-static" not in hashes[system] for system in wheels.PLATFORMS):
        version += SHARED_ONLY
    with new_release.trial(home) as scratch:
        smoke_test(version, hashes, scratch)
    new_release.add(RECIPE, version, hashes)
    print(f"The default is {default_reference('mkl')}.")
    print(new_release.report(RECIPE, version))
