"""Single operators called through mx.nd: the core's against stock MXNet's."""

from collections.abc import Callable
from functools import partial
from typing import Any

import mxnet as mx

from mxstack.bench.in_mxnet.cases import Call, Case, Peer

Inputs = Callable[[], list[Any]]
GOAL = 0.95
FUNCTIONS = (
    "erf tanh exp expm1 log log1p sqrt rsqrt cbrt sin cos arctan abs square negative relu sigmoid"
)


def operator(name: str, inputs: Inputs, attributes: dict[str, Any]) -> Call:
    function, arrays = getattr(mx.nd, name), inputs()
    out = function(*arrays, **attributes)
    # With `out`, neither side is timed on the page faults of a new array.
    return lambda: function(*arrays, out=out, **attributes).wait_to_read()


def uniform(*shapes: Any) -> Inputs:
    return lambda: [mx.nd.random.uniform(0.1, 2, shape) for shape in shapes]


def work_on(samples: int) -> list[tuple[str, Inputs, dict[str, Any]]]:
    """Each sample is 100,352 elements."""
    image, rows = (samples, 32, 56, 56), (samples * 128, 784)

    def with_lengths() -> list[Any]:
        return [*uniform((samples * 784, 128))(), mx.nd.random.randint(64, 129, samples * 784)]

    window = {"kernel": (3, 3), "pad": (1, 1)}
    return [
        *((name, uniform(rows), {}) for name in FUNCTIONS.split()),
        ("elemwise_add", uniform(rows, rows), {}),
        ("broadcast_mul", uniform(rows, (1, 784)), {}),
        ("LeakyReLU", uniform(rows), {"act_type": "gelu"}),
        ("Dropout", uniform(rows), {"mode": "always"}),
        ("log_softmax", uniform(rows), {}),
        ("softmax", with_lengths, {"use_length": True}),
        ("LayerNorm", uniform(rows, 784, 784), {}),
        ("BatchNorm", uniform(image, 32, 32, 32, 32), {}),
        ("Convolution", uniform(image, (64, 32, 3, 3), 64), {**window, "num_filter": 64}),
        ("Pooling", uniform(image), {**window, "stride": (2, 2)}),
        ("FullyConnected", uniform(rows, (1024, 784), 1024), {"num_hidden": 1024}),
        ("dot", uniform(rows, (784, 256)), {}),
        ("transpose", uniform(rows), {}),
        ("concat", uniform(image, image), {"num_args": 2}),
        ("sum", uniform(rows), {"axis": 1}),
    ]


def cases() -> list[Case]:
    return [
        Case(
            f"{name}{' with use_length' * (name == 'softmax')}, {samples / 10} M",
            partial(operator, f"core_{name}", inputs, attributes),
            [Peer("stock", GOAL, [partial(operator, name, inputs, attributes)])],
        )
        for samples in (1, 30)
        for name, inputs, attributes in work_on(samples)
    ]
