"""The core against stock MXNet and onnxruntime. The measuring is done in worker processes."""

import json
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from mxstack.bench.context import Context
from mxstack.bench.programs import THREADS, run
from mxstack.bench.results import Row
from mxstack.errors import Failure
from mxstack.project import default_reference


def measure(context: Context, suite: str) -> Iterator[Row]:
    if not all(map(find_spec, ("mxnet", "onnxruntime", "huggingface_hub", "safetensors"))):
        raise Failure("this suite needs MXNet. Install mxstack with its extra `bench`.")
    installed = context.install(
        default_reference("mxnet-core"), "--options=mxnet-core/*:extension=True"
    )
    extension = installed.packages["mxnet-core"] / "lib/libmxnet_core_ext.so"
    for threads in THREADS[-1:] if suite == "memory" else THREADS:
        # The libraries read these once, when they are loaded.
        env = {**installed.environment(), "OMP_NUM_THREADS": str(threads)}
        env["PYTHONPATH"] = str(Path(__file__).parents[2])
        job = (suite, extension, context.only.pattern, context.rounds)
        report = context.scratch / "report.json"
        run(sys.executable, "-P", "-m", "mxstack.bench.in_mxnet.worker", *job, report, env=env)
        found = json.loads(report.read_bytes())
        context.notes |= found["notes"]
        yield from (Row(**row) for row in found["rows"])
