"""Resolves and builds a consumer's project as plain Conan would: in the user's cache, with all the
user's remotes, and with our recipe index after them."""

import argparse
import json
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mxstack import graph, helpers, report, request, toolchain
from mxstack.conan import Conan, ConanFailed, quietly
from mxstack.errors import Failure, Refused
from mxstack.graph import Graph, Package
from mxstack.home_setup import INDEX
from mxstack.project import is_ours, package_names
from mxstack.release import inputs, pins
from mxstack.release.servers.remote import sources
from mxstack.steps import Steps

CONANFILES = ("conanfile.py", "conanfile.txt")
DRIVER = (sys.executable, "-P", "-m", "mxstack.consumer.driver")
FOLDER_VARS = "tools.cmake.cmake_layout:build_folder_vars"
MACHINE = ("os", "arch", "compiler")


@dataclass(frozen=True)
class Built:
    # Without the project itself, and without what only its tests or its build need.
    packages: list[Package]
    # None if the project has nothing that we know how to build.
    build_folder: Path | None
    host: Mapping[str, Any]
    lockfile: bytes

    @property
    def ours(self) -> list[Package]:
        return list(filter(is_made_by_us, self.packages))

    @property
    def stand_in_notice(self) -> str:
        toolchain = self.host["conf"].get(helpers.stand_in.CONF)
        return f"A stand-in, for testing only: built with {toolchain}." if toolchain else ""


def is_path(text: str) -> bool:
    """A package's name means the package, even beside a folder of that name."""
    is_package = pins.plain(text).partition("/")[0] in package_names()
    return not is_package and (text.startswith((".", "/")) or Path(text).exists())


def conanfile_at(path: Path) -> Path | None:
    return next(filter(Path.is_file, (path, *map(path.joinpath, CONANFILES))), None)


def named(args: argparse.Namespace) -> Path | None:
    """The project's path, if the command line has one instead of references."""
    if not any(map(is_path, args.references)):
        if args.update:
            raise Failure("--update goes with a project's PATH.")
        return None
    text, *others = args.references
    if others:
        raise Failure("name one project at a time, and no package beside it.")
    if not conanfile_at(Path(text)):
        raise Failure(f"there is no {' or '.join(CONANFILES)} at {text}.")
    return Path(text).resolve()


def around() -> Path | None:
    """The project in the current folder, unless that is a checkout of ours."""
    here = Path.cwd()
    return here if conanfile_at(here) and not (here / "recipes/mxnet-core").is_dir() else None


def is_made_by_us(package: Package) -> bool:
    """A team may have a recipe of its own under one of our names."""
    helper = Path(package.json["recipe_folder"], "common/check.py")
    return is_ours(package.item.reference) and helper.is_file()


def reports(built: Built) -> list[report.Report]:
    return report.of_graph(Graph((), tuple(built.ours)))


def given_lockfile(path: Path, args: argparse.Namespace) -> bytes:
    beside = (path if path.is_dir() else path.parent) / "conan.lock"
    named = beside if args.lockfile is None and beside.is_file() else args.lockfile
    if not named:
        return b""
    data = pins.read_lockfile(Path(named))
    try:
        inputs.json_object(data)
    except ValueError as error:
        raise Failure(f"{named} is not a Conan lockfile: {error}") from error
    return data


def conan_arguments(conan: Conan, path: Path, args: argparse.Namespace) -> list[str]:
    remotes = [*sources(conan, args.remote), INDEX] if args.remote else []
    return [
        str(path),
        *request.profile_arguments(args, None),
        *(f"--remote={name}" for name in dict.fromkeys(remotes)),
        "--build=missing",
        # Conan's output is captured, so a password prompt would be invisible.
        "--core-conf=core:non_interactive=True",
    ]


def folder_arguments(root: Any, host: Mapping[str, Any], path: Path) -> list[str]:
    """Keep a cross build apart: in a native one's folder, CMake would keep the old compiler."""
    target = [host["settings"].get(name) for name in MACHINE]
    is_native = target[:2] == [root.settings_build.get_safe(name) for name in MACHINE[:2]]
    if not (hasattr(root, "layout") or hasattr(root, "build")):
        own = "" if is_native else "-".join(filter(None, target)).lower()
        return [f"--output-folder={(path if path.is_dir() else path.parent) / 'build' / own}"]
    if is_native or FOLDER_VARS in host["conf"] or root.folders.build_folder_vars:
        return []
    return [f"--conf={FOLDER_VARS}={[f'settings.{name}' for name in MACHINE]}"]


def not_its_own(option: str) -> Refused:
    return Refused(
        f"The project has no option '{option.partition('=')[0]}'. To set it for the packages that "
        f"have it, write -o '*:{option}'."
    )


def resolve(conan: Conan, arguments: list[str], args: argparse.Namespace) -> tuple[Any, Any, bytes]:
    """Refuse what cannot be built. Return the root's conanfile, the host profile and a lockfile."""
    with quietly():
        names = args.profile or [conan.api.profiles.get_default_host()]
        host = conan.api.profiles.get_profile(names, args.settings, conf=args.conf, context="host")
    bare = {o.partition("=")[0]: o for o in args.options if ":" not in o.partition("=")[0]}
    with TemporaryDirectory() as scratch:
        lockfile = Path(scratch, "conan.lock")
        more = (f"--lockfile-out={lockfile}", *["--update"] * args.update)
        try:
            answer = conan.run("graph", "info", *arguments, *more)
        except ConanFailed as error:
            for name in (n for n in bare if f"option '{n}' doesn't exist" in str(error)):
                raise not_its_own(bare[name]) from None
            raise
        if answer["conan_error"]:
            raise Refused(" ".join(str(answer["conan_error"]).split()))
        locked = lockfile.read_bytes()
    found, root = answer["graph"].serialize(), answer["graph"].root.conanfile
    own = found["nodes"]["0"]["options_definitions"]
    # Conan ignores them for a conanfile.txt.
    if unknown := sorted(bare.keys() - own.keys()):
        raise not_its_own(bare[unknown[0]])
    typed = (o for o in args.options if ":" in o and o.partition("=")[0].split(":")[-1] not in own)
    request.require_accepted(host.serialize(), typed, [graph.read(found)])
    return root, host.serialize(), locked


def build(
    conan: Conan, path: Path, args: argparse.Namespace, steps: Steps, package_to: Path | None = None
) -> Built:
    kept = given_lockfile(path, args)
    with TemporaryDirectory() as scratch:
        result, copy = Path(scratch, "result.json"), Path(scratch, "conan.lock")
        copy.write_bytes(kept)
        arguments = [*conan_arguments(conan, path, args), f"--lockfile={copy if kept else ''}"]
        with steps.step(f"Resolving {path.name}"):
            root, host, lockfile = resolve(conan, arguments, args)
            toolchain.require_for(host)
        with steps.step(f"Building {path.name}") as step:
            steps.conan(
                step,
                *(result, package_to or "", *arguments, *folder_arguments(root, host, path)),
                *["--update"] * args.update,
                failure=f"could not build {path}",
                program=DRIVER,
            )
        made = json.loads(result.read_bytes())
    nodes = made["graph"]["nodes"]
    needed = (each for each in graph.read(made["graph"]).packages if each.json is not nodes["0"])
    packages = [each for each in needed if each.json["package_folder"] and not each.json["test"]]
    folder = made["build_folder"]
    return Built(packages, Path(folder) if folder else None, host, kept or lockfile)
