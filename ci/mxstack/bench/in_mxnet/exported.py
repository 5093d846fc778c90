"""Exported models as a mxnet_core.Model, against other engines and in int8."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import mxnet as mx
import numpy as np
from mxnet.contrib import quantization

from mxstack.bench.in_mxnet import models
from mxstack.bench.in_mxnet.cases import THREADS, VISION, Call, Case, Peer, network


def model_of(stem: str) -> Any:
    import mxnet_core

    return mxnet_core.Model(f"{stem}-symbol.json", f"{stem}-0000.params", threads=THREADS)


@contextmanager
def export(name: str, batch: int) -> Iterator[tuple[str, Any]]:
    """Export a zoo model. Yield the prefix of its symbol and params files, and an input."""
    block, images = models.zoo(name, batch, None)
    block(images[:1])
    with TemporaryDirectory() as folder:
        block.export(f"{folder}/net")
        yield f"{folder}/net", images.asnumpy()


@contextmanager
def as_onnx(name: str, batch: int) -> Iterator[tuple[str, Any]]:
    import onnx

    with export(name, batch) as (stem, images):
        files = f"{stem}-symbol.json", f"{stem}-0000.params"
        file = mx.onnx.export_model(*files, [images.shape], [np.float32], f"{stem}.onnx")
        # The exporter also lists the weights as inputs, which prevents constant folding.
        model = onnx.load(file)
        data = [one for one in model.graph.input if one.name == "data"]
        del model.graph.input[:]
        model.graph.input.extend(data)
        onnx.save(model, file)
        yield file, images


def samples_like(images: Any) -> Any:
    """Calibration data, different from the images that are benchmarked."""
    return np.random.default_rng(1).uniform(-1, 1, (4, *images.shape[1:])).astype(np.float32)


def ours(name: str, batch: int, *, int8: bool = False) -> Call:
    with export(name, batch) as (stem, images):
        model = model_of(stem)
    model = model.quantize([samples_like(images)]) if int8 else model
    return lambda: model.run(images)[0]


def on_onnxruntime(name: str, batch: int) -> Call:
    with as_onnx(name, batch) as (file, images):
        session = models.session(file, THREADS)
    return lambda: session.run(None, {"data": images})[0]


def on_openvino(name: str, batch: int) -> Call:
    import openvino

    # By default OpenVINO computes in bfloat16 where it can, and pins the caller to one core.
    settings = {
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": THREADS,
        "ENABLE_HYPER_THREADING": True,
        "ENABLE_CPU_PINNING": False,
    }
    with as_onnx(name, batch) as (file, images):
        request = openvino.Core().compile_model(file, "CPU", settings).create_infer_request()
    return lambda: request.infer([images], share_inputs=True)[0]


def in_stocks_int8(name: str, batch: int) -> Call:
    block, images = models.zoo(name, batch, None)
    samples = mx.io.NDArrayIter(samples_like(images), batch_size=4)
    small = quantization.quantize_net_v2(block, calib_data=samples, calib_mode="naive")
    small.hybridize(static_alloc=True, static_shape=True)
    return lambda: small(images).asnumpy()


def minilm(batch: int, *, int8: bool = False) -> Call:
    symbol, tokens = models.minilm_symbol(), models.tokens(batch, 128)
    with TemporaryDirectory() as folder:
        symbol.save(f"{folder}/net-symbol.json")
        mx.nd.save(f"{folder}/net-0000.params", models.weights(models.MINILM, symbol))
        model = model_of(f"{folder}/net")
    model = model.quantize() if int8 else model
    inputs = {name: one.astype(np.float32) for name, one in tokens.items()}
    return lambda: model.run(**inputs)[0]


def minilm_on_onnxruntime(batch: int, *, int8: bool = False) -> Any:
    from onnxruntime.quantization import quantize_dynamic

    with TemporaryDirectory() as folder:
        file = f"{folder}/int8.onnx" if int8 else None
        if int8:
            quantize_dynamic(models.minilm_onnx(), file)
        return models.minilm_on_onnxruntime(models.tokens(batch, 128), THREADS, file)


def in_floats() -> list[Case]:
    def engines(*job: Any) -> Peer:
        ways: list[Any] = [partial(engine, *job) for engine in (on_openvino, on_onnxruntime)]
        return Peer("OpenVINO or onnxruntime", 1, ways, 1.2)

    return [
        *(Case(f"{n}, batch {b}, Model", partial(ours, n, b), [engines(n, b)]) for n, b in VISION),
        *(
            Case(
                f"MiniLM, batch {batch}, Model",
                partial(minilm, batch),
                [Peer("onnxruntime", 1.05, [partial(minilm_on_onnxruntime, batch)])],
            )
            for batch in (1, 8)
        ),
    ]


def in_int8() -> list[Case]:
    vision = [
        Case(
            f"{name}, batch {batch}, int8",
            partial(ours, name, batch, int8=True),
            [Peer("stock int8", 1.2, [partial(in_stocks_int8, name, batch)])],
            partial(network, name, batch, "MKLDNN"),
        )
        for name, batch in VISION
    ]
    return vision + [
        Case(
            f"MiniLM, batch {batch}, int8",
            partial(minilm, batch, int8=True),
            [Peer("onnxruntime int8", 1.1, [partial(minilm_on_onnxruntime, batch, int8=True)])],
            partial(minilm, batch),
        )
        for batch in (1, 8)
    ]
