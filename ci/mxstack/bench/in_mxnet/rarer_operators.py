"""More requests for operator_table.py: sampling, pictures, linear algebra and NumPy's rest."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mxstack.bench.in_mxnet.requests import Given, Request, Shape, Weight, below, boxes

LAWS = {
    "uniform": 2,
    "normal": 2,
    "gamma": 2,
    "exponential": 1,
    "poisson": 1,
    "negative_binomial": 2,
    "generalized_negative_binomial": 2,
}


def typed(given: Any, dtype: str) -> Given:
    return lambda random: given(random).astype(dtype)


def sampling(rows: Shape) -> Iterator[Request]:
    for name, count in LAWS.items():
        yield f"_random_{name}_like", [rows], {"p": 0.4} if name == "negative_binomial" else {}
        yield f"_sample_{name}", [rows] * count, {}
        yield f"_random_pdf_{name}", [rows, *[rows[:1]] * count], {}
    for name in ("gumbel", "logistic"):
        yield f"_npi_{name}", [rows], {"loc": None, "scale": 1}
    yield from ((f"_npi_{name}", [rows], {"a": None}) for name in ("pareto", "powerd", "weibull"))
    yield "_npi_rayleigh", [rows], {"scale": None}
    yield "_npi_bernoulli", [rows], {"prob": None, "logit": None, "is_logit": False}
    yield "_random_randint", [], {"low": 0, "high": 1000, "shape": rows}
    yield "_sample_multinomial", [lambda _: np.full(rows, 1 / rows[1], "f4")], {"shape": (8,)}
    yield "_npi_multinomial", [], {"n": 100, "pvals": (0.1,) * 10, "size": (8 * rows[0],)}
    yield "_npi_choice", [], {"a": 1000, "size": rows}
    yield "_sample_unique_zipfian", [], {"range_max": 10**6, "shape": rows}
    yield "_shuffle", [rows], {}
    yield "_random_pdf_dirichlet", [rows, rows], {}
    yield (
        "CTCLoss",
        [(98, rows[0] // 4, 32), lambda r: r.integers(1, 32, (rows[0] // 4, 12)).astype("f4")],
        {},
    )
    yield "softmax_cross_entropy", [rows, below(rows[1], rows[0])], {}
    marks, each = (rows[0], 4), typed(below(4, *rows), "i4")
    lengths = [lambda _: np.full(rows[0], rows[1], "f4")] * 2
    yield "_contrib_hawkesll", [marks, (4,), (4,), marks, rows, each, *lengths], {}


def on_pictures(samples: int) -> Iterator[Request]:
    picture = below(256, 150 * samples, 224, 3)
    yield "_image_to_tensor", [typed(picture, "u1")], {}
    yield "_image_normalize", [(samples, 3, 150, 224)], {"mean": (1, 2, 3), "std": (2, 3, 4)}
    yield from ((f"_image_flip_{way}", [picture], {}) for way in ("left_right", "top_bottom"))
    yield "_image_crop", [picture], {"x": 8, "y": 8, "width": 200, "height": 140 * samples}
    yield "_image_resize", [picture], {"size": (160, 128 * samples)}
    yield "_cvimresize", [typed(picture, "u1")], {"w": 160, "h": 128 * samples}
    yield "_cvcopyMakeBorder", [picture], dict.fromkeys(("top", "bot", "left", "right"), 4)
    for name in ("brightness", "contrast", "hue", "saturation"):
        yield f"_image_random_{name}", [picture], {"min_factor": 0.1, "max_factor": 0.9}
    yield "_image_random_lighting", [picture], {}


def warps(image: Shape) -> Iterator[Request]:
    samples, target = image[0], {"target_shape": (56, 56), "transform_type": "affine"}
    yield "GridGenerator", [(16 * samples, 6)], target
    yield "BilinearSampler", [image, (samples, 2, 56, 56)], {}
    yield "SpatialTransformer", [image, (samples, 6)], {**target, "sampler_type": "bilinear"}
    yield "Correlation", [image, image], {"max_displacement": 2, "pad_size": 2}
    window = {"kernel": (3, 3), "pad": (1, 1)}
    layer, weights = {**window, "num_filter": 32}, [Weight([32, 32, 3, 3]), Weight([32])]
    offsets, mask = (samples, 18, 56, 56), (samples, 9, 56, 56)
    yield "_contrib_DeformableConvolution", [image, offsets, *weights], layer
    yield "_contrib_ModulatedDeformableConvolution", [image, offsets, mask, *weights], layer
    yield "im2col", [image], window
    yield "col2im", [(samples, 36, 56 * 56)], {**window, "output_size": (56, 56)}
    count = 64 * samples
    regions = boxes(count, before=(below(samples, count, 1),), size=56)
    maps = {"spatial_scale": 1, "output_dim": 2, "pooled_size": 4, "group_size": 4}
    yield "_contrib_PSROIPooling", [image, regions], maps
    shifted = {**maps, "sample_per_part": 4, "trans_std": 0.1}
    yield "_contrib_DeformablePSROIPooling", [image, regions, (count, 2, 4, 4)], shifted
    turned = boxes(count, before=(below(samples, count, 1), below(56, count, 1)), size=20)
    yield "_contrib_RROIAlign", [image, turned], {"pooled_size": (7, 7), "spatial_scale": 1}
    heads = [(samples, 24, 38, 38), (samples, 48, 38, 38)]
    yield (
        "_contrib_MultiProposal",
        [*heads, lambda _: np.array([[600, 600, 1]] * samples, "f4")],
        {},
    )
    pairs = (samples, 25000)
    yield (
        "_contrib_box_encode",
        [pairs, below(8, *pairs), boxes(*pairs), boxes(samples, 8), (4,), (4,)],
        {},
    )
    yield "_contrib_bipartite_matching", [(samples, 1000, 100)], {"threshold": 0.5}


def linear_algebra(samples: int) -> Iterator[Request]:
    stack = (25 * samples, 64, 64)

    def definite(random: Any) -> Any:
        half = random.random(stack) / 64
        return (half + half.swapaxes(1, 2) + np.diag(np.linspace(1, 2, 64))).astype("f4")

    names = "potrf potri inverse det slogdet syevd gelqf syrk sumlogdiag extractdiag extracttrian"
    yield from ((f"_linalg_{name}", [definite], {}) for name in names.split())
    names = "eigh eigvalsh eig eigvals svd pinv_scalar_rcond tril"
    yield from ((f"_npi_{name}", [definite], {}) for name in names.split())
    for name in ("_linalg_trmm", "_linalg_trsm", "_npi_solve"):
        yield name, [definite, stack], {}
    yield "_linalg_gemm", [stack] * 3, {}
    yield "_linalg_makediag", [stack[:2]], {}
    yield "_linalg_maketrian", [(stack[0], 2080)], {}
    yield "_npi_einsum", [stack, stack], {"subscripts": "bij,bkj->bik", "num_args": 2}
    yield "_npi_tensordot_int_axes", [stack, (64, 64)], {"axes": 1}
    yield "khatri_rao", [stack[:2], (64, 64)], {"num_args": 2}
    yield "_np_trace", [(64, 64, stack[0])], {}


def numpys_rest(rows: Shape) -> Iterator[Request]:
    count, width = rows
    whole = typed(below(100, *rows), "i4")
    names = (
        "gamma gammaln erfinv softmin nanprod _npi_nan_to_num _npi_diff _npi_ediff1d _npx_nonzero"
    )
    yield from ((name, [rows], {}) for name in [*names.split(), "_contrib_index_array"])
    yield from ((f"_npi_{name}", [rows, rows], {}) for name in ("arctan2", "copysign", "ldexp"))
    yield from ((f"_npi_{name}", [whole, whole], {}) for name in ("lcm", "bitwise_and"))
    yield from ((f"_npi_{name}", [whole], {}) for name in ("bitwise_not", "unique"))
    yield "_contrib_quadratic", [rows], {"a": 1}
    yield "_contrib_allclose", [below(1, *rows)] * 2, {}
    yield "_npi_polyval", [(6,), rows], {}
    yield "_npi_average", [rows, rows], {"axis": (1,)}
    yield "_npi_percentile", [rows], {"q_scalar": 30, "axis": (1,)}
    yield "_histogram", [rows], {"bin_cnt": 50, "range": (0, 1)}
    yield "_npi_bincount", [typed(below(100, count * width), "i8")], {}
    yield "_contrib_boolean_mask", [rows, below(2, count)], {}
    yield "_np_roll", [rows], {"shift": 3, "axis": 1}
    yield "_npi_rot90", [rows], {"axes": (0, 1)}
    yield "_npi_delete", [rows], {"int_ind": 3, "axis": 1}
    yield "_npi_insert_scalar", [rows, (1, count)], {"int_ind": 3, "axis": 1}
    yield "_slice_assign_scalar", [rows], {"begin": (1, 8), "end": (-1, 400), "scalar": 1}
    yield "scatter_nd", [(count * width,), below(128, 2, count * width)], {"shape": rows}
    yield "_contrib_index_copy", [rows, below(count, 64), (64, width)], {}
    yield "_ravel_multi_index", [below(128, 2, count * width)], {"shape": rows}
    yield "_unravel_index", [below(10000, count * width)], {"shape": rows}
