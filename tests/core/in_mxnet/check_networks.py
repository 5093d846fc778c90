"""Whole networks from their files, and in the extension. Each prints its largest error."""

import os

import networks
import numpy as np
import pytest
from exports import largest_error
from harness import mx, operators

QUICK = [*networks.SMALL, "minilm", "mobilenetv2_0.25", "squeezenet1.1", "faster_rcnn", "rfcn"]
DETECTORS = ("ssd", "ssd_vgg", "yolo3")


@pytest.mark.parametrize("name", networks.ALL if "MXNET_CORE_ALL_NETWORKS" in os.environ else QUICK)
def test_stocks_results(name):
    export = networks.ALL[name]()
    stock = export.on_stock()
    assert np.ptp(stock[0]) > 0 or name in DETECTORS
    errors = [
        largest_error(ours, stock) for ours in (export.on_the_library(), export.on_stock("core"))
    ]
    print(f"{name}: largest error {errors[0]:.1e}, and {errors[1]:.1e} in the extension")
    assert max(errors) < 2e-5
    with mx.np_shape(export.numpy):
        left = set(operators(export.executor("core").get_optimized_symbol())) - {"_core_model"}
    # The first two are the signal of training. Stock keeps losses, and first states of open shape.
    assert left <= {"_ones", "Dropout", "_zeros", "SoftmaxOutput"} or name in (
        "numpy_export",
        "standard_layers",
        "recurrent_layers",
        "language_model",
    )


@pytest.mark.parametrize("name", ["bert", "recurrent_layers", "unrolled_cells", "numpy_export"])
def test_another_batch_without_loading_again(name):
    export = networks.ALL[name]()
    model, whole = export.model(), export.inputs
    for batch in 3, 1, 2, 3:
        export.inputs = {key: value[:batch] for key, value in whole.items()}
        assert largest_error(model.run(**export.inputs), export.on_stock()) < 2e-5


def test_interleaved_attention_is_one_step():
    export = networks.bert()
    steps = export.model().explain(**export.inputs).splitlines()
    assert sum("selfatt_qk+softmax" in step and "selfatt_valatt" in step for step in steps) == 2
    assert not any("arange" in step or "zeros_like" in step for step in steps)
