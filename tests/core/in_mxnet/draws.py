"""Random requests for each operator family: its name, its inputs and its attributes."""

import numpy as np


class Draw:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def flag(self):
        return self.pick(False, True)

    def ints(self, low, high, count):
        return tuple(int(value) for value in self.random.integers(low, high + 1, count))

    def shape(self, least=1, most=4):
        shape = list(self.ints(1, 5, self.pick(*range(least, most + 1))))
        # One axis is often long enough for vector code, its tail, and more than one thread.
        shape[self.random.integers(len(shape))] = self.pick(1, 3, 8, 16, 37, 131, 1100)
        return tuple(shape)

    def axis(self, shape):
        return self.pick(*range(-len(shape), len(shape)))

    def normal(self, shape, scale=1):
        return (scale * self.random.standard_normal(shape)).astype(np.float32)

    def uniform(self, shape, low, high):
        return self.random.uniform(low, high, shape).astype(np.float32)


# Each function with a range inside its domain.
UNARY = {
    **dict.fromkeys(("erf", "exp", "expm1", "tanh", "sin", "cos", "sinh", "cosh"), (-3, 3)),
    **dict.fromkeys(("arctan", "arcsinh", "square", "abs", "negative", "identity"), (-3, 3)),
    **dict.fromkeys(("relu", "sigmoid", "softsign"), (-9, 9)),
    **dict.fromkeys(("log", "log2", "log10", "log1p", "sqrt", "rsqrt", "cbrt"), (0.01, 9)),
    **dict.fromkeys(("tan", "arcsin", "arccos", "arctanh"), (-0.95, 0.95)),
    "reciprocal": (0.01, 9),
    "arccosh": (1.05, 9),
}
ARITHMETIC = {
    "elemwise_add": ("broadcast_add", "broadcast_plus", "_plus_scalar"),
    "elemwise_sub": ("broadcast_sub", "broadcast_minus", "_minus_scalar", "_rminus_scalar"),
    "elemwise_mul": ("broadcast_mul", "_mul_scalar"),
    "elemwise_div": ("broadcast_div", "_div_scalar", "_rdiv_scalar"),
    "_maximum": ("broadcast_maximum", "_maximum_scalar"),
    "_minimum": ("broadcast_minimum", "_minimum_scalar"),
    "_power": ("broadcast_power", "_power_scalar", "_rpower_scalar"),
}
BINARY = [name for first, others in ARITHMETIC.items() for name in (first, *others)]


def unary(draw, op):
    return op, [draw.uniform(draw.shape(), *UNARY[op])], {}


def binary(draw, op):
    shape = draw.shape()
    if op.endswith("scalar"):
        return op, [draw.uniform(shape, 0.5, 2)], {"scalar": draw.pick(0.75, 1.5, 2.0)}
    shapes = [shape, shape]
    if op.startswith("broadcast"):
        shapes = [tuple(draw.pick(1, extent, extent) for extent in shape) for _ in shapes]
        shapes[1] = shapes[1][draw.pick(*range(len(shape))) :]
    return op, [draw.uniform(one, 0.5, 2) for one in shapes], {}


def activation(draw):
    kind = draw.pick("relu", "sigmoid", "tanh", "softrelu", "softsign")
    return "Activation", [draw.normal(draw.shape(), 9)], {"act_type": kind}


def leaky_relu(draw):
    shape, kind = draw.shape(2), draw.pick("leaky", "elu", "gelu", "prelu")
    slopes = [draw.normal(draw.pick(shape[1], 1))] * (kind == "prelu")
    return "LeakyReLU", [draw.normal(shape, 2), *slopes], {"act_type": kind, "slope": 0.3}


def clip(draw):
    return "clip", [draw.normal(draw.shape())], {"a_min": draw.pick(-0.5, 0), "a_max": 0.75}


def softmax(draw):
    shape = draw.shape()
    attributes = {"axis": draw.axis(shape), "temperature": draw.pick(None, 0.5, 3.0)}
    return draw.pick("softmax", "log_softmax"), [draw.normal(shape, 4)], attributes


def softmax_with_length(draw):
    shape = draw.shape(2)
    # Stock takes no other negative axis with a length.
    axis = draw.pick(-1, *range(len(shape)))
    lengths = draw.random.integers(0, shape[axis] + 1, np.delete(shape, axis))
    inputs = [draw.normal(shape, 4), lengths.astype(draw.pick("int32", "int64"))]
    return "softmax", inputs, {"axis": axis, "use_length": True, "temperature": draw.pick(1, 2.5)}


def concat(draw):
    shape = draw.shape()
    axis = draw.axis(shape)
    extents = draw.ints(1, 9, draw.pick(1, 2, 3, 5))
    shapes = [(*shape[:axis], extent, *shape[axis:][1:]) for extent in extents]
    return "concat", [draw.normal(one) for one in shapes], {"dim": axis, "num_args": len(shapes)}


def add_n(draw):
    shape, count = draw.shape(), draw.pick(1, 2, 3, 6)
    return "add_n", [draw.normal(shape) for _ in range(count)], {"num_args": count}


def transpose(draw):
    shape = draw.shape(1, 5)
    axes = tuple(int(axis) for axis in draw.random.permutation(len(shape)))
    return "transpose", [draw.normal(shape)], {"axes": draw.pick(axes, axes, ())}


def reshape(draw):
    codes = (
        (-1,),
        (0, -1),
        (-2, 1),
        (-3, -2),
        (0, -3),
        (-4, 2, -1, -2),
        (-1, 0, 2),
        (0, 0, -4, -1, 2),
    )
    attributes = {"shape": draw.pick(*codes)}
    if not {-2, -4} & set(attributes["shape"]):
        attributes["reverse"] = draw.flag()
    op, attributes = draw.pick(("Flatten", {}), *[("Reshape", attributes)] * 4)
    return op, [draw.normal((4, 6, 8))], attributes


def dot(draw):
    batch = draw.flag()
    leading = draw.ints(1, 4, draw.pick(1, 2)) * batch
    summed = draw.ints(1, 40, 1)
    rows, columns = (draw.ints(1, 19, 1 if batch else draw.pick(1, 1, 2)) for _ in "ab")
    flips = {"transpose_a": draw.flag(), "transpose_b": draw.flag()}
    a = summed + rows if flips["transpose_a"] else rows + summed
    b = columns + summed if flips["transpose_b"] else summed + columns
    if not batch and draw.pick(False, False, True):
        a, b, flips = draw.pick(summed, rows + summed), summed, {}
    return "batch_dot" if batch else "dot", [draw.normal(leading + x) for x in (a, b)], flips


def deconvolution(draw):
    rank = draw.pick(1, 2)
    kernel, stride, dilate = (draw.ints(1, most, rank) for most in (4, 3, 2))
    size = draw.ints(4, 7, rank)
    groups, channels, filters, batch = (draw.pick(1, 1, 2, 3, 8) for _ in range(4))
    # What stock can do with dilation: several filters in a group, and no target_shape.
    dilated = draw.flag()
    dilate, filters = (dilate, filters + 1) if dilated else ((1,) * rank, filters)
    attributes = {
        **{"kernel": kernel, "stride": stride, "dilate": dilate, "pad": draw.ints(0, 1, rank)},
        "adj": tuple(draw.pick(*range(step)) for step in stride),
        **{"num_filter": groups * filters, "num_group": groups, "no_bias": draw.flag()},
    }
    if not dilated and draw.flag():
        whole = np.multiply(stride, np.subtract(size, 1)) + np.subtract(kernel, 1) * dilate + 1
        cut = np.where(np.equal(stride, 1), 2, draw.ints(0, 3, rank))
        attributes["target_shape"] = tuple(int(extent) for extent in whole - cut)
    shapes = (batch, groups * channels, *size), (groups * channels, filters, *kernel)
    shapes += (groups * filters,) * (not attributes["no_bias"])
    return "Deconvolution", [draw.normal(shape) for shape in shapes], attributes


def pooling(draw):
    rank = draw.pick(1, 2, 3)
    kernel = draw.ints(1, 4, rank)
    attributes = {
        "pool_type": draw.pick("max", "avg", "sum", "lp"),
        "p_value": draw.pick(1, 2, 3),
        "kernel": kernel,
        # No window lies wholly outside the data.
        "stride": tuple(draw.pick(*range(1, extent + 1)) for extent in kernel),
        "pad": tuple(draw.pick(0, extent // 2) for extent in kernel),
        "pooling_convention": draw.pick("valid", "full"),
        "count_include_pad": draw.pick(None, True, False),
        "global_pool": draw.pick(False, False, False, True),
    }
    if attributes["pooling_convention"] == "full":
        attributes["stride"] = tuple(np.minimum(attributes["stride"], np.add(kernel, 1) // 2))
    if rank == 1 and attributes["pool_type"] == "max" and draw.flag():
        attributes |= {"pooling_convention": "same", "pad": (0, 0, 0)}
    size, channels = draw.ints(4, 9, rank), draw.pick(1, 3, 8, 16)
    shape = (2, channels, *size)
    if draw.flag() and attributes["pooling_convention"] != "same":
        shape, attributes["layout"] = (2, *size, channels), f"N{'DHW'[-rank:]}C"
    positive = attributes["pool_type"] == "lp"
    return "Pooling", [draw.uniform(shape, 0.1 if positive else -2, 2)], attributes


def batch_norm(draw):
    shape = (3, *draw.shape(1, 3), 2)
    axis = draw.pick(1, 1, -1, len(shape) - 2)
    attributes = {"axis": axis, "eps": draw.pick(1e-3, 1e-5), "fix_gamma": draw.flag()}
    attributes["use_global_stats"] = draw.flag()
    others = [draw.uniform(shape[axis], 0.5, 2) for _ in range(4)]
    return "BatchNorm", [draw.normal(shape) + 1, *others], attributes


def layer_norm(draw):
    shape = tuple(extent + 2 for extent in draw.shape())
    axis = draw.axis(shape)
    inputs = [draw.normal(shape) + 1, draw.normal(shape[axis]), draw.normal(shape[axis])]
    return "LayerNorm", inputs, {"axis": axis, "eps": draw.pick(1e-5, 1e-2)}


def lrn(draw):
    attributes = {"nsize": draw.pick(1, 3, 5, 7), "alpha": draw.pick(1e-4, 0.5)}
    attributes |= {"beta": draw.pick(0.75, 0.5), "knorm": draw.pick(2, 1)}
    # With AVX-512, stock's gradient for an image of one value is garbage.
    return "LRN", [draw.normal((*draw.ints(1, 9, 3), *draw.ints(2, 9, 1)))], attributes


def rnn(draw):
    mode = draw.pick("lstm", "lstm", "gru", "gru", "rnn_tanh", "rnn_relu")
    (steps, batch), layers, ways = draw.ints(1, 5, 2), draw.pick(1, 2, 3), draw.pick(1, 2)
    features, size = draw.ints(1, 19, 2)
    widths = [features] + [ways * size] * (layers - 1)
    count = sum(ways * {"lstm": 4, "gru": 3}.get(mode, 1) * size * (w + size + 2) for w in widths)
    states = [draw.normal((layers * ways, batch, size)) for _ in range(1 + (mode == "lstm"))]
    attributes = {"mode": mode, "state_size": size, "num_layers": layers}
    attributes |= {"bidirectional": ways == 2, "state_outputs": draw.flag()}
    inputs = [draw.normal((steps, batch, features)), draw.normal(count, 0.3), *states]
    return "RNN", inputs, attributes


FAMILIES = (
    *(activation, leaky_relu, clip, softmax, softmax_with_length, concat, add_n, transpose),
    *(reshape, dot, deconvolution, pooling, batch_norm, layer_norm, lrn, rnn),
)
