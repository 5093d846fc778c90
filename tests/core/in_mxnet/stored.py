"""Models as a release stores them. Usage: stored.py write|check FOLDER"""

import sys
from pathlib import Path

import mxnet as mx
import numpy as np

import mxnet_core

nn = mx.gluon.nn
RANDOM = np.random.default_rng(0)
IMAGE, SIDE = RANDOM.random((2, 3, 20, 20), "f4"), RANDOM.random((2, 5), "f4")


class Network(nn.HybridBlock):
    def __init__(self):
        super().__init__()
        self.body = nn.HybridSequential()
        self.body.add(nn.Conv2D(24, 3), nn.BatchNorm(), nn.Activation("relu"), nn.Conv2D(24, 3))
        self.body.add(nn.Dropout(0.5), nn.MaxPool2D(), nn.Dense(5))

    def hybrid_forward(self, front, image, side):
        return side - front.flip(self.body(image), axis=1)


def files(prefix):
    return f"{prefix}-symbol.json", f"{prefix}-0000.params"


def write(folder):
    for dtype in "f4", "f8":
        block = Network()
        block.initialize(mx.init.Xavier())
        block.cast(np.dtype(dtype).name)
        inputs = [mx.nd.array(one, dtype=dtype) for one in (IMAGE, SIDE)]
        block(*inputs)
        block.optimize_for(*inputs, backend="core") if dtype == "f4" else block.hybridize()
        block(*inputs)
        block.export(str(folder / dtype))
    model = mxnet_core.Model(*files(folder / "f4"))
    model.save(*files(folder / "saved"))
    model.quantize([{"data0": IMAGE, "data1": SIDE}]).save(*files(folder / "int8"))
    mxnet_core.Model(*files(folder / "f8")).save(*files(folder / "wide"))
    np.savez(folder / "results", **results(folder))


def results(folder):
    found = {}
    for name in "f4", "saved", "int8", "wide":
        [found[name]] = mxnet_core.Model(*files(folder / name)).run(data0=IMAGE, data1=SIDE)
    symbol, params = files(folder / "f4")
    assert "_core_model" in Path(symbol).read_text()
    block = mx.gluon.SymbolBlock.imports(symbol, ["data0", "data1"], params)
    image = mx.nd.array(IMAGE)
    image.attach_grad()
    with mx.autograd.record(train_mode=False):
        y = block(image, mx.nd.array(SIDE))
    y.backward(train_mode=False)
    return found | {"in MXNet": y.asnumpy(), "gradient": image.grad.asnumpy()}


def check(folder):
    then = np.load(folder / "results.npz")
    for name, now in results(folder).items():
        assert now.dtype == then[name].dtype
        np.testing.assert_allclose(now, then[name], atol=1e-5, err_msg=name)
    print("the same")


if __name__ == "__main__":
    mxnet_core.load()
    {"write": write, "check": check}[sys.argv[1]](Path(sys.argv[2]))
