"""Stage 3: download or build each binary of a graph into the cache."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mxstack import graph, toolchain
from mxstack.conan import ConanFailed
from mxstack.graph import Graph
from mxstack.items import Item
from mxstack.release.configuration import Configuration
from mxstack.release.stages.plan import alone
from mxstack.release.stages.resolve import MISSING, Resolved, Resolver
from mxstack.steps import Steps

VERBS = {"Build": "Building", "Download": "Downloading"}


@dataclass(frozen=True)
class Built:
    resolved: Resolved
    # With the revision and the folder of each package.
    graph: Graph
    downloaded: frozenset[Item]


def install_arguments(wanted: Configuration, folder: Path) -> list[str]:
    output = (f"--output-folder={folder}", "--envs-generation=false")
    return ["install", *wanted.requires(), *wanted.arguments(), *output]


@contextmanager
def locked(resolved: Resolved) -> Iterator[list[str]]:
    """Conan's arguments for a temporary lockfile that pins the graph's revisions."""
    with TemporaryDirectory() as scratch:
        Path(scratch, "conan.lock").write_bytes(resolved.lockfile)
        yield [f"--lockfile={Path(scratch, 'conan.lock')}"]


def install_cached(resolved: Resolved, folder: Path, *more: str) -> Any:
    with locked(resolved) as lockfile:
        arguments = install_arguments(resolved.configuration, folder)
        answer = resolved.conan.run(*arguments, "--no-remote", *lockfile, MISSING, *more)
    if answer.get("conan_error"):
        raise ConanFailed(str(answer["conan_error"]))
    return answer["graph"].serialize()


def run(resolver: Resolver, resolved: Resolved, steps: Steps) -> Built:
    """Install the graph. It must be resolved with MISSING, so that it has each binary's status."""
    whole, lacking = resolved.configuration, [p for p in resolved.graph.every if p.binary in VERBS]
    building = [package for package in lacking if package.binary == "Build"]
    # Repackaging prebuilt binaries does not need the profile's stand-in compiler.
    if any(package.is_stand_in or not resolved.stand_in for package in building):
        toolchain.require_for(resolved.host)
    *needs, last = resolved.graph.in_build_order()
    work = [(package, alone(package, whole)) for package in needs if package in lacking]
    # The last step installs the whole graph, and with it any tool for the build machine.
    if last in lacking or any(not package.for_host for package in lacking):
        work.append((last, whole))
    with TemporaryDirectory() as name, locked(resolved) as lockfile:
        scratch = Path(name)
        for number, (package, wanted) in enumerate(work, 1):
            verb, reference = VERBS.get(package.binary or "", "Installing"), package.item.reference
            with steps.step(f"[{number}/{len(work)}] {verb} {reference}") as step:
                steps.conan(
                    step,
                    *install_arguments(wanted, scratch),
                    *(MISSING, *resolver.remotes, *lockfile, *resolved.conan.arguments),
                    *toolchain.default_launcher(resolved.host),
                    failure=f"could not install {reference}",
                )
        installed = graph.read(install_cached(resolved, scratch))
    downloaded = frozenset(each.item.any_build for each in lacking if each.binary == "Download")
    return Built(resolved, installed, downloaded)
