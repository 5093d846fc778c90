"""Build what is missing, then write a self-contained folder that can be moved anywhere.

For a project, the folder has its programs with all that they load.
"""

import argparse
import re
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from mxstack import helpers, report, request, steps
from mxstack.consumer import project
from mxstack.errors import Failure
from mxstack.graph import Package
from mxstack.home_setup import set_up, with_profiles
from mxstack.release import deployment, system_needs
from mxstack.release.deployment import OPENCL_DRIVER
from mxstack.release.folder import Content, Folder
from mxstack.release.stages import build, check, resolve
from mxstack.table import megabytes


def arguments(parser: argparse.ArgumentParser) -> None:
    request.add_references_or_path(parser, "mxnet-core")
    steps.add_arguments(parser)
    add = parser.add_argument
    add(
        "--to",
        required=True,
        type=Path,
        metavar="DIR",
        help="a folder that is new, empty, or written by an earlier deploy",
    )
    text = "also put oneDNN's headers in include/mkldnn, as MXNet's own packaging does"
    only = parser.add_mutually_exclusive_group().add_argument
    only("--mxnet-layout", action="store_true", help=text)
    text = "write only the shared libraries and the licences, to ship with a program"
    only("--runtime", action="store_true", help=text)


def describe(folder: Folder, files: Mapping[str, Content], names: list[str], needs: str) -> None:
    size = megabytes(sum(f.stat().st_size for f in files.values() if isinstance(f, Path)))
    print(f"{folder.path} has {', '.join(names)}: {len(files)} files, {size}.")
    print(f"From the system it needs: {needs}.")
    if isinstance(notice := files.get(helpers.check.STAND_IN), bytes):
        print(notice.decode(), end="")
    if OPENCL_DRIVER in files:
        print(f"For SYCL on the CPU, set OCL_ICD_FILENAMES to the path of {OPENCL_DRIVER}.")


def names_of(packages: list[Package]) -> list[str]:
    return sorted({package.name for package in packages})


def deploy_packages(folder: Folder, args: argparse.Namespace) -> None:
    # Imported here, since the parsers would slow the start of every command.
    from mxstack.consumer import results

    conan = with_profiles()
    resolver = resolve.Resolver.for_command(conan, args)
    if not args.lockfile:
        resolver.caches.require_known_namespace()
    resolved = resolve.to_ship(resolver, resolve.typed(args))
    names = names_of(resolved.graph.packages)
    if args.mxnet_layout and "onednn" not in names:
        raise Failure(f"--mxnet-layout needs oneDNN, which {resolved.configuration} lacks.")

    built = build.run(resolver, resolved, steps.Steps(conan.home, "deploy", verbose=args.verbose))
    check.files(built)
    files = deployment.of_packages(built.graph, mxnet_layout=args.mxnet_layout)
    needs = system_needs.describe(files, built.graph.packages)
    if args.runtime:
        files = {name: each for name, each in files.items() if deployment.needed_to_run(name, each)}
    else:
        files |= deployment.for_developers(built)
    if notice := resolved.stand_in_notice:
        files[helpers.check.STAND_IN] = f"{notice}\n".encode()
    folder.write(files)
    describe(folder, files, names, needs)
    # The other packages' libraries are parts, which only a program's link line brings together.
    cores = (package for package in built.graph.packages if package.name == resolve.CORE)
    own = (name for core in cores for name, _ in deployment.places(core, mxnet_layout=False))
    made = results.binaries(folder.path / n for n in own if re.fullmatch("(lib|bin)/[^/]+", n))
    found = results.examine(made, results.windows_path(results.mingw_folders(resolved.host)))
    results.show(each for each in found if each.problems)
    results.require_right(found)


def deploy_project(folder: Folder, path: Path, args: argparse.Namespace) -> None:
    from mxstack.consumer import results, shipping

    if args.mxnet_layout or args.runtime:
        raise Failure("--mxnet-layout and --runtime go with our packages, not with a project.")
    conan = set_up()
    shown = steps.Steps(conan.home, "deploy", verbose=args.verbose)
    with TemporaryDirectory() as packaged, TemporaryDirectory() as scratch:
        built = project.build(conan, path, args, shown, Path(packaged))
        check.require_intact(conan, [package.item for package in built.ours])
        report.require_agreement(project.reports(built))
        own = shipping.of_project(Path(packaged), built.build_folder, path)
        files = shipping.files(built, own, Path(scratch))
        made = results.binaries(file for file in own.values() if isinstance(file, Path))
        needs = system_needs.describe(files, built.packages, made)
        folder.write(files, shipping.permissions(Path(packaged)))
        shipping.add_empty_folders(Path(packaged), folder.path)
        describe(folder, files, [path.name, *names_of(built.packages)], needs)
    found = results.examine(results.binaries(map(folder.path.joinpath, own)), {})
    print()
    results.show(found)
    results.require_right(found)


def run(args: argparse.Namespace) -> None:
    path, folder = project.named(args), Folder(args.to, "deploy")
    if path:
        deploy_project(folder, path, args)
    else:
        deploy_packages(folder, args)
