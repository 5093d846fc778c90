"""Whole networks, as exports. Usage: networks.py FOLDER NAME..., which writes them there."""

import contextlib
import sys
from functools import partial
from pathlib import Path

import mxnet as mx
import numpy as np
from exports import Export, saved

from mxstack.bench.in_mxnet import models

nn, rnn = mx.gluon.nn, mx.gluon.rnn


def uniform(*shape):
    return np.random.default_rng(0).uniform(-1, 1, shape).astype(np.float32)


def words(*shape):
    return np.random.default_rng(0).integers(0, 50, shape).astype(np.float32)


class Xavier(mx.init.Xavier):
    """GluonCV's SSD gives it vectors too."""

    def _init_weight(self, name, array):
        (super()._init_weight if array.ndim > 1 else self._init_one)(name, array)


def exported(block, *inputs):
    """With random weights, biases and statistics."""
    mx.random.seed(0)
    front = mx.np if mx.util.is_np_array() else mx.nd
    block.initialize(Xavier(factor_type="in"))
    arrays = [front.array(one, dtype=one.dtype) for one in inputs]
    block(*arrays)
    for name, parameter in block.collect_params().items():
        if name.endswith(("bias", "beta", "running_mean", "gamma", "running_var")):
            low = 0.6 if name.endswith(("gamma", "running_var")) else -0.2
            parameter.set_data(front.random.uniform(low, low + 0.4, parameter.shape))
    return Export.of_block(block, *inputs)


class Composed(nn.HybridBlock):
    def __init__(self, forward, **children):
        super().__init__()
        self.function = forward
        for name, child in children.items():
            setattr(self, name, child)

    def hybrid_forward(self, front, *inputs):
        return self.function(self, front, *inputs)


def chain(*layers):
    block = nn.HybridSequential()
    block.add(*layers)
    return block


def zoo(name):
    side = 299 if name == "inceptionv3" else 224
    return exported(mx.gluon.model_zoo.vision.get_model(name), uniform(2, 3, side, side))


def gluoncv(name, side, **options):
    from gluoncv import model_zoo

    return exported(
        model_zoo.get_model(name, pretrained=False, **options), uniform(1, 3, side, side)
    )


def bert():
    """As GluonNLP 0.10 exports it: time first, packed projections, and lengths for the softmax."""
    width, heads = 48, 4

    def attend(own, front, x, lengths):
        packed = own.packed(x)
        scores = front.contrib.interleaved_matmul_selfatt_qk(packed, heads=heads)
        lengths = front.broadcast_axis(lengths.expand_dims(1), axis=1, size=heads).reshape(
            (-1, 0), reverse=True
        )
        shares = own.drop(front.softmax(scores, length=lengths, use_length=True, axis=-1))
        x = own.first(
            x
            + own.out(front.contrib.interleaved_matmul_selfatt_valatt(packed, shares, heads=heads))
        )
        return own.second(x + own.wide(x))

    def layer():
        dense = partial(nn.Dense, flatten=False)
        wide = chain(dense(4 * width), nn.GELU(), dense(width))
        norms = {"first": nn.LayerNorm(), "second": nn.LayerNorm()}
        return Composed(
            attend,
            packed=dense(3 * width),
            out=dense(width),
            drop=nn.Dropout(0.1),
            wide=wide,
            **norms,
        )

    def forward(own, front, tokens, kinds, valid):
        x = (own.words(tokens) + own.kinds(kinds)).swapaxes(0, 1)
        steps = front.contrib.arange_like(x, axis=0)
        x = own.norm(front.broadcast_add(x, own.places(steps).expand_dims(1)))
        zeros = front.zeros_like(steps).reshape((1, -1))
        lengths = front.broadcast_add(valid.reshape((-1, 1)), zeros).astype("int32")
        x = own.two(own.one(x, lengths), lengths)
        x = front.SequenceMask(x, valid, use_sequence_length=True, axis=0).swapaxes(0, 1)
        return x, own.pooler(x.slice((0, 0, 0), (None, 1, None)).reshape((-1, width)))

    tables = {name: nn.Embedding(50, width) for name in ("words", "kinds", "places")}
    block = Composed(
        forward,
        **tables,
        norm=nn.LayerNorm(),
        one=layer(),
        two=layer(),
        pooler=nn.Dense(width, "tanh"),
    )
    return exported(block, words(3, 20), words(3, 20) % 2, np.float32([20, 7, 13]))


def language_model():
    def forward(own, front, tokens, hidden, cell):
        out, states = own.lstm(own.words(tokens), [hidden, cell])
        return own.decoder(out.reshape((-1, 32))).log_softmax(), *states

    block = Composed(
        forward, words=nn.Embedding(50, 24), lstm=rnn.LSTM(32, 2, dropout=0.3), decoder=nn.Dense(50)
    )
    return exported(block, words(9, 3), uniform(2, 3, 32), uniform(2, 3, 32))


def recurrent_layers():
    """Their first states are zeros of a batch size that the file does not say."""
    layers = (
        rnn.GRU(6, 2, "NTC", bidirectional=True),
        rnn.RNN(5, layout="NTC"),
        rnn.LSTM(8, 2, "NTC", projection_size=4),
    )
    return exported(chain(*layers), uniform(3, 7, 4))


def unrolled_cells():
    cells = rnn.HybridSequentialRNNCell()
    for cell in (
        rnn.LSTMCell(6),
        rnn.DropoutCell(0.2),
        rnn.ResidualCell(rnn.GRUCell(6)),
        rnn.RNNCell(5),
    ):
        cells.add(cell)
    both = rnn.BidirectionalCell(rnn.LSTMCell(3), rnn.GRUCell(4))

    def forward(own, front, x, lengths):
        x, _ = own.cells.unroll(5, x, merge_outputs=True)
        return own.both.unroll(5, x, merge_outputs=True, valid_length=lengths)[0]

    return exported(
        Composed(forward, cells=cells, both=both), uniform(3, 5, 4), np.float32([5, 2, 4])
    )


def standard_layers():
    contrib = mx.gluon.contrib.nn
    branches = contrib.HybridConcurrent(axis=1)
    branches.add(
        contrib.Identity(),
        nn.Conv2D(8, 1, groups=2),
        nn.AvgPool2D(3, 1, 1, count_include_pad=False),
    )
    layers = [
        *(
            nn.ReflectionPad2D(2),
            nn.Conv2D(16, 3, dilation=2),
            nn.InstanceNorm(scale=True),
            nn.PReLU(),
        ),
        *(
            nn.Conv2DTranspose(8, 3, 2, 1, 1),
            nn.GroupNorm(4),
            nn.Swish(),
            nn.MaxPool2D(3, 2, ceil_mode=True),
        ),
        *(
            branches,
            contrib.SyncBatchNorm(num_devices=1),
            nn.ELU(),
            contrib.PixelShuffle2D(2),
            nn.SELU(),
        ),
        *(
            nn.BatchNormReLU(),
            nn.HybridLambda(lambda _, x: x.expand_dims(2)),
            nn.Conv3D(4, (1, 3, 3)),
            nn.AvgPool3D((1, 2, 2)),
        ),
        *(
            nn.HybridLambda(lambda _, x: x.reshape((0, 0, -1))),
            nn.Conv1D(6, 3),
            nn.LeakyReLU(0.1),
            nn.Conv1DTranspose(5, 2),
        ),
        *(
            nn.LayerNorm(),
            nn.GlobalMaxPool1D(),
            nn.Flatten(),
            nn.Dropout(0.5),
            nn.Dense(7, "softrelu"),
        ),
    ]
    return exported(chain(*layers), uniform(2, 3, 12, 12))


@contextlib.contextmanager
def as_numpy():
    mx.npx.set_np()
    try:
        yield
    finally:
        mx.npx.reset_np()


def numpy_export():
    def forward(own, front, image, tokens):
        features = own.body(image)
        first = front.np.expand_dims(features, 0)
        x, _ = own.lstm(own.words(tokens).transpose(1, 0, 2), [first, first])
        x = x.mean(axis=0)
        joined = front.np.concatenate([features, front.np.tanh(x) * 2 + 1], axis=1)
        shares = front.npx.softmax(front.np.dot(joined, joined.T) / 3)
        return front.np.where(shares > 0.1, shares, 0 * shares), shares.argmax(axis=1), joined.sum()

    with as_numpy():
        body = chain(
            nn.Conv2D(8, 3),
            nn.BatchNorm(),
            nn.Activation("relu"),
            nn.MaxPool2D(),
            nn.Flatten(),
            nn.Dense(6),
        )
        block = Composed(forward, body=body, words=nn.Embedding(50, 5), lstm=rnn.LSTM(6))
        return exported(block, uniform(3, 3, 10, 10), words(3, 6))


def for_predictors():
    x = mx.sym.Convolution(mx.sym.var("data"), kernel=(3, 3), num_filter=4, name="conv")
    x = mx.sym.Activation(mx.sym.BatchNorm(x, fix_gamma=False), "relu", name="relu")
    rows = mx.sym._internal._mul_scalar(mx.sym.var("rows"), scalar=2, name="rows_times")
    x = mx.sym.FullyConnected(x, num_hidden=5) / 50 + mx.sym.Embedding(
        rows, input_dim=9, output_dim=5
    )
    symbol = mx.sym.Group([mx.sym.SoftmaxOutput(x, name="softmax"), rows])
    inputs = {"data": uniform(2, 3, 8, 8), "rows": np.float32([1, 2])}
    arguments, _, states = symbol.infer_shape(data=(2, 3, 8, 8), rows=(2,))
    named = zip(symbol.list_arguments(), arguments, strict=True)
    arrays = {
        f"arg:{k}": uniform(*shape) for k, shape in named if k not in (*inputs, "softmax_label")
    }
    named = zip(symbol.list_auxiliary_states(), states, strict=True)
    arrays |= {f"aux:{name}": uniform(*shape) + 1.5 for name, shape in named}
    return Export(symbol.tojson(), saved({k: mx.nd.array(v) for k, v in arrays.items()}), inputs)


def pretrained(repository, symbol, inputs):
    weights = {name: one.asnumpy() for name, one in models.weights(repository, symbol).items()}
    return Export.of_symbol(symbol, inputs, weights)


def minilm():
    tokens = {name: one.astype(np.float32) for name, one in models.tokens(2, 32).items()}
    return pretrained(models.MINILM, models.minilm_symbol(), tokens)


def resnet50():
    return pretrained(models.RESNET50, models.resnet_symbol(50), {"image": uniform(1, 3, 224, 224)})


def two_stage_detector(position_sensitive):
    """Faster R-CNN on Proposal, or R-FCN."""

    def conv(x, filters, size=1, stride=1):
        window = {"kernel": (size, size), "stride": (stride, stride), "pad": (size // 2,) * 2}
        return mx.sym.Convolution(x, num_filter=filters, **window)

    x = mx.sym.var("data")
    for filters in 16, 32, 48, 64:
        x = conv(x, filters, 3, 2).relu()
    rpn = conv(x, 64, 3).relu()
    scores = conv(rpn, 18).reshape((0, 2, -1, 0)).softmax(axis=1).reshape((0, 18, -1, 0))
    anchors = {"scales": (2, 4, 8), "rpn_post_nms_top_n": 40}
    rois = mx.sym.contrib.Proposal(scores, conv(rpn, 36) / 8, mx.sym.var("im_info"), **anchors)
    if position_sensitive:
        maps = {"spatial_scale": 1 / 16, "pooled_size": 3}
        classes, deltas = (
            mx.sym.contrib.PSROIPooling(conv(x, 9 * n), rois, output_dim=n, **maps).mean((2, 3))
            for n in (21, 8)
        )
    else:
        pooled = mx.sym.ROIPooling(x, rois, pooled_size=(7, 7), spatial_scale=1 / 16)
        head = mx.sym.FullyConnected(pooled, num_hidden=128).relu()
        classes, deltas = (mx.sym.FullyConnected(head, num_hidden=n) for n in (21, 84))
    outputs = mx.sym.Group([rois, classes.softmax(), deltas])
    block = mx.gluon.SymbolBlock(outputs, [mx.sym.var("data"), mx.sym.var("im_info")])
    inputs = {"data": uniform(1, 3, 160, 224), "im_info": np.float32([[160, 224, 1]])}
    mx.random.seed(0)
    block.initialize(Xavier(factor_type="in"))
    block(*map(mx.nd.array, inputs.values()))
    weights = {name: one.data().asnumpy() for name, one in block.collect_params().items()}
    return Export.of_symbol(outputs, inputs, weights)


def zoo_names():
    try:
        mx.gluon.model_zoo.vision.get_model("")
    except ValueError as listing:
        return str(listing).split("\n\t")[1:]


BARE = {"pretrained_base": False}
SMALL = {
    one.__name__: one
    for one in (
        bert,
        language_model,
        recurrent_layers,
        unrolled_cells,
        standard_layers,
        numpy_export,
    )
}
ALL = {
    **SMALL,
    "for_predictors": for_predictors,
    "minilm": minilm,
    "resnet50": resnet50,
    "ssd": partial(gluoncv, "ssd_512_resnet50_v1_voc", 512, **BARE),
    "ssd_vgg": partial(gluoncv, "ssd_300_vgg16_atrous_voc", 300, **BARE),
    "yolo3": partial(gluoncv, "yolo3_darknet53_voc", 256, **BARE),
    "deeplab3": partial(gluoncv, "deeplab_resnet50_ade", 128, crop_size=128, **BARE),
    "faster_rcnn": partial(two_stage_detector, False),
    "rfcn": partial(two_stage_detector, True),
    "se_resnext": partial(gluoncv, "se_resnext50_32x4d", 224),
    "resnest": partial(gluoncv, "resnest50", 224),
    **{name: partial(zoo, name) for name in zoo_names()},
}

if __name__ == "__main__":
    for name in sys.argv[2:] or ALL:
        ALL[name]().write(Path(sys.argv[1], name))
