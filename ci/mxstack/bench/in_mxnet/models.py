"""Models for MXNet: three with real weights from Hugging Face, and the zoo's with random ones."""

from typing import Any

import mxnet as mx
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors import safe_open

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MINILM_ONNX = "Xenova/all-MiniLM-L6-v2"
RESNET18, RESNET50 = "timm/resnet18.a1_in1k", "timm/resnet50.a1_in1k"
WIDTH, HEADS, LAYERS = 384, 12, 6


def weights(repository: str, symbol: Any) -> dict[str, Any]:
    """The repository's tensors that the symbol names."""
    with safe_open(hf_hub_download(repository, "model.safetensors"), "np") as file:
        names = set(file.keys()) & set(symbol.list_inputs())
        return {name: mx.nd.array(file.get_tensor(name)) for name in sorted(names)}


def bind(symbol: Any, arrays: dict[str, Any], backend: str | None) -> Any:
    args = {name: arrays[name] for name in symbol.list_arguments()}
    aux = {name: arrays[name] for name in symbol.list_auxiliary_states()}
    if backend:
        symbol = symbol.optimize_for(backend, args, aux)
    return symbol.bind(mx.cpu(), args, aux_states=aux, grad_req="null")


def parameters(name: str, kinds: str = "weight bias") -> list[Any]:
    return [mx.sym.var(f"{name}.{kind}") for kind in kinds.split()]


def dense(x: Any, name: str, units: int) -> Any:
    return mx.sym.FullyConnected(x, *parameters(name), num_hidden=units, flatten=False)


def layer_norm(x: Any, name: str) -> Any:
    return mx.sym.LayerNorm(x, *parameters(f"{name}.LayerNorm"), eps=1e-12)


def attention(x: Any, mask: Any, name: str) -> Any:
    """Self-attention on (batch, tokens, width), using batch_dot."""
    query, key, value = (
        dense(x, f"{name}.{part}", WIDTH).reshape((0, 0, HEADS, -1)).transpose((0, 2, 1, 3))
        for part in ("query", "key", "value")
    )
    scores = mx.sym.batch_dot(query, key, transpose_b=True) * (WIDTH // HEADS) ** -0.5
    shares = mx.sym.softmax(mx.sym.broadcast_add(scores, mask.reshape((0, 1, 1, -1))))
    return mx.sym.batch_dot(shares, value).transpose((0, 2, 1, 3)).reshape((0, 0, -1))


def interleaved_attention(x: Any, mask: Any, name: str) -> Any:
    """Self-attention on (tokens, batch, width), using MXNet's operators for GluonNLP's BERT."""
    packed = dense(x, f"{name}.packed", 3 * WIDTH)
    scores = mx.sym.contrib.interleaved_matmul_selfatt_qk(packed, heads=HEADS)
    scores = mx.sym.broadcast_add(scores.reshape((-4, -1, HEADS, -2)), mask.reshape((0, 1, 1, -1)))
    shares = mx.sym.softmax(scores).reshape((-3, -2))
    return mx.sym.contrib.interleaved_matmul_selfatt_valatt(packed, shares, heads=HEADS)


def minilm_symbol(*, interleaved: bool = False) -> Any:
    """BERT's encoder. Its inputs are those of `tokens`, and its output the last hidden state."""
    x = layer_norm(
        mx.sym.add_n(
            *(
                mx.sym.take(mx.sym.var(f"embeddings.{kind}_embeddings.weight"), mx.sym.var(kind))
                for kind in ("word", "position", "token_type")
            )
        ),
        "embeddings",
    )
    mask = (mx.sym.var("mask") - 1) * 1e9
    attend = interleaved_attention if interleaved else attention
    x = x.transpose((1, 0, 2)) if interleaved else x
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        mixed = attend(x, mask, f"{layer}.attention.self")
        name = f"{layer}.attention.output"
        x = layer_norm(dense(mixed, f"{name}.dense", WIDTH) + x, name)
        wide = mx.sym.LeakyReLU(dense(x, f"{layer}.intermediate.dense", 4 * WIDTH), act_type="gelu")
        x = layer_norm(dense(wide, f"{layer}.output.dense", WIDTH) + x, f"{layer}.output")
    return x.transpose((1, 0, 2)) if interleaved else x


def tokens(batch: int, length: int) -> dict[str, Any]:
    """Random words. Each sentence after the first ends in more padding."""
    places = np.tile(np.arange(length), (batch, 1))
    mask = places < length - 3 * np.arange(batch)[:, None]
    words = np.random.default_rng(0).integers(1000, 30000, (batch, length)) * mask
    return {"word": words, "position": places, "token_type": 0 * places, "mask": mask.astype(int)}


def minilm(inputs: dict[str, Any], backend: str | None, *, interleaved: bool = False) -> Any:
    arrays = weights(MINILM, minilm_symbol())
    for layer in range(LAYERS if interleaved else 0):
        name = f"encoder.layer.{layer}.attention.self"
        for kind in ("weight", "bias"):
            parts = [arrays.pop(f"{name}.{part}.{kind}") for part in ("query", "key", "value")]
            by_head = mx.nd.concat(*(part.reshape(HEADS, -1) for part in parts), dim=1)
            arrays[f"{name}.packed.{kind}"] = by_head.reshape(3 * WIDTH, *parts[0].shape[1:])
    arrays |= {name: mx.nd.array(value) for name, value in inputs.items()}
    return bind(minilm_symbol(interleaved=interleaved), arrays, backend)


def session(file: str, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(file, options)


def minilm_onnx() -> str:
    return str(hf_hub_download(MINILM_ONNX, "onnx/model.onnx"))


def onnx_inputs(inputs: dict[str, Any]) -> dict[str, Any]:
    names = {"input_ids": "word", "attention_mask": "mask", "token_type_ids": "token_type"}
    return {theirs: inputs[ours].astype(np.int64) for theirs, ours in names.items()}


def minilm_on_onnxruntime(inputs: dict[str, Any], threads: int) -> Any:
    """A function that returns the last hidden state."""
    model, feed = session(minilm_onnx(), threads), onnx_inputs(inputs)
    return lambda: model.run(None, feed)[0]


def resnet_symbol(depth: int) -> Any:
    """ResNet-18 or ResNet-50, with timm's weight names. Its input is `image`."""

    def unit(x: Any, conv: str, norm: str, filters: int, size: int, stride: int) -> Any:
        window = {"kernel": (size,) * 2, "stride": (stride,) * 2, "pad": (size // 2,) * 2}
        weight = parameters(conv, "weight")
        x = mx.sym.Convolution(x, *weight, num_filter=filters, no_bias=True, **window)
        moments = parameters(norm, "weight bias running_mean running_var")
        return mx.sym.BatchNorm(x, *moments, eps=1e-5, fix_gamma=False)

    x = mx.sym.relu(unit(mx.sym.var("image"), "conv1", "bn1", 64, 7, 2))
    x = mx.sym.Pooling(x, kernel=(3, 3), stride=(2, 2), pad=(1, 1))
    for stage, blocks in enumerate({18: (2, 2, 2, 2), 50: (3, 4, 6, 3)}[depth]):
        for block in range(blocks):
            name, width = f"layer{stage + 1}.{block}", 64 << stage
            stride = 2 if stage and not block else 1
            # The filters, size and stride of each unit.
            plain = [(width, 3, stride), (width, 3, 1)]
            units = plain if depth == 18 else [(width, 1, 1), plain[0], (4 * width, 1, 1)]
            y = x
            for i, one in enumerate(units, 1):
                y = unit(y if i == 1 else mx.sym.relu(y), f"{name}.conv{i}", f"{name}.bn{i}", *one)
            if stride > 1 or (depth == 50 and not block):
                names = f"{name}.downsample.0", f"{name}.downsample.1"
                x = unit(x, *names, units[-1][0], 1, stride)
            x = mx.sym.relu(x + y)
    x = mx.sym.Pooling(x, global_pool=True, pool_type="avg")
    return mx.sym.FullyConnected(x, *parameters("fc"), num_hidden=1000)


def zoo(name: str, batch: int, backend: str | None) -> tuple[Any, Any]:
    """A model zoo network with seeded random weights, and an input for it."""
    mx.random.seed(0)
    network = mx.gluon.model_zoo.vision.get_model(name)
    # He initialisation, so that the activations neither vanish nor overflow.
    network.initialize(mx.init.Xavier(factor_type="in", magnitude=6))
    side = 299 if name == "inceptionv3" else 224
    images = mx.nd.random.uniform(-1, 1, (batch, 3, side, side))
    network.hybridize(backend=backend, static_alloc=True, static_shape=True)
    return network, images
