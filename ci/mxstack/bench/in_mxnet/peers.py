"""OpenVINO and onnxruntime, each running a network from its ONNX file."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from mxstack.bench.in_mxnet import models
from mxstack.bench.in_mxnet.networks import Arrays, Network, shared_file

# Runs the model on these inputs, and returns its first output.
Run = Callable[[Arrays], Any]
CALIBRATION_SEED = 1


def written_once(name: str, write: Callable[[Path], None]) -> Path:
    file = shared_file(f"{name}.onnx")
    if not file.exists():
        write(file)
    return file


def float_file(network: Network, batch: int) -> Path:
    from mxstack.bench.in_mxnet import to_onnx

    return written_once(f"{network.name}-{batch}", partial(to_onnx.write, network, batch))


def quantize(network: Network, batch: int, file: Path, operators: list[str] | None = None) -> None:
    from onnxruntime import set_default_logger_severity
    from onnxruntime.quantization import QuantType, quantize_static

    set_default_logger_severity(3)
    samples = iter(calibration(network, batch))
    reader = SimpleNamespace(get_next=lambda: next(samples, None))
    # With the default, signed activations, onnxruntime is several times slower.
    options = {"per_channel": True, "activation_type": QuantType.QUInt8}
    quantize_static(
        float_file(network, batch), file, reader, op_types_to_quantize=operators, **options
    )


def int8_file(network: Network, batch: int) -> Path:
    return written_once(f"{network.name}-{batch}-int8", partial(quantize, network, batch))


def int8_file_for_openvino(network: Network, batch: int) -> Path:
    """Some quantized graphs crash its compiler. It then gets one with only the layers quantized."""

    def write(file: Path) -> None:
        whole = int8_file(network, batch)
        code = "import openvino, sys; openvino.Core().compile_model(sys.argv[1], 'CPU')"
        if subprocess.run(
            [sys.executable, "-c", code, whole], check=False, capture_output=True
        ).returncode:
            quantize(network, batch, file, ["Conv", "ConvTranspose", "Gemm", "MatMul"])
        else:
            file.hardlink_to(whole)

    return written_once(f"{network.name}-{batch}-int8-openvino", write)


def calibration(network: Network, batch: int) -> list[Arrays]:
    """At least four samples, which differ from the inputs that are timed."""
    return [network.inputs(batch, CALIBRATION_SEED + i) for i in range(max(1, 4 // batch))]


def onnxruntime(file: Path | str, threads: int) -> Run:
    session = models.session(str(file), threads)
    return lambda inputs: session.run(None, inputs)[0]


def compiled(file: Path | str, threads: int, **settings: Any) -> Any:
    import openvino

    # By default it pins the caller to one core, and takes two virtual cores for one.
    placed = {"ENABLE_HYPER_THREADING": True, "ENABLE_CPU_PINNING": False}
    return openvino.Core().compile_model(
        file, "CPU", {"INFERENCE_NUM_THREADS": threads, **placed, **settings}
    )


def openvino(file: Path | str, threads: int, *, float32: bool) -> Run:
    """Unless `float32` is set, it computes in bfloat16 on a processor that has that type."""
    settings = {"INFERENCE_PRECISION_HINT": "f32"} if float32 else {}
    request = compiled(file, threads, **settings).create_infer_request()
    return lambda inputs: request.infer(inputs, share_inputs=True, share_outputs=True)[0]
