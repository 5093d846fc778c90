"""Build a self-contained wheel of the Python package mxnet_core."""

import argparse
from dataclasses import replace
from pathlib import Path

from mxstack import request, steps
from mxstack.errors import Failure
from mxstack.home_setup import with_profiles
from mxstack.release import wheel_contents, wheel_file
from mxstack.release.stages import build, check, resolve
from mxstack.table import megabytes

# Defaults that the user's options override. The core calls MKL only from its own parallel loops, so
# MKL needs no threads.
SEQUENTIAL, STATIC = "mkl/*:threading=sequential", "mkl/*:shared=False"
PACKAGE = "mxnet-core/*:python=True"


def arguments(parser: argparse.ArgumentParser) -> None:
    request.add_arguments(parser)
    request.add_lockfile(parser)
    steps.add_arguments(parser)
    parser.add_argument("--to", required=True, type=Path, metavar="DIR", help="the wheel's folder")
    parser.set_defaults(references=[])


def run(args: argparse.Namespace) -> None:
    conan = with_profiles()
    resolver = resolve.Resolver.for_command(conan, args)
    [asked] = resolve.typed(args)
    wanted = replace(asked, options=(PACKAGE, *asked.options))
    plain = resolver.best(wanted, resolve.EVERYTHING)
    if mkl := next((one for one in plain.graph.packages if one.name == "mkl"), None):
        # The single dynamic library, which is all that MinGW can link, has no static form.
        defaults = [SEQUENTIAL] if mkl.options["sdl"] == "True" else [SEQUENTIAL, STATIC]
        wanted = replace(wanted, options=(*defaults, *wanted.options))
    wheel_contents.require_wheels_for(plain.host["settings"])
    resolved = resolve.to_ship(resolver, [wanted])
    if resolved.graph.top.options["python"] != "True":
        raise Failure("a wheel needs the option python=True.")
    args.to.mkdir(parents=True, exist_ok=True)

    built = build.run(resolver, resolved, steps.Steps(conan.home, "wheel", verbose=args.verbose))
    check.files(built)
    contents = wheel_contents.gather(built.graph.packages, resolved.host)
    notice = resolved.stand_in_notice
    wheel = wheel_file.write(args.to, contents, notice or built.graph.top.json["description"])
    if notice:
        print(notice)
    print(f"{wheel}: {megabytes(wheel.stat().st_size)}")
