"""Usage: predict.py PREFIX. Classifies a grey image with PREFIX-symbol.json and its weights."""

import sys

import numpy as np

import mxnet_core

model = mxnet_core.Model(f"{sys.argv[1]}-symbol.json", f"{sys.argv[1]}-0000.params")
images = np.full((1, 3, 224, 224), 0.5, np.float32)
scores = model.run(data=images)[0]
print(f"class {scores.argmax()} of {scores.size}")
