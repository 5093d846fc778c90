"""Random graphs of our operators and of those that only stock has, with values shared freely."""

import contextlib
import os

import numpy as np
from harness import mx

sym = mx.sym
CASES = int(os.environ.get("MXNET_CORE_CASES", "120"))


def flip(x, **attributes):
    """By itself, stock's writes its gradient where it was asked to add."""
    return sym.flip(x.astype("float32"), **attributes)


class Tangle:
    """Every value has the data's shape, whatever the batch, so any node can read any other."""

    def __init__(self, draw, nodes, dropout=True, learning=True):
        self.draw, self.learning = draw, learning
        self.channels, self.side = draw.pick(3, 8, 16), draw.pick(2, 3, 5)
        self.rank = draw.pick(2, 3, 4, 4)
        self.sample = (self.channels, *(self.side,) * (self.rank - 2))
        self.data = [f"data{i}" for i in range(draw.pick(1, 1, 2))]
        self.values = [sym.var(name) for name in self.data]
        self.shapes, self.variables = {}, {}
        ours = [self.function, self.function, self.arithmetic, self.arithmetic, self.arithmetic]
        ours += [self.dense, self.convolution, self.norm, self.rearranged, self.rare]
        ours += [lambda x: sym.Dropout(x, p=0.3)] * dropout
        share = draw.pick(0, 0.15, 0.3, 0.5)
        for _ in range(nodes):
            make = self.stock if draw.random.random() < share else draw.pick(*ours)
            self.values.append(make(self.earlier()))

    def earlier(self):
        return self.draw.pick(*self.draw.pick(self.values[-2:], self.values))

    def outputs(self):
        return [self.values[-1], *(self.earlier() for _ in range(self.draw.pick(0, 0, 1, 3)))]

    def parameter(self, kind, shape):
        """Half of the time, one that another node has too."""
        name = f"{kind}_{'x'.join(map(str, shape))}_{self.draw.pick(0, len(self.shapes))}"
        self.shapes[name] = shape
        return self.variables.setdefault(name, sym.var(name))

    def array(self, name, batch):
        if name in self.data:
            return self.draw.normal((batch, *self.sample))
        shape = self.shapes[name]
        if name.startswith(("var", "gamma")):
            return self.draw.uniform(shape, 0.5, 1.5)
        return self.draw.normal(shape, np.prod(shape[1:]) ** -0.5 if shape[1:] else 0.3)

    def function(self, x):
        return self.draw.pick(
            *(x.tanh, x.sigmoid, x.relu, x.sin, lambda: x * 0.5, lambda: 1 - x),
            lambda: x.clip(-0.7, 0.9),
            lambda: sym.identity(x),
            lambda: sym.tanh(x, name="twin"),
            lambda: sym.LeakyReLU(x, act_type=self.draw.pick("leaky", "elu", "gelu")),
            lambda: sym.softmax(x, axis=self.draw.pick(1, -1)),
        )()

    def arithmetic(self, x):
        y = self.earlier()
        return self.draw.pick(
            *(lambda: x + y, lambda: y + x, lambda: x - y * 0.7, lambda: x.tanh() * y),
            lambda: sym.broadcast_add(x, self.parameter("bias", (1, *self.sample))),
            lambda: sym.broadcast_div(x, 2 + y.cos()),
            lambda: sym.add_n(x, y, *(self.earlier() for _ in range(self.draw.pick(1, 9)))) / 4,
        )()

    def dense(self, x):
        units = self.sample[-1]
        bias = [self.parameter("bias", (units,)) for _ in range(self.draw.flag())]
        weight = self.parameter("weight", (units, units))
        weight = self.draw.pick(weight, weight, weight, weight.tanh(), flip(weight, axis=0))
        return sym.FullyConnected(
            x, weight, *bias, num_hidden=units, flatten=False, no_bias=not bias
        )

    def convolution(self, x):
        if self.rank == 2:
            return sym.dot(x, self.parameter("weight", (self.channels,) * 2))
        size, axes, channels = self.draw.pick(1, 3), self.rank - 2, self.channels
        window = {"kernel": (size,) * axes, "pad": (size // 2,) * axes}
        if self.draw.pick(True, False, False, False):
            return sym.Pooling(x, pool_type="avg", **window)
        groups = self.draw.pick(1, 1, channels)
        weight = self.parameter("weight", (channels, channels // groups, *window["kernel"]))
        bias = self.parameter("bias", (channels,))
        return sym.Convolution(x, weight, bias, num_filter=channels, num_group=groups, **window)

    def norm(self, x):
        if self.draw.pick(True, False, False):
            scale = [self.parameter(kind, self.sample[:1]) for kind in ("gamma", "beta")]
            return sym.LayerNorm(x, *scale, axis=1, eps=0.1)
        # Stock lets two nodes that share statistics move them in any order.
        own = len(self.shapes)
        kinds = (f"gamma{own}", f"beta{own}", f"mean{own}", f"var{own}")
        inputs = [self.parameter(kind, self.sample[:1]) for kind in kinds]
        frozen = not self.learning or self.draw.pick(True, False, False)
        return sym.BatchNorm(x, *inputs, eps=0.1, fix_gamma=False, use_global_stats=frozen)

    def rearranged(self, x):
        if self.rank == 4 and self.draw.flag():
            return sym.transpose(x, axes=(0, 1, 3, 2))
        if self.draw.flag():
            return x.flatten().tanh().reshape((-1, *self.sample))
        both = sym.concat(x, self.earlier(), dim=1)
        return sym.slice_axis(both, axis=1, begin=1, end=1 + self.channels)

    def rare(self, x):
        rows = x.reshape((0, self.channels, -1))
        width = int(np.prod(self.sample[1:]))
        kind = self.draw.pick("attention", "prelu", "rnn")
        if kind == "prelu":
            # In a graph, stock overwrites a gradient from which it then takes the slopes'.
            slopes = sym.BlockGrad(self.parameter("slope", self.sample[:1]))
            return sym.LeakyReLU(x, slopes, act_type="prelu")
        if kind == "attention":
            other = self.earlier().reshape((0, self.channels, -1))
            scores = sym.batch_dot(rows, other, transpose_b=True) / width
            return sym.batch_dot(sym.softmax(scores), other).reshape((-1, *self.sample))
        # The batch is the time, and the last state is added to every step.
        weights = self.parameter("gru", (3 * width * (2 * width + 2),)) * width**-0.5
        state = sym.zeros((1, self.channels, width))
        network = {"mode": "gru", "state_size": width, "num_layers": 1, "state_outputs": True}
        steps, last = sym.RNN(rows, weights, state, **network)
        return self.draw.pick(steps, sym.broadcast_add(steps, last)).reshape((-1, *self.sample))

    def stock(self, x):
        y = self.earlier()
        return self.draw.pick(
            *(lambda: flip(x, axis=1), lambda: flip(x, axis=0, name="twin")),
            *(lambda: sym.BlockGrad(x), lambda: sym.smooth_l1(x, scalar=1).tanh()),
            lambda: sym.broadcast_sub(x, sym.sum(y, axis=1, keepdims=True) / 8),
            # Stock skips what only ones_like reads, and a LayerNorm's gradient is then garbage.
            lambda: x + sym.ones_like(self.values[0].tanh()) * y.sigmoid().ceil(),
            lambda: (x.astype("float64").tanh() * 2).astype("float32"),
            lambda: sym.concat(*reversed(list(sym.split(x, self.channels, axis=1))[:]), dim=1),
            lambda: sym.stack(x, y).sum(axis=0) / 2,
            # The core takes the others where there are no gradients.
            *[lambda: sym.contrib.quadratic(x.tanh(), a=0.5, b=0.5)] * 3,
        )()


def array(value):
    return mx.nd.array(value, dtype=value.dtype)


def widened(symbol):
    """float64 keeps stock off its oneDNN path, which refuses some graphs and crashes on others."""
    return sym.load_json(symbol.tojson().replace('"float32"', '"float64"'))


def is_close(ours, stock):
    """To a part in 2,000 of the largest value, since the graphs are deep and their sums cancel."""
    bound = 5e-4 * max(1, abs(stock).max(initial=0))
    return ours.shape == stock.shape and abs(ours - stock).max(initial=0) <= bound


def assert_close(ours, stock, what):
    for place, pair in enumerate(zip(ours, stock, strict=True)):
        assert is_close(*pair), (what, place)


class StockFails(Exception):
    pass


@contextlib.contextmanager
def stock_runs():
    """Stock has faults of its own, and a case that meets one is not counted."""
    try:
        yield
    except mx.MXNetError as error:
        with contextlib.suppress(mx.MXNetError):
            mx.nd.waitall()
        raise StockFails(error) from error


def each_case(check):
    """Go on until stock has run enough cases, and then name the seeds that failed."""
    failures, refused, seed = [], 0, 0
    while seed - refused < CASES:
        try:
            check(seed)
        except StockFails:
            refused += 1
            assert refused < 5 + seed / 20
        except Exception as error:
            failures.append(f"seed {seed}: {error!r:.300}")
        seed += 1
    print(f"{CASES} cases, of which {len(failures)} failed; stock refused {refused} more")
    assert not failures, "\n".join(failures[:40])
