"""Usage: worker SUITE EXTENSION PATTERN ROUNDS REPORT"""

import json
import math
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from functools import partial
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import mxnet as mx
import numpy as np

from mxstack.bench.in_mxnet import cases, catalogue, exported, operators, serving, training
from mxstack.bench.in_mxnet.cases import THREADS, Call, Case, Peer, Prepare
from mxstack.bench.results import Row

SUITES: dict[str, Callable[[], Iterable[Case]]] = {
    "operators": operators.cases,
    "models": cases.whole_models,
    "memory": cases.whole_models,
    "exported": partial(exported.cases, "float32"),
    "bfloat16": exported.in_bfloat16,
    "int8": partial(exported.cases, "int8"),
    "serving": serving.cases,
    "catalogue": catalogue.cases,
    "training": training.cases,
}
MEMORY_CASES = re.compile(r"MiniLM|resnet18|resnet50_v1|mobilenet1")


def burst(call: Call, seconds: float) -> tuple[float, float]:
    """The time of the fastest call, and of all."""
    # Let the worker threads of the previous implementation stop spinning.
    time.sleep(seconds)
    least, total = math.inf, 0.0
    while total < seconds:
        start = time.perf_counter()
        call()
        taken = time.perf_counter() - start
        least, total = min(least, taken), total + taken
    return least, total


def fastest(calls: list[Call], seconds: float) -> list[float]:
    """Each function's best time in milliseconds, over that many seconds of calls or a longer call.

    The functions run in alternating bursts, so that a change in the machine's speed affects all of
    them equally. Several bursts are needed because each wakes the threads again, and a hypervisor
    may then put two of them on one core.
    """
    best, spent = [math.inf] * len(calls), [0.0] * len(calls)
    while waiting := [i for i, own in enumerate(spent) if own < seconds]:
        for i in waiting:
            least, total = burst(calls[i], seconds / 5)
            best[i], spent[i] = min(best[i], least), spent[i] + total
    return [1000 * least for least in best]


def relative_error(result: Any, exact: Any) -> float:
    return float(np.linalg.norm(result - exact) / np.linalg.norm(exact))


def ways_of(peer: Peer, work: str) -> list[Call]:
    """Each way that works, called once. A peer may refuse a model."""
    calls = []
    for prepare in peer.ways:
        try:
            (call := prepare())()
            calls.append(call)
        except Exception as error:
            print(f"{peer.name} fails on {work}: {str(error).strip()[-200:]}", file=sys.stderr)
    return calls


def compare_speed(case: Case, rounds: int) -> Iterator[Row]:
    (own := case.ours())()
    sides = [ways_of(peer, case.work) for peer in case.peers]
    calls = [own, *(call for side in sides for call in side)]
    # For each call, its time in each round.
    times = zip(*(fastest(calls, case.seconds) for _ in range(rounds)), strict=True)
    ours = list(next(times))
    for peer, side in zip(case.peers, sides, strict=True):
        if not side:
            continue
        best, call = min(
            zip(islice(times, len(side)), side, strict=True), key=lambda way: sum(way[0])
        )
        goals = peer.goal, peer.mean_goal, case.group
        yield Row(case.work, THREADS, peer.name, "ms", ours, list(best), *goals)
        # The error does not depend on the threads.
        if case.exact and THREADS == 1:
            exact = case.exact()()
            errors = [[100 * relative_error(each(), exact)] for each in (own, call)]
            yield Row(f"error, {case.work}", THREADS, peer.name, "%", errors[0], errors[1], 1)


def peak_megabytes(prepare: Prepare, extension: str | None) -> float:
    if extension:
        mx.library.load(extension, verbose=False)
    call = prepare()
    for _ in range(3):
        call()
    # getrusage would not do: a child inherits its parent's peak.
    status = Path("/proc/self/status").read_text("ascii")
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def compare_memory(case: Case, extension: str) -> Iterator[Row]:
    """Measure peak memory, each side in a new process. The peer runs in its first, plainest way."""
    peer = case.peers[0]
    peaks = []
    for job in ((case.ours, extension), (peer.ways[0], None)):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            peaks.append([process.submit(peak_megabytes, *job).result()])
    yield Row(f"peak memory, {case.work}", THREADS, peer.name, "MB", peaks[0], peaks[1], 1 / 1.2)


def runtime_report() -> dict[str, str]:
    codes = mx.nd.core_runtime_info(mx.nd.zeros(1)).asnumpy()
    text = codes.astype("uint8").tobytes().decode().rstrip("\0")
    facts = dict(line.split(": ", 1) for line in text.splitlines())
    return {key: value for key, value in facts.items() if not key.endswith("threads")}


def main(suite: str, extension: str, pattern: str, rounds: str, report: str) -> None:
    mx.library.load(extension, verbose=False)
    rows: list[Row] = []
    for case in SUITES[suite]():
        if re.search(pattern, case.work, re.IGNORECASE) and (
            suite != "memory" or MEMORY_CASES.search(case.work)
        ):
            print(f"{suite}: {case.work}, threads: {THREADS}", file=sys.stderr)
            rows += (
                compare_memory(case, extension)
                if suite == "memory"
                else compare_speed(case, int(rounds))
            )
    found = {"rows": [asdict(row) for row in rows], "notes": runtime_report()}
    Path(report).write_text(json.dumps(found), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
