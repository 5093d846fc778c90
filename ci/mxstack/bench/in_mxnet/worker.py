"""Usage: worker SUITE EXTENSION PATTERN ROUNDS REPORT"""

import json
import re
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import mxnet as mx
import numpy as np

from mxstack.bench.in_mxnet import cases, exported, operators, training
from mxstack.bench.in_mxnet.cases import THREADS, Call, Case, Prepare
from mxstack.bench.results import Row

SUITES = {
    "operators": operators.cases,
    "models": cases.whole_models,
    "memory": cases.whole_models,
    "exported": exported.in_floats,
    "int8": exported.in_int8,
    "training": training.cases,
}
MEMORY_CASES = re.compile(r"MiniLM|resnet18|resnet50_v1|mobilenet1")


def burst(call: Call) -> list[float]:
    # Let the worker threads of the previous implementation stop spinning.
    time.sleep(0.05)
    times: list[float] = []
    while sum(times) < 0.05:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return times


def fastest(calls: list[Call]) -> list[float]:
    """Each function's best time in milliseconds, over 0.25 s of calls or one longer call.

    The functions run in alternating bursts, so that a change in the machine's speed affects all of
    them equally. Several bursts are needed because each wakes the threads again, and a hypervisor
    may then put two of them on one core.
    """
    times: list[list[float]] = [[] for _ in calls]
    while waiting := [(c, own) for c, own in zip(calls, times, strict=True) if sum(own) < 0.25]:
        for call, own in waiting:
            own += burst(call)
    return [1000 * min(own) for own in times]


def relative_error(result: Any, exact: Any) -> float:
    return float(np.linalg.norm(result - exact) / np.linalg.norm(exact))


def compare_speed(case: Case, rounds: int) -> Iterator[Row]:
    sides = [[case.ours()], *([prepare() for prepare in peer.ways] for peer in case.peers)]
    calls = [call for side in sides for call in side]
    for call in calls:
        call()
    # For each call, its time in each round.
    times = zip(*(fastest(calls) for _ in range(rounds)), strict=True)
    ours = list(next(times))
    for peer in case.peers:
        best = min(islice(times, len(peer.ways)), key=sum)
        yield Row(case.work, THREADS, peer.name, "ms", ours, list(best), peer.goal, peer.mean_goal)
    if case.exact:
        exact = case.exact()()
        errors = [[100 * relative_error(side[0](), exact)] for side in sides]
        yield Row(f"error, {case.work}", THREADS, case.peers[0].name, "%", errors[0], errors[1], 1)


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
