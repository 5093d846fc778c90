"""A request for each of the core's operators that computes on its input, at a given size.

Left out are those that only give a constant, a shape or their input, which a plan does not run, and
the operators of mx.np that run the same code as one of these.
"""

from collections.abc import Iterator

from mxstack.bench.in_mxnet import rarer_operators
from mxstack.bench.in_mxnet.requests import Given, Request, Shape, Weight, below, boxes

UNARY = (
    "abs arccos arcsin arcsinh arctan arctanh cbrt ceil cos cosh degrees erf exp expm1 fix "
    "floor hard_sigmoid log log10 log1p log2 logical_not negative radians rcbrt reciprocal relu "
    "rint round rsqrt sigmoid sign sin sinh softsign sqrt square tan tanh trunc softmax "
    "log_softmax SoftmaxActivation L2Normalization _contrib_div_sqrt_dim transpose sort argsort "
    "argmax_channel _npi_isnan _npi_isinf _npi_isfinite _npi_around"
)
BINARY = (
    "maximum minimum mod power hypot equal not_equal greater greater_equal lesser lesser_equal "
    "logical_and logical_or logical_xor"
)
REDUCTIONS = "sum nansum mean prod max min norm _npi_var _npi_std _np_all _np_any"


def elementwise(rows: Shape) -> Iterator[Request]:
    scalar = {"scalar": 0.7}
    yield from ((name, [rows], {}) for name in UNARY.split())
    for name in ("add", "sub", "mul", "div"):
        yield f"elemwise_{name}", [rows, rows], {}
        yield f"broadcast_{name}", [rows, (1, rows[1])], {}
    for name in BINARY.split():
        yield f"_{name}", [rows, rows], {}
        yield f"broadcast_{name}", [rows, (rows[0], 1)], {}
        yield f"_{name}_scalar", [rows], scalar
    for name in ("plus", "minus", "mul", "div", "rminus", "rdiv", "rmod", "rpower"):
        yield f"_{name}_scalar", [rows], scalar
    yield "arccosh", [lambda random: random.uniform(1, 9, rows).astype("f4")], {}
    yield "smooth_l1", [rows], scalar
    yield "add_n", [rows] * 3, {"num_args": 3}
    yield "where", [below(2, *rows), rows, rows], {}
    yield "clip", [rows], {"a_min": 0.2, "a_max": 0.5}
    yield "Activation", [rows], {"act_type": "softrelu"}
    yield from (("LeakyReLU", [rows], {"act_type": k}) for k in ("leaky", "elu", "selu", "gelu"))
    yield from (("Cast", [rows], {"dtype": kind}) for kind in ("float16", "int32", "uint8"))


def on_matrices(rows: Shape) -> Iterator[Request]:
    count, width = rows
    for name in REDUCTIONS.split():
        yield from ((name, [rows], axis) for axis in ({}, {"axis": (0,)}, {"axis": (1,)}))
    for name in ("argmax", "argmin", "_np_cumsum"):
        yield from ((name, [rows], {"axis": axis}) for axis in (0, 1))
    yield "moments", [rows], {"axes": (1,)}
    yield "topk", [rows], {"k": 5}
    yield "LayerNorm", [rows, Weight([width]), Weight([width])], {}
    yield "reverse", [rows], {"axis": 1}
    yield "tile", [rows], {"reps": (1, 2)}
    yield "repeat", [rows], {"repeats": 2, "axis": 1}
    yield "broadcast_to", [(count, 1)], {"shape": rows}
    yield "broadcast_axis", [(1, width)], {"axis": 0, "size": count}
    yield "slice", [rows], {"begin": (0, 1), "end": (None, None), "step": (1, 2)}
    yield "slice_axis", [rows], {"axis": 1, "begin": 1, "end": -1}
    yield "SliceChannel", [rows], {"num_outputs": 2}
    yield "Concat", [rows, rows], {"num_args": 2}
    yield "stack", [rows, rows], {"num_args": 2, "axis": 1}
    table = {"input_dim": 1000, "output_dim": width}
    yield "Embedding", [below(1000, count), Weight([1000, width])], table
    yield "take", [rows, below(width, width)], {"axis": 1}
    yield "pick", [(count * width // 4, 4), below(4, count * width // 4)], {}
    yield "gather_nd", [rows, below(128, 2, count * width)], {}
    yield "one_hot", [below(width, count)], {"depth": width}
    steps, lengths = (128, count // 8, 49), {"use_sequence_length": True}
    for name in ("SequenceMask", "SequenceLast", "SequenceReverse"):
        yield (
            name,
            [steps, lambda r: 1 + r.integers(0, 128, steps[1]).astype("f4")],
            lengths,
        )


def products(rows: Shape) -> Iterator[Request]:
    count, width = rows
    stack, batch = (count // 8, 98, 64), count // 128
    yield "dot", [rows, (width, 256)], {}
    yield "FullyConnected", [rows, Weight([256, width]), Weight([256])], {"num_hidden": 256}
    yield from (
        (name, [stack, stack], {"transpose_b": True}) for name in ("batch_dot", "_linalg_gemm2")
    )
    yield "_npi_matmul", [stack, (stack[0], 64, 32)], {}
    packed, prefix, heads = (128, batch, 768), "_contrib_interleaved_matmul_", {"heads": 4}
    scores, pair = (4 * batch, 128, 128), (128, batch, 512)
    yield f"{prefix}selfatt_qk", [packed], heads
    yield f"{prefix}selfatt_valatt", [packed, scores], heads
    yield f"{prefix}encdec_qk", [(128, batch, 256), pair], heads
    yield f"{prefix}encdec_valatt", [pair, scores], heads
    for mode, gates in (("lstm", 4), ("gru", 3), ("rnn_tanh", 1)):
        states: list[Given] = [(1, batch, 256)] * (1 + (mode == "lstm"))
        options = {"mode": mode, "state_size": 256, "num_layers": 1}
        yield "RNN", [(392, batch, 256), Weight([gates * 256 * 514]), *states], options


def on_images(image: Shape) -> Iterator[Request]:
    vector, window = Weight([32]), {"kernel": (3, 3), "pad": (1, 1)}
    yield "Convolution", [image, Weight([32, 32, 3, 3]), vector], {**window, "num_filter": 32}
    doubling = {"kernel": (4, 4), "pad": (1, 1), "stride": (2, 2), "num_filter": 32}
    yield "Deconvolution", [image, Weight([32, 32, 4, 4])], doubling
    yield "BatchNorm", [image, *[vector] * 4], {}
    yield "InstanceNorm", [image, vector, vector], {}
    yield "GroupNorm", [image, Weight([4]), Weight([4])], {"num_groups": 4}
    yield "LeakyReLU", [image, vector], {"act_type": "prelu"}
    yield "LRN", [image], {"nsize": 5}
    yield "softmax", [image], {"axis": 1}
    yield "L2Normalization", [image], {"mode": "channel"}
    yield from (("Pooling", [image], {**window, "pool_type": kind}) for kind in ("max", "avg"))
    yield "Pooling", [(image[0], 2048, 7, 7)], {"global_pool": True, "pool_type": "avg"}
    yield "_contrib_AdaptiveAvgPooling2D", [image], {"output_size": (6, 6)}
    yield "_contrib_BilinearResize2D", [image], {"height": 100, "width": 100}
    yield "UpSampling", [image], {"scale": 2, "sample_type": "nearest", "num_args": 1}
    yield "Pad", [image], {"mode": "reflect", "pad_width": (0, 0, 0, 0, 1, 1, 1, 1)}
    yield "Crop", [image], {"h_w": (48, 48), "num_args": 1}
    yield "SwapAxis", [image], {"dim1": 1, "dim2": 2}
    yield from ((name, [image], {"block_size": 2}) for name in ("depth_to_space", "space_to_depth"))


def detection(image: Shape) -> Iterator[Request]:
    samples, anchors = image[0], 16384
    regions = boxes(64 * samples, before=(below(samples, 64 * samples, 1),), size=56)
    for name in ("ROIPooling", "_contrib_ROIAlign"):
        yield name, [image, regions], {"pooled_size": (7, 7), "spatial_scale": 1}
    rows = boxes(samples, anchors, before=(below(20, samples, anchors, 1), (samples, anchors, 1)))
    yield "_contrib_box_nms", [rows], {"topk": 400, "id_index": 0}
    yield "_contrib_box_iou", [boxes(1000 * samples), boxes(100)], {}
    yield "_contrib_box_decode", [(samples, 25000, 4), boxes(1, 25000)], {}
    scores, priors = (samples, 6, anchors), boxes(1, anchors)
    yield "_contrib_MultiBoxDetection", [scores, (samples, 4 * anchors), priors], {"nms_topk": 400}
    labels = boxes(samples, 8, before=(below(5, samples, 8, 1),))
    yield "_contrib_MultiBoxTarget", [priors, labels, scores], {}


def requests(samples: int) -> Iterator[tuple[str, Request]]:
    """Each with a label. A sample is about 100,000 elements."""
    rows, image = (samples * 128, 784), (samples, 32, 56, 56)
    for request in (
        *elementwise(rows),
        *on_matrices(rows),
        *products(rows),
        *on_images(image),
        *detection(image),
        *rarer_operators.sampling(rows),
        *rarer_operators.on_pictures(samples),
        *rarer_operators.warps(image),
        *rarer_operators.linear_algebra(samples),
        *rarer_operators.numpys_rest(rows),
    ):
        name, _, attributes = request
        telling = ("act_type", "dtype", "mode", "pool_type", "global_pool", "axis")
        words = (f"{key}={attributes[key]}" for key in telling if key in attributes)
        yield " ".join((name, *words)), request
