"""Benchmark our packages and the core against other implementations, and print the ratios.

A ratio is the other implementation's time or memory divided by ours, so higher is better. Run it on
an idle Linux machine.
"""

import argparse
import json
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from mxstack import files, request, steps
from mxstack.bench import builds, core, install, libraries, results
from mxstack.bench.context import Context
from mxstack.errors import Failure
from mxstack.home_setup import with_profiles
from mxstack.release.stages import resolve

USUAL = ("operators", "models", "memory")
SUITES: dict[str, Callable[[Context], Iterator[results.Row]]] = {
    **{
        suite: partial(core.measure, suite=suite)
        for suite in (*USUAL, *core.WITH_PEERS, "catalogue", "training")
    },
    "install": install.measure,
    "libraries": libraries.measure,
    "builds": builds.measure,
}


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    text = f"of {', '.join(SUITES)} (default: the first three; the last two build oneDNN)"
    add("suites", nargs="*", metavar="SUITE", help=text)
    add("--only", default="", metavar="REGEX", help="run only the cases whose name matches")
    add(
        "--rounds",
        type=int,
        default=5,
        help="how many times each implementation is timed (default: 5)",
    )
    add(
        "--model",
        nargs="+",
        action="append",
        default=[],
        metavar=("SYMBOL", "INPUT=SHAPE"),
        help="also time your own model in the suites exported, bfloat16 and int8, such as "
        "net-symbol.json data=3,224,224. The shapes leave out the batch axis",
    )
    add("--json", type=Path, metavar="FILE", help="also write every figure as JSON")
    add("--chart", type=Path, metavar="FILE", help="also draw the ratios, as .svg, .png or .pdf")
    request.add_arguments(parser)
    parser.set_defaults(references=[])


def check(args: argparse.Namespace) -> re.Pattern[str]:
    """Refuse now what would otherwise fail after an hour of measuring."""
    if sys.platform != "linux":
        raise Failure("the benchmarks run on Linux only.")
    if unknown := sorted(set(args.suites) - set(SUITES)):
        raise Failure(f"there is no suite {', '.join(unknown)}. Choose from {', '.join(SUITES)}.")
    if args.rounds < 1:
        raise Failure("--rounds must be 1 or more.")
    for file in filter(None, (args.json, args.chart)):
        if file.is_dir() or not file.parent.is_dir():
            raise Failure(f"cannot write {file}: name a file in a folder that exists.")
    if args.chart and args.chart.suffix.lower() not in (".svg", ".png", ".pdf"):
        raise Failure(f"--chart {args.chart} must end in .svg, .png or .pdf.")
    if args.chart and not find_spec("matplotlib"):
        raise Failure("--chart needs matplotlib. Install mxstack with its extra `bench`.")
    try:
        return re.compile(args.only, re.IGNORECASE)
    except re.error as error:
        raise Failure(f"--only is not a regular expression: {error}.") from None


def models_of(given: list[list[str]]) -> dict[str, dict[str, list[int]]]:
    models = {}
    for symbol, *inputs in given:
        if not Path(symbol).is_file():
            raise Failure(f"--model: there is no file {symbol}.")
        found = [re.fullmatch(r"(.+)=((?:[1-9][0-9]*,?)*)", one) for one in inputs]
        shapes = {one[1]: list(map(int, re.findall("[0-9]+", one[2]))) for one in found if one}
        if not inputs or len(shapes) < len(inputs):
            raise Failure(f"--model {symbol} needs each input once, such as data=3,224,224.")
        models[str(Path(symbol).resolve())] = shapes
    return models


def processor() -> str:
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text("utf-8"))
    return name[1] if name else "unknown"


def run(args: argparse.Namespace) -> None:
    only, models = check(args), models_of(args.model)
    conan, [asked] = with_profiles(), resolve.typed(args)
    resolver = resolve.Resolver.for_command(conan, args)
    resolve.require_accepted([resolver.best(asked, resolve.EVERYTHING)], building=False)
    shown = steps.Steps(conan.home, "bench", verbose=False)
    with TemporaryDirectory() as scratch:
        notes = {"processor": processor()}
        context = Context(resolver, asked, shown, only, args.rounds, Path(scratch), models, notes)
        rows = [row for suite in args.suites or USUAL for row in SUITES[suite](context)]
    if not rows:
        raise Failure(f"no benchmark in these suites matches --only {args.only}.")
    print(*(f"{key}: {value}" for key, value in notes.items()), "", results.render(rows), sep="\n")
    if args.json:
        figures = [{**asdict(row), "ratio": row.ratio} for row in rows]
        files.write(args.json, json.dumps({"machine": notes, "rows": figures}, indent=1).encode())
    if args.chart:
        with files.replacing(args.chart) as chart:
            results.draw(rows, notes["processor"], chart)
