"""Write all that a site with no network needs: the downloads, the pinned tools and the source."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tomllib

from mxstack.helpers import downloads
from mxstack.project import ROOT, require_checkout, shipped
from mxstack.release import offline, parcels
from mxstack.release.catalogue import Catalogue
from mxstack.release.configuration import Configuration, Graphs
from mxstack.release.folder import Content, Folder
from mxstack.release.session import Session, conan_errors, quietly

SYSTEMS = ("Linux", "Windows", "Macos")


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    text = (
        "NAME or NAME/VERSION, each with what it needs by default (default: every version of all)"
    )
    add("references", metavar="REF", nargs="*", help=text)
    add("--to", required=True, type=Path, metavar="DIR", help="a new, empty or mirrored folder")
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
    add("--tools-python", metavar="X.Y", help="their Python (default: this one)")


def tools(folder: Path, args: argparse.Namespace) -> None:
    pins = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    download = ["-m", "pip", "download", "--only-binary=:all:", f"--dest={folder}", *pins]
    download += [f"--platform={tag}" for tag in args.tools_platform]
    download += [f"--python-version={args.tools_python}"] if args.tools_python else []
    if any("linux" in tag for tag in args.tools_platform):
        # Conan needs it only on Linux, which pip decides by the machine that it runs on.
        download.append("distro")
    downloads.client(sys.executable, *download)


def source() -> dict[str, Content]:
    return {f"source/{file.relative_to(ROOT).as_posix()}": file for file in shipped()}


@conan_errors()
def run(args: argparse.Namespace) -> None:
    require_checkout("mirror")
    folder = Folder(args.to, "mirror")
    session = Session()
    catalogue = Catalogue(session)
    graphs = Graphs(session)
    recipes: dict[str, Any] = {}
    for reference in map(catalogue.reference, args.references or catalogue.recipes):
        with quietly():
            graph, _ = graphs.load(Configuration(reference, conf=tuple(args.conf)))
            graph.report_graph_error()
        ours = (node for node in graph.nodes[1:] if str(node.ref) in catalogue.recipes)
        recipes |= {str(node.ref): node.conanfile for node in ours}

    files = {**source(), "offline.py": Path(offline.__file__)}
    for number, (reference, recipe) in enumerate(recipes.items(), 1):
        print(f"[{number}/{len(recipes)}] Fetching the inputs of {reference}")
        for file in recipe.inputs(args.system or list(SYSTEMS)):
            files[f"downloads/{file.parent.name}/{file.name}"] = file
    print("Fetching the pinned tools")
    with TemporaryDirectory() as scratch:
        tools(Path(scratch), args)
        files |= {f"tools/{wheel.name}": wheel for wheel in Path(scratch).iterdir()}
        folder.write(files)
    size = parcels.megabytes(sum((folder.path / name).stat().st_size for name in files))
    print(f"{folder.path} has {size}. At the site, run `python3 offline.py build` in it.")
