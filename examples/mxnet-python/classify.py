"""Usage: classify.py DEPLOYED_FOLDER. Runs a ResNet in stock MXNet, and then on the core."""

import sys
from pathlib import Path

import mxnet as mx

mx.library.load(str(Path(sys.argv[1], "lib/libmxnet_core_ext.so").resolve()), verbose=False)

network = mx.gluon.model_zoo.vision.resnet18_v1()
network.initialize(mx.init.Xavier())
image = mx.nd.random.uniform(shape=(1, 3, 224, 224))
stock = network(image).asnumpy()

network.optimize_for(image, backend="core", static_alloc=True, static_shape=True)
core = network(image).asnumpy()
print(f"largest difference: {abs(core - stock).max() / abs(stock).max():.1e}")
