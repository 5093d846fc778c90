"""Build what is missing, then write a self-contained folder that can be moved anywhere."""

import argparse
from pathlib import Path

from mxstack import helpers, request, steps
from mxstack.errors import Failure
from mxstack.home_setup import with_profiles
from mxstack.release import deployment, system_needs
from mxstack.release.deployment import OPENCL_DRIVER
from mxstack.release.folder import Folder
from mxstack.release.stages import build, check, resolve
from mxstack.table import megabytes


def arguments(parser: argparse.ArgumentParser) -> None:
    request.add_references(parser)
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


def run(args: argparse.Namespace) -> None:
    folder = Folder(args.to, "deploy")
    conan = with_profiles()
    resolver = resolve.Resolver.for_command(conan, args.remote)
    resolved = resolve.to_ship(resolver, resolve.typed(args))
    names = {package.name for package in resolved.graph.packages}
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
    size = megabytes(sum(f.stat().st_size for f in files.values() if isinstance(f, Path)))
    print(f"{folder.path} has {', '.join(sorted(names))}: {len(files)} files, {size}.")
    print(f"From the system it needs: {needs}.")
    if notice:
        print(notice)
    if OPENCL_DRIVER in files:
        print(f"For SYCL on the CPU, set OCL_ICD_FILENAMES to the path of {OPENCL_DRIVER}.")
