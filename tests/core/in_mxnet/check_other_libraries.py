"""Models that GluonTS and GluonCV build, with random weights."""

import numpy as np
import pandas as pd
import pytest
from exports import Export, largest_error
from gluonts import mx as ts
from gluonts.dataset.common import ListDataset
from gluonts.dataset.loader import InferenceDataLoader
from gluonts.mx.batchify import batchify
from gluonts.mx.distribution import GaussianOutput, NegativeBinomialOutput
from gluonts.mx.util import get_hybrid_forward_input_names
from harness import mx
from networks import Xavier, uniform

COMMON = {"prediction_length": 4, "num_parallel_samples": 200, "batch_size": 2}
HOURLY = {"freq": "H", **COMMON}
ESTIMATORS = {
    "DeepAR, Student's t": lambda: ts.DeepAREstimator(**HOURLY),
    "DeepAR, Gaussian": lambda: ts.DeepAREstimator(distr_output=GaussianOutput(), **HOURLY),
    "DeepAR, negative binomial": lambda: ts.DeepAREstimator(
        distr_output=NegativeBinomialOutput(), **HOURLY
    ),
    "SimpleFeedForward": lambda: ts.SimpleFeedForwardEstimator(**COMMON),
    "Transformer": lambda: ts.TransformerEstimator(**HOURLY),
    "DeepVAR": lambda: ts.DeepVAREstimator(target_dim=3, rank=2, **HOURLY),
    "WaveNet": lambda: ts.WaveNetEstimator(num_bins=64, **HOURLY),
}


def forecaster(name):
    estimator, random = ESTIMATORS[name](), np.random.default_rng(0)
    shape = (3, 200) if name == "DeepVAR" else (200,)
    series = [
        {"start": pd.Period("2020-01-01", "H"), "target": random.poisson(n, shape)} for n in (5, 40)
    ]
    data = ListDataset(series, "H", one_dim_target=len(shape) == 1)
    transformation, trained = estimator.create_transformation(), estimator.create_training_network()
    mx.random.seed(0)
    np.random.seed(0)
    trained.initialize(Xavier(factor_type="in"))
    batch = next(iter(estimator.create_training_data_loader(transformation.apply(data))))
    trained(*(batch[key] for key in get_hybrid_forward_input_names(type(trained))))
    predictor = estimator.create_predictor(transformation, trained)
    loader = InferenceDataLoader(
        data, transform=predictor.input_transform, batch_size=2, stack_fn=batchify
    )
    batch = next(iter(loader))
    return Export.of_block(
        predictor.prediction_net, *(batch[key].asnumpy() for key in predictor.input_names)
    )


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_forecasts_quantiles_are_stocks(name):
    export = forecaster(name)
    model, executor = export.model(seed=0), export.executor()
    given = {key: export.inputs[key] for key in model.input_names}
    ours = np.concatenate([model.run(given)[0] for _ in range(20)], 1)
    stock = np.concatenate([executor.forward()[0].asnumpy() for _ in range(20)], 1)
    assert ours.shape == stock.shape
    gaps = [
        (ours <= bound).mean(1) - (stock <= bound).mean(1)
        for bound in np.quantile(stock, [0.05, 0.25, 0.5, 0.75, 0.95], axis=1, keepdims=True)
    ]
    print(f"{name}: the levels of stock's quantiles differ by {np.abs(gaps).max():.3f} at most")
    # Five standard errors of the median's level.
    assert np.abs(gaps).max() < 5 * np.sqrt(0.5 / ours.shape[1])


def test_centernet_with_deformable_convolutions():
    from gluoncv import model_zoo

    block = model_zoo.get_model("center_net_resnet18_v1b_dcnv2_voc", pretrained_base=False)
    mx.random.seed(0)
    block.initialize()
    block(mx.nd.zeros((1, 3, 128, 128)))
    # The offsets start at zero, and the scores nearly tied.
    for one in block.collect_params(".*weight").values():
        one.set_data(mx.nd.random.normal(0, np.sqrt(1.5 / one.data()[0].size), one.shape))
    export = Export.of_block(block, uniform(1, 3, 128, 128))
    assert "ModulatedDeformableConvolution" in export.symbol
    error = largest_error(export.on_the_library(), export.on_stock())
    print(f"CenterNet: largest error {error:.1e}")
    assert error < 1e-4
