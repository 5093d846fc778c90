"""The models of ../exported/. Run with the extension of an earlier release, this writes them."""

import json
from pathlib import Path

from harness import mx

FOLDER = Path(__file__).parents[1] / "exported"
OPTIONS = {"plain": {}, "predicting": {"training": False}, "training": {"training": True}}
SHAPES = {"data": (4, 3, 5, 5), "side": (4, 6)}


def model():
    """In version 1 it is one group with two outputs, whose arguments are in another order."""
    with mx.name.NameManager():
        x = mx.sym.Convolution(mx.sym.var("data"), kernel=(3, 3), num_filter=8)
        x = mx.sym.FullyConnected(mx.sym.BatchNorm(x, fix_gamma=False).relu(), num_hidden=6)
        gate = mx.sym.FullyConnected(mx.sym.flip(mx.sym.var("side"), axis=1), num_hidden=6)
        scaled = mx.sym.flip(x, axis=0) * mx.sym.flip(mx.sym.var("scale", shape=(4, 6)), axis=0)
        return mx.sym.Group([scaled, (gate + x).tanh() * x])


if __name__ == "__main__":
    for name, options in OPTIONS.items():
        text = model().optimize_for("core", **options).tojson()
        (FOLDER / f"{name}-1.json").write_text(json.dumps(json.loads(text)) + "\n")
