"""The networks that are timed as exported models, with seeded random weights."""

import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import mxnet as mx
import numpy as np

from mxstack.bench.in_mxnet import images, sequences

Shape = tuple[int, ...]
Arrays = dict[str, Any]
PHOTO = (3, 224, 224)


@dataclass(frozen=True)
class Network:
    name: str
    # Makes the symbol.
    build: Callable[[], Any]
    # Each input's shape, without the batch axis.
    samples: dict[str, Shape]
    group: str
    params: Path | None = None

    def inputs(self, batch: int, seed: int = 0) -> Arrays:
        draw = np.random.default_rng(seed).uniform
        return {name: draw(-1, 1, (batch, *s)).astype("f4") for name, s in self.samples.items()}

    def load(self) -> tuple[Any, Arrays]:
        """The symbol and its weights."""
        with mx.name.NameManager():
            symbol = self.build()
        if self.params:
            return symbol, {k.split(":")[-1]: v for k, v in mx.nd.load(str(self.params)).items()}
        arguments, _, states = symbol.infer_shape(**{k: (1, *s) for k, s in self.samples.items()})
        names = symbol.list_arguments() + symbol.list_auxiliary_states()
        random = np.random.default_rng(0)
        return symbol, {
            name: mx.nd.array(drawn(name, shape, random))
            for name, shape in zip(names, arguments + states, strict=True)
            if name not in self.samples and not name.endswith("label")
        }

    def files(self) -> tuple[str, str]:
        """The symbol file and the parameter file."""
        files = shared_file(f"{self.name}-symbol.json"), shared_file(f"{self.name}-0000.params")
        if not files[1].exists():
            symbol, weights = self.load()
            states = symbol.list_auxiliary_states()
            symbol.save(str(files[0]))
            named = {f"{'aux' if k in states else 'arg'}:{k}": v for k, v in weights.items()}
            mx.nd.save(str(files[1]), named)
        return str(files[0]), str(files[1])


def shared_file(name: str) -> Path:
    """A path in the folder that all the workers of a command share."""
    return Path(os.environ["MXSTACK_BENCH_FILES"], name)


def drawn(name: str, shape: Shape, random: Any) -> Any:
    """He initialisation, so that the activations neither vanish nor overflow."""
    values = random.random(shape, "f4") * 2 - 1
    if len(shape) > 1:
        return values * (6 / np.prod(shape[1:])) ** 0.5
    if name.endswith("gamma") and "relu" in name:
        return values * 0.1 + 0.25
    return np.ones(shape) if name.endswith(("gamma", "var")) else values * 0.1


def of_data(name: str, function: Callable[[Any], Any], sample: Shape) -> Network:
    group = "kept aside" if name in KEPT_ASIDE else "tuned"
    return Network(name, lambda: function(mx.sym.var("data")), {"data": sample}, group)


def from_the_zoo(name: str, data: Any) -> Any:
    return mx.gluon.model_zoo.vision.get_model(name)(data)


def of_file(number: int, symbol: str, samples: dict[str, Iterable[int]]) -> Network:
    """A user's model. It has random weights unless NAME-0000.params is beside its symbol."""
    stem = symbol.removesuffix(".json").removesuffix("-symbol")
    params = Path(f"{stem}-0000.params")
    shapes = {name: tuple(shape) for name, shape in samples.items()}
    build = partial(mx.sym.load, symbol)
    return Network(
        f"{Path(stem).name} ({number})", build, shapes, "yours", params if params.exists() else None
    )


ZOO = "densenet121 mobilenetv2_1.0 resnet18_v1 resnet50_v2 squeezenet1.1"
TUNED: dict[str, tuple[Callable[[Any], Any], Shape]] = {
    **{name: (partial(from_the_zoo, name), PHOTO) for name in ZOO.split()},
    "efficientnet_b0": (images.efficientnet_b0, PHOTO),
    "resnext50": (images.resnext50, PHOTO),
    "shufflenet_v2": (images.shufflenet_v2, PHOTO),
    "iresnet18": (images.iresnet18, (3, 112, 112)),
    "unet": (images.unet, (3, 128, 128)),
    "style_transfer": (images.style_transfer, (3, 128, 128)),
    "tiny_yolo": (images.tiny_yolo, (3, 320, 320)),
    "c3d": (images.c3d, (3, 16, 48, 48)),
    "wavenet": (sequences.wavenet, (16, 2000)),
    "lstm": (partial(sequences.recurrent, mode="lstm", size=256, layers=2), (100, 256)),
    "transformer_24": (partial(sequences.transformer, width=256, layers=4), (24, 256)),
    "perceptron": (sequences.perceptron, (64,)),
}
# Do not tune the core on these: they stand for other people's networks.
KEPT_ASIDE: dict[str, tuple[Callable[[Any], Any], Shape]] = {
    "mobilenet_v3": (images.mobilenet_v3, PHOTO),
    "regnet_y": (images.regnet_y, PHOTO),
    "shufflenet_v1": (images.shufflenet_v1, PHOTO),
    "googlenet": (images.googlenet, PHOTO),
    "ssd": (images.ssd, (3, 300, 300)),
    "dcgan": (images.dcgan, (100,)),
    "r2plus1d": (images.r2plus1d, (3, 16, 64, 64)),
    "gru": (partial(sequences.recurrent, mode="gru", size=400, layers=1), (60, 80)),
    "transformer_768": (partial(sequences.transformer, width=384, layers=2), (768, 384)),
}


def timed() -> list[Network]:
    own = json.loads(os.environ.get("MXSTACK_BENCH_MODELS", "{}")).items()
    return [
        *(of_data(name, *rest) for name, rest in (TUNED | KEPT_ASIDE).items()),
        *(of_file(number, *model) for number, model in enumerate(own, 1)),
    ]
