"""What stock cannot run on a processor, gets wrong, or leaves open, against the definitions."""

import json
import pickle

import numpy as np
import pytest
from check_inference_operators import export_of
from exports import largest_error
from harness import mx, normal

import mxnet_core


def run(op, inputs, outputs=1, **attributes):
    nodes = [{"op": "null", "name": f"data{i}", "inputs": []} for i in range(len(inputs))]
    node = {"op": op, "name": "it", "inputs": [[i, 0] for i in range(len(inputs))]}
    nodes.append(node | {"attrs": {key: str(value) for key, value in attributes.items()}})
    graph = {"nodes": nodes, "heads": [[len(inputs), i] for i in range(outputs)]}
    return mxnet_core.Model.from_memory(json.dumps(graph)).run(*inputs)


@pytest.mark.parametrize("directions", [1, 2])
@pytest.mark.parametrize(("mode", "gates"), [("lstm", 4), ("gru", 3), ("rnn_tanh", 1)])
def test_an_rnn_with_lengths_runs_each_sample_as_far_as_its_own(mode, gates, directions):
    count = directions * gates * 4 * (5 + 4 * directions + 2 * (4 + 2))
    x, weights, *states = normal((6, 3, 5), count, *[(2 * directions, 3, 4)] * (1 + (gates == 4)))
    options = {"mode": mode, "state_size": 4, "num_layers": 2, "state_outputs": True}
    options["bidirectional"] = directions == 2
    lengths = np.int32([6, 1, 4])
    out, *last = run(
        "RNN",
        [x, weights / 2, *states, lengths],
        1 + len(states),
        use_sequence_length=True,
        **options,
    )
    for i, length in enumerate(lengths):
        alone = [x[:length, [i]], weights / 2, *(state[:, [i]] for state in states)]
        ours = [out[:length, [i]], *(state[:, [i]] for state in last)]
        assert largest_error(ours, export_of("RNN", alone, options).on_stock()) < 1e-5
        assert not out[length:, i].any()


def test_an_lstm_clips_its_cell():
    x, weights, h, c = normal((6, 3, 5), 16 * 11, (1, 3, 4), (1, 3, 4))
    options = {"mode": "lstm", "state_size": 4, "num_layers": 1}
    [ours] = run(
        "RNN", [x, weights, h, c], lstm_state_clip_min=-0.3, lstm_state_clip_max=0.4, **options
    )
    w, u, biases = np.split(weights, [80, 144])
    for step, expected in zip(x, ours, strict=True):
        sums = step @ w.reshape(16, 5).T + h[0] @ u.reshape(16, 4).T + biases.reshape(2, 16).sum(0)
        i, f, _, o = np.split(1 / (1 + np.exp(-sums)), 4, 1)
        c = np.clip(f * c + i * np.tanh(sums[:, 8:12]), -0.3, 0.4)
        h = o * np.tanh(c)
        np.testing.assert_allclose(h[0], expected, atol=1e-5)


@pytest.mark.parametrize("layout", ["NWC", "NHWC", "NDHWC"])
@pytest.mark.parametrize("op", ["Convolution", "Deconvolution"])
def test_layers_with_the_channels_last(op, layout):
    axes = min(len(layout) - 2, 3)
    if op == "Deconvolution" and axes == 3:
        axes, layout = 2, "NHWC"
    filters = (6, 4) if op == "Convolution" else (4, 6)
    given = normal((2, 4, *[5] * axes), (*filters, *range(1, axes + 1)), 6)
    options = {"kernel": given[1].shape[2:], "num_filter": 6, "no_bias": False}
    [stock] = export_of(op, given, options).on_stock()
    turned = [np.moveaxis(one, 1, -1) for one in given[:2]]
    ours = run(op, [*turned, given[2]], layout=layout, **options)
    assert largest_error(ours, [np.moveaxis(stock, 1, -1)]) < 1e-5


def test_decompositions_whose_signs_are_open():
    a, wide = normal((3, 5, 5), (3, 4, 6))
    symmetric = a + a.swapaxes(1, 2)
    for op in "_npi_eigh", "_npi_eig":
        values, vectors = run(op, [symmetric], 2)
        np.testing.assert_allclose(symmetric @ vectors, vectors * values[:, None], atol=1e-4)
        np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    [values] = run("_npi_eigvals", [np.triu(a)])
    np.testing.assert_allclose(np.sort(values), np.sort(a.diagonal(0, 1, 2)), atol=1e-4)
    with pytest.raises(ValueError, match="complex eigenvalues"):
        run("_npi_eigvals", [np.float32([[0, 1], [-1, 0]])])
    u, values, v = run("_npi_svd", [wide], 3)
    np.testing.assert_allclose(u * values[:, None] @ v, wide, atol=1e-5)
    np.testing.assert_allclose(values, np.linalg.svd(wide)[1], atol=1e-5)


def test_a_singular_matrix_is_an_error_and_a_nan_stays_in_its_own():
    with pytest.raises(ValueError, match="is singular"):
        run("_linalg_inverse", [np.ones((2, 2))])
    assert run("_linalg_det", [np.ones((2, 2))])[0] == 0
    [both] = run("_linalg_potrf", [np.float32([[[4]], [[np.nan]]])])
    np.testing.assert_array_equal(both.ravel(), [2, np.nan])


@pytest.mark.parametrize("kind", range(5))
def test_a_resized_picture_of_bytes_is_within_one_of_stocks(kind):
    picture = np.random.default_rng(kind).integers(0, 256, (17, 23, 3), "u1")
    export = export_of("_image_resize", [picture], {"size": (9, 31), "interp": kind})
    [ours], [stock] = export.on_the_library(), export.on_stock()
    assert ours.dtype == "uint8"
    assert abs(ours.astype(int) - stock).max() <= 1


@pytest.mark.parametrize("axis", [0, 1, None])
def test_delete_is_numpys(axis):
    [x] = normal((4, 5))
    for given, index in ({"int_ind": -2}, -2), ({"start": 3, "step": -2}, slice(3, None, -2)):
        [ours] = run("_npi_delete", [x], axis=axis, **given)
        np.testing.assert_array_equal(ours, np.delete(x, index, axis))
    [ours] = run("_npi_delete", [x, np.int64([2, 0, 2, 99])], axis=axis)
    np.testing.assert_array_equal(ours, np.delete(x, [0, 2], axis))


def test_small_operators():
    x = np.float32([[1, 2], [3, 4]])
    [out] = run("_scatter_set_nd", [x, np.float32([9]), np.int32([[1], [0]])], shape=(2, 2))
    assert out.tolist() == [[1, 2], [9, 4]]
    assert [run("_contrib_allclose", [x, x + gap], atol=0.1)[0].item() for gap in (0.05, 0.2)] == [
        1,
        0,
    ]
    assert run("_copyto", [x])[0].tolist() == x.tolist()
    [out] = run("_npi_boolean_mask_assign_scalar", [x, x > 2], value=7, start_axis=0)
    assert out.tolist() == [[1, 2], [7, 7]]
    [out] = run("_npi_boolean_mask_assign_tensor", [x, x[0] > 1, -x[:, :1]], start_axis=1)
    assert out.tolist() == [[1, -1], [3, -3]]
    assert run("_image_flip_left_right", [np.uint8([[[1], [2], [3]]])])[0].ravel().tolist() == [
        3,
        2,
        1,
    ]
    # Stock ignores the bounds.
    [density] = run("_random_pdf_uniform", [x[:1], np.float32([1.5]), np.float32([5.5])])
    assert density.tolist() == [[0, 0.25]]
    with pytest.raises(ValueError, match="must be small"):
        run("_npx_constraint_check", [x < 4], msg="must be small")


def test_the_custom_nodes_that_mx_np_exports():
    x, np_of = np.arange(6, dtype="i4").reshape(2, 3), mx.sym.np
    with mx.np_shape():
        data = mx.sym.var("data", dtype="int32").as_np_ndarray()
        made = np_of.resize(data, (4, 4)), np_of.unravel_index(data, (3, 2)), np_of.empty_like(data)
        model = mxnet_core.Model.from_memory(mx.sym.Group(made).tojson())
    for one in model, pickle.loads(pickle.dumps(model)):
        resized, places, empty = one.run(x)
        np.testing.assert_array_equal(resized, np.resize(x, (4, 4)))
        np.testing.assert_array_equal(places, np.unravel_index(x, (3, 2)))
        assert (empty.shape, empty.dtype) == (x.shape, x.dtype)
