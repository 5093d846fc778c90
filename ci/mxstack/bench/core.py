"""The core against stock MXNet, onnxruntime and OpenVINO. Worker processes do the measuring."""

import json
import os
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from mxstack.bench.context import Context
from mxstack.bench.programs import THREADS, run
from mxstack.bench.results import Row
from mxstack.errors import Failure
from mxstack.project import CACHE, default_reference

# Installed without their dependencies, because one of OpenVINO's sends telemetry.
PEERS = ("ml_dtypes==0.5.1", "onnx==1.16.2", "openvino==2026.5.1")
WITH_PEERS = ("exported", "bfloat16", "int8", "serving")


def peers_folder() -> Path:
    folder = CACHE / "-".join(("peers", sys.implementation.cache_tag, *PEERS))
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=CACHE) as scratch:
            target = Path(scratch, "peers")
            run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", target, *PEERS)
            target.rename(folder)
    return folder


def measure(context: Context, suite: str) -> Iterator[Row]:
    if not all(map(find_spec, ("mxnet", "onnxruntime", "huggingface_hub", "safetensors"))):
        raise Failure("this suite needs MXNet. Install mxstack with its extra `bench`.")
    asked = (f"mxnet-core/*:{name}=True" for name in ("extension", "python"))
    installed = context.install(default_reference("mxnet-core"), *asked)
    extension = installed.packages["mxnet-core"] / "lib/libmxnet_core_ext.so"
    folders = [Path(__file__).parents[2], installed.packages["mxnet-core"] / "python"]
    folders += [peers_folder()] if suite in WITH_PEERS else []
    shared = {
        "MXSTACK_BENCH_FILES": str(context.scratch),
        "MXSTACK_BENCH_MODELS": json.dumps(context.models),
    }
    if suite == "serving":
        shared["MXSTACK_BENCH_CALLERS"] = str(installed.built("LIBRARY=core") / "libcallers.so")
    for threads in THREADS[-1:] if suite == "memory" else THREADS:
        # The libraries read these once, when they are loaded.
        env = {**installed.environment(), **shared, "OMP_NUM_THREADS": str(threads)}
        env |= {"PYTHONPATH": os.pathsep.join(map(str, folders)), "PYTHONDONTWRITEBYTECODE": "1"}
        job = (suite, extension, context.only.pattern, context.rounds)
        report = context.scratch / "report.json"
        run(sys.executable, "-P", "-m", "mxstack.bench.in_mxnet.worker", *job, report, env=env)
        found = json.loads(report.read_bytes())
        context.notes |= found["notes"]
        yield from (Row(**row) for row in found["rows"])
