"""Write a mirror for offline builds: the downloads, the pinned tools and the source."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import tomllib
from conan.errors import ConanException

from mxstack import source_date
from mxstack.helpers import downloads
from mxstack.home_setup import with_profiles
from mxstack.project import PROFILES, ROOT, require_checkout, shipped
from mxstack.release import exports, offline
from mxstack.release.configuration import Configuration
from mxstack.release.folder import Content, Folder
from mxstack.release.stages.resolve import Resolver
from mxstack.table import megabytes

SYSTEMS = ("Linux", "Windows", "Macos")
# The packages that have C++ to compile.
COMPILED = ("mxnet-core/", "onednn/")


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    text = (
        "NAME or NAME/VERSION, each with its default dependencies (default: every version of every "
        "package)"
    )
    add("references", metavar="REF", nargs="*", help=text)
    add(
        "--to",
        required=True,
        type=Path,
        metavar="DIR",
        help="a folder that is new, empty, or written by an earlier mirror",
    )
    add("--system", action="append", choices=SYSTEMS, help="only for this host (default: all)")
    add(
        "-c",
        "--conf",
        action="append",
        default=[],
        help="such as user.mxstack:onednn_origin=debian",
    )
    text = "pip's tag for the site's build machines, such as win_amd64 (default: this machine's)"
    add("--tools-platform", action="append", default=[], metavar="TAG", help=text)
    add(
        "--tools-python",
        metavar="X.Y",
        help="the Python version of those machines (default: this one)",
    )


def tools(folder: Path, args: argparse.Namespace) -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    pinned = (pin.partition(";") for pin in project["optional-dependencies"]["pinned"])
    # Our only marker is for Linux. pip would evaluate it for this machine.
    for_linux = any("linux" in tag for tag in args.tools_platform or [sys.platform])
    pins = [pin for pin, _, marker in pinned if for_linux or not marker]
    download = ["-m", "pip", "download", "--only-binary=:all:", f"--dest={folder}", *pins]
    download += [f"--platform={tag}" for tag in args.tools_platform]
    download += [f"--python-version={args.tools_python}"] if args.tools_python else []
    if any("linux" in tag for tag in args.tools_platform):
        # Conan needs distro on Linux, but pip evaluates that marker for this machine.
        download.append("distro")
    downloads.client(sys.executable, *download)


def libcxx(cache: Path) -> list[Path]:
    """Fetch libc++'s source. Failing is not fatal: it needs Debian, and only MSVC builds use it."""
    print("Fetching libc++, for cross-compiling to MSVC from Linux")
    script = PROFILES / "from-linux/msvc/libcxx-source.cmake"
    try:
        printed = downloads.client("cmake", f"-DMXSTACK_DOWNLOAD_CACHE={cache}", "-P", str(script))
    except ConanException as failure:
        print(f"The mirror will lack it. {failure}", file=sys.stderr)
        return []
    return [Path(printed.splitlines()[-1].removeprefix("-- "))]


def source() -> dict[str, Content]:
    files = {f"source/{file.relative_to(ROOT).as_posix()}": file for file in shipped()}
    date = source_date.of(ROOT, files.values())
    return {**files, f"source/{source_date.FILE}": f"{date}\n".encode()}


def run(args: argparse.Namespace) -> None:
    require_checkout("mirror")
    folder = Folder(args.to, "mirror")
    resolver = Resolver(with_profiles())
    catalogue, anywhere = resolver.catalogue, Configuration("", conf=tuple(args.conf))
    references = map(catalogue.reference, args.references or catalogue.recipes)
    graphs = (resolver.resolve(replace(anywhere, reference=each)).graph for each in references)
    needed = (package.item.reference for graph in graphs for package in graph.every)
    ours = filter(catalogue.recipes.__contains__, needed)
    recipes = {reference: catalogue.recipes[reference] for reference in ours}

    systems, inputs = args.system or list(SYSTEMS), []
    for number, (reference, recipe) in enumerate(recipes.items(), 1):
        print(f"[{number}/{len(recipes)}] Fetching the inputs of {reference}")
        _, conanfile = exports.export(resolver.conan, recipe.folder, reference)
        conanfile.conf = resolver.profile(anywhere).conf
        inputs += conanfile.inputs(systems)
    if "Windows" in systems and any(reference.startswith(COMPILED) for reference in recipes):
        inputs += libcxx(downloads.cache_folder(conanfile))
    files = {**source(), "offline.py": Path(offline.__file__)}
    files |= {f"downloads/{file.parent.name}/{file.name}": file for file in inputs}
    print("Fetching the pinned tools")
    with TemporaryDirectory() as scratch:
        tools(Path(scratch), args)
        files |= {f"tools/{wheel.name}": wheel for wheel in Path(scratch).iterdir()}
        folder.write(files)
    size = megabytes(sum((folder.path / name).stat().st_size for name in files))
    print(f"{folder.path} has {size}. At the site, run `python3 offline.py build` in it.")
