"""Build and smoke-test the stack or the named packages, and compare them with the request.

A NAME without a version means the default version or, if that cannot be built as asked, the newest
one that can.
"""

import argparse
import time

from mxstack import report, request, steps, toolchain
from mxstack.home_setup import set_up
from mxstack.release.stages import build, check, resolve


def arguments(parser: argparse.ArgumentParser) -> None:
    request.add_references(parser)
    steps.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    start = time.monotonic()
    conan, asked = set_up(), resolve.typed(args)
    shown = steps.Steps(conan.home, "build", verbose=args.verbose)
    resolver = resolve.Resolver.for_command(conan, args.remote)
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
    print(f"\n{report.render(reports.values())}\n")
    report.require_agreement(reports.values())
    for notice in dict.fromkeys(filter(None, (each.stand_in_notice for each in results))):
        print(notice)
    print(f"Asked = built, in {time.monotonic() - start:.0f} s. The log is in {shown.log}.")
