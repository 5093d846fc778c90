"""Networks on sequences and vectors, as symbols. Each is a function of its input."""

from typing import Any

from mxnet import sym


def dense(x: Any, units: int) -> Any:
    return sym.FullyConnected(x, num_hidden=units, flatten=False)


def perceptron(x: Any) -> Any:
    return dense(sym.relu(dense(sym.relu(dense(x, 128)), 128)), 10)


def wavenet(x: Any) -> Any:
    """Dilated 1D convolutions with gates of tanh and sigmoid."""

    def conv(y: Any, size: int = 1, dilate: int = 1) -> Any:
        window = {"kernel": (size,), "dilate": (dilate,), "pad": (size // 2 * dilate,)}
        return sym.Convolution(y, num_filter=64, **window)

    x, skipped = conv(x), []
    for layer in range(10):
        gated = sym.tanh(conv(x, 3, 1 << layer)) * sym.sigmoid(conv(x, 3, 1 << layer))
        x = x + conv(gated)
        skipped.append(conv(gated))
    return conv(sym.relu(sym.add_n(*skipped)))


def recurrent(x: Any, mode: str, size: int, layers: int) -> Any:
    """The input is (batch, steps, features), and the initial states are zero."""
    steps = x.swapaxes(0, 1)
    zeros = sym.zeros_like(steps.slice((0, None, 0), (1, None, 1)))
    states = [zeros.tile((layers, 1, size))] * (2 if mode == "lstm" else 1)
    options = {"mode": mode, "state_size": size, "num_layers": layers}
    out = sym.RNN(steps, sym.var("rnn_weight"), *states, state_outputs=True, **options)[0]
    return dense(out, 32).swapaxes(0, 1)


def transformer(x: Any, width: int, layers: int) -> Any:
    """An encoder on (batch, tokens, width), with heads of 64 units."""

    def heads(y: Any) -> Any:
        return dense(y, width).reshape((0, 0, -1, 64)).transpose((0, 2, 1, 3))

    for _ in range(layers):
        scores = sym.batch_dot(heads(x), heads(x), transpose_b=True) / 8
        mixed = sym.batch_dot(sym.softmax(scores), heads(x)).transpose((0, 2, 1, 3))
        x = sym.LayerNorm(x + dense(mixed.reshape((0, 0, -1)), width))
        x = sym.LayerNorm(x + dense(sym.LeakyReLU(dense(x, 4 * width), act_type="gelu"), width))
    return x
