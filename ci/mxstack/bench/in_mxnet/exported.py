"""Networks as a mxnet_core.Model, against OpenVINO and onnxruntime in three precisions."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from tempfile import TemporaryDirectory
from typing import Any

import mxnet as mx

from mxstack.bench.in_mxnet import models, networks, peers
from mxstack.bench.in_mxnet.cases import THREADS, Call, Case, Peer, Prepare
from mxstack.bench.in_mxnet.networks import Network

ENGINES = "OpenVINO or onnxruntime"
MEAN_GOALS = {"float32": 1.5, "bfloat16": 1.25, "int8": 1.3}


def model_of(files: tuple[str, str], precision: Any = "float32", threads: int = THREADS) -> Any:
    import mxnet_core

    return mxnet_core.Model(*files, threads=threads, precision=precision)


def ours(network: Network, batch: int, precision: str) -> Call:
    model = model_of(network.files(), "float32" if precision == "int8" else precision)
    model = model.quantize(peers.calibration(network, batch)) if precision == "int8" else model
    inputs = network.inputs(batch)
    arrays = [inputs[name] for name in model.input_names]
    return lambda: model.run(*arrays)[0]


def on_onnxruntime(network: Network, batch: int, precision: str) -> Call:
    file = (peers.int8_file if precision == "int8" else peers.float_file)(network, batch)
    return partial(peers.onnxruntime(file, THREADS), network.inputs(batch))


def on_openvino(network: Network, batch: int, precision: str) -> Call:
    file = (peers.int8_file_for_openvino if precision == "int8" else peers.float_file)(
        network, batch
    )
    run = peers.openvino(file, THREADS, float32=precision == "float32")
    return partial(run, network.inputs(batch))


def engines(*job: Any) -> list[Prepare]:
    return [partial(engine, *job) for engine in (on_openvino, on_onnxruntime)]


def minilm_model(precision: str) -> Any:
    symbol = models.minilm_symbol()
    with TemporaryDirectory() as folder:
        files = f"{folder}/net-symbol.json", f"{folder}/net-0000.params"
        symbol.save(files[0])
        mx.nd.save(files[1], models.weights(models.MINILM, symbol))
        return model_of(files).quantize() if precision == "int8" else model_of(files, precision)


def minilm(batch: int, precision: str) -> Call:
    model, tokens = minilm_model(precision), models.tokens(batch, 128)
    inputs = {name: one.astype("f4") for name, one in tokens.items()}
    return lambda: model.run(**inputs)[0]


def minilm_on(engine: str, precision: str) -> peers.Run:
    """From its makers' ONNX file. In int8, its ranges are computed at run time, as ours are."""
    from onnxruntime.quantization import quantize_dynamic

    file: Any = models.minilm_onnx()
    if precision == "int8":
        file = peers.written_once("MiniLM-int8", partial(quantize_dynamic, file))
    if engine == "onnxruntime":
        return peers.onnxruntime(file, THREADS)
    return peers.openvino(file, THREADS, float32=precision == "float32")


def minilm_peer(engine: str, batch: int, precision: str) -> Call:
    return partial(minilm_on(engine, precision), models.onnx_inputs(models.tokens(batch, 128)))


def cases(precision: str) -> Iterator[Case]:
    def case(name: str, own: Any, ways: list[Prepare], group: str) -> Case:
        peer = Peer(ENGINES, 1, ways, MEAN_GOALS[precision])
        exact = None if precision == "float32" else partial(own, "float32")
        return Case(
            f"{name}, {precision}", partial(own, precision), [peer], exact, f"{precision}, {group}"
        )

    for network, batch in product(networks.timed(), (1, 16)):
        ways = engines(network, batch, precision)
        yield case(
            f"{network.name}, batch {batch}", partial(ours, network, batch), ways, network.group
        )
    for batch in (1, 8):
        ways = [partial(minilm_peer, one, batch, precision) for one in ("OpenVINO", "onnxruntime")]
        yield case(f"MiniLM, batch {batch}", partial(minilm, batch), ways, "tuned")


def has_bfloat16() -> bool:
    import mxnet_core

    return mxnet_core.runtime_info()["isa"] in ("avx512_bf16", "amx")


def in_bfloat16() -> Iterator[Case]:
    if has_bfloat16():
        yield from cases("bfloat16")
