"""Build a project, the stack or the named packages, and compare the result with the request.

Packages are smoke-tested. A NAME without a version means the default version or, if that cannot be
built as asked, the newest one that can. A project's programs are checked with `inspect`.
"""

import argparse
import time
from collections.abc import Collection
from pathlib import Path

from mxstack import report, request, steps, toolchain
from mxstack.conan import Conan
from mxstack.consumer import project
from mxstack.errors import Failure
from mxstack.home_setup import set_up
from mxstack.release.stages import build, check, resolve


def arguments(parser: argparse.ArgumentParser) -> None:
    request.add_references_or_path(parser, "the project in this folder, or else mxnet-core")
    steps.add_arguments(parser)


def show(reports: Collection[report.Report]) -> None:
    print(f"\n{report.render(reports)}\n")
    report.require_agreement(reports)


def build_packages(conan: Conan, args: argparse.Namespace, shown: steps.Steps) -> None:
    asked, resolver = resolve.typed(args), resolve.Resolver.for_command(conan, args)
    with shown.step(f"Resolving {' '.join(each.reference for each in asked)}") as step:
        resolver.caches.notify = step.warnings.append
        results = resolve.to_build(resolver, asked)
        toolchain.require_for(results[0].host)

    reports: dict[tuple[str, str], report.Report] = {}
    for number, (wanted, first) in enumerate(zip(asked, results, strict=True)):
        default, taken = resolver.catalogue.candidates(wanted.reference)[0], first.configuration
        if taken.reference != default:
            print(f"{default} cannot be built as asked, so this takes {taken.reference}.")
        for added in sorted(
            {*taken.settings, *taken.options} - {*wanted.settings, *wanted.options}
        ):
            print(f"The default cannot be built as asked, so this takes {added}.")
        # Resolve again: building an earlier reference may have put some binaries in the cache.
        resolved = resolver.resolve(taken, resolve.MISSING) if number else first
        built = build.run(resolver, resolved, shown)
        # A compiler's test package has it as a tool_requires, which the lockfile does not list.
        unlocked = (resolve.MISSING, "--lockfile-partial", *resolver.remotes)
        check.smoke_test(resolver, built, shown, *unlocked)
        reports |= {(r.reference, r.package_id): r for r in report.of_graph(built.graph)}
    show(reports.values())
    for notice in dict.fromkeys(filter(None, (each.stand_in_notice for each in results))):
        print(notice)


def build_project(conan: Conan, path: Path, args: argparse.Namespace, shown: steps.Steps) -> None:
    # Imported here, since the parsers would slow the start of every command.
    from mxstack.consumer import results

    built = project.build(conan, path, args, shown)
    if not (reports := project.reports(built)):
        raise Failure(f"{path} uses none of our packages, so there is nothing to check.")
    show(reports)
    if built.build_folder:
        made = results.binaries(results.files_under(built.build_folder))
        found = results.examine(made, results.run_environment(built.packages, built.host))
        results.show(found)
        results.require_right(found)
        print(f"Programs and libraries inspected in {built.build_folder}: {len(found)}.")
    else:
        print(
            "Only the packages were installed: the project has no build() method, and no "
            "CMakeLists.txt or meson.build with Conan's toolchain generator."
        )
    if built.stand_in_notice:
        print(built.stand_in_notice)


def run(args: argparse.Namespace) -> None:
    start = time.monotonic()
    if not args.references and (here := project.around()):
        args.references = [str(here)]
    path, conan = project.named(args), set_up()
    shown = steps.Steps(conan.home, "build", verbose=args.verbose)
    if path:
        build_project(conan, path, args, shown)
    else:
        build_packages(conan, args, shown)
    print(f"Asked = built, in {time.monotonic() - start:.0f} s. The log is in {shown.log}.")
