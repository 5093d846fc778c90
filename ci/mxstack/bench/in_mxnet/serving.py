"""What a server waits for: other interfaces, many callers, changing shapes and a first result."""

import ctypes
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from typing import Any

import mxnet as mx

from mxstack.bench.in_mxnet import exported, models, networks, peers
from mxstack.bench.in_mxnet.cases import THREADS, Call, Case, Peer, Prepare
from mxstack.bench.in_mxnet.networks import Network

CHOSEN = ("resnet18_v1", "efficientnet_b0", "lstm", "transformer_24", "perceptron")
CALLERS, REQUESTS = 8, 32
LENGTHS = range(8, 129, 8)


def from_native_code(interface: str, network: Network) -> Call:
    """Through speed/callers.cc, which makes the calls that a C or C++ program would."""
    library = ctypes.CDLL(os.environ["MXSTACK_BENCH_CALLERS"])
    data = network.inputs(1)["data"]
    shape = (ctypes.c_uint32 * data.ndim)(*data.shape)
    files = map(os.fsencode, network.files())
    library[f"open_{interface}"](*files, data.ctypes.data_as(ctypes.c_void_p), shape, data.ndim)
    return library.call


def in_the_extension(network: Network, backend: str) -> Call:
    block = mx.gluon.SymbolBlock.imports(network.files()[0], ["data"], network.files()[1])
    block.hybridize(backend=backend, static_alloc=True, static_shape=True)
    data = mx.nd.array(network.inputs(1)["data"])
    return lambda: block(data).asnumpy()


def with_many_callers(make: Callable[[], Callable[[], Call]]) -> Call:
    """`make` loads the model once, and gives a function that makes each caller's call."""
    new_caller = make()
    calls, pool = [new_caller() for _ in range(CALLERS)], ThreadPoolExecutor(CALLERS)
    return lambda: list(pool.map(lambda call: [call() for _ in range(REQUESTS // CALLERS)], calls))


def callers_of_ours(network: Network) -> Callable[[], Call]:
    call = partial(exported.model_of(network.files(), threads=1).run, network.inputs(1)["data"])
    return lambda: call


def callers_of_onnxruntime(network: Network) -> Callable[[], Call]:
    call = partial(peers.onnxruntime(peers.float_file(network, 1), 1), network.inputs(1))
    return lambda: call


def callers_of_openvino(network: Network) -> Callable[[], Call]:
    settings = {"INFERENCE_PRECISION_HINT": "f32", "NUM_STREAMS": THREADS}
    model = peers.compiled(peers.float_file(network, 1), THREADS, **settings)
    return lambda: partial(model.create_infer_request().infer, network.inputs(1), share_inputs=True)


def first_result(prepare: Prepare) -> Call:
    """Loading and one call, in a process that has the libraries and the files in memory."""
    return lambda: prepare()()


def with_changing_lengths(engine: str | None) -> Call:
    tokens = [models.tokens(1, length) for length in LENGTHS]
    if engine:
        run, feeds = exported.minilm_on(engine, "float32"), list(map(models.onnx_inputs, tokens))
        return lambda: list(map(run, feeds))
    model = exported.minilm_model("float32")
    return lambda: [model.run(**inputs) for inputs in tokens]


def cases() -> Iterator[Case]:
    def against_engines(work: str, ours: Prepare, ways: list[Any]) -> Case:
        return Case(work, ours, [Peer(exported.ENGINES, 1, ways)])

    chosen = [network for network in networks.timed() if network.name in CHOSEN]
    for network, (interface, name) in product(
        chosen, {"model": "C++", "predictor": "C API"}.items()
    ):
        own = partial(from_native_code, interface, network)
        yield against_engines(
            f"{network.name}, {name}", own, exported.engines(network, 1, "float32")
        )
    for network in chosen:
        stock = Peer("stock MKLDNN", 1, [partial(in_the_extension, network, "MKLDNN")])
        yield Case(
            f"{network.name}, extension", partial(in_the_extension, network, "core"), [stock]
        )
        ways = [partial(first_result, way) for way in exported.engines(network, 1, "float32")]
        own = partial(first_result, partial(exported.ours, network, 1, "float32"))
        yield against_engines(f"{network.name}, first result", own, ways)
        # The callers take every core, so this is not a case for one thread.
        if os.cpu_count() == THREADS:
            sides = (callers_of_ours, callers_of_openvino, callers_of_onnxruntime)
            own, *ways = (partial(with_many_callers, partial(side, network)) for side in sides)
            yield against_engines(f"{network.name}, {CALLERS} callers", own, ways)
    own, *ways = (partial(with_changing_lengths, e) for e in (None, "OpenVINO", "onnxruntime"))
    yield against_engines("MiniLM, changing lengths", own, ways)
