"""optimize_for(backend="core") against the same model in stock MXNet."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from draws import Draw
from harness import FLAGS, assert_same, block_of, compiled, mx, normal, operators

nn = mx.gluon.nn
SEEDS = range(int(os.environ.get("MXNET_CORE_SEEDS", "30")))


def arrays_for(symbol, seed=0, given=None, **shapes):
    draw = Draw(seed)
    arg_shapes, _, aux_shapes = symbol.infer_shape(**shapes)
    args = {
        name: draw.normal(shape, np.prod(shape[1:]) ** -0.5 if "weight" in name else 1)
        for name, shape in zip(symbol.list_arguments(), arg_shapes, strict=True)
    }
    aux = zip(symbol.list_auxiliary_states(), aux_shapes, strict=True)
    return args | (given or {}), {name: draw.uniform(shape, 0.5, 2) for name, shape in aux}


def bind(symbol, arrays, backend, grad_req="null", **options):
    args, aux = ({k: mx.nd.array(v, dtype=v.dtype) for k, v in part.items()} for part in arrays)
    if backend:
        symbol = symbol.optimize_for(backend, args, aux, **options)
    grads = {name: mx.nd.zeros_like(value) for name, value in args.items()}
    return symbol.bind(mx.cpu(), args, grads, grad_req, aux)


def outputs(executor):
    return [out.asnumpy() for out in executor.forward()]


def assert_agree(symbol, arrays):
    ours, expected = bind(symbol, arrays, "core"), outputs(bind(symbol, arrays, None))
    assert "_core_model" in operators(ours.get_optimized_symbol())
    # The second call runs on what the first has kept.
    for _ in range(2):
        assert_same(outputs(ours), expected, 2e-4)


def random_network(draw, shape=None):
    """Layers that keep the image's size, each reading any earlier ones. Two are outputs."""
    rank = draw.pick(1, 2, 2, 2, 2, 3)
    batch, channels = draw.pick(1, 2, 5), draw.pick(3, 8, 16)
    shape = shape or (batch, channels, *draw.ints(5, (40, 24, 7)[rank - 1], rank))
    rank = len(shape) - 2
    layers = [(mx.sym.var("data"), shape[1])]

    def window():
        size = draw.pick(1, 3, 3)
        return {"kernel": (size,) * rank, "pad": (size // 2,) * rank}

    def finish(x, channels):
        x = draw.pick(x, mx.sym.BatchNorm(x, fix_gamma=draw.flag()))
        x = draw.pick(x, x, mx.sym.Dropout(x))
        fitting = [other for other, count in layers if count == channels]
        if fitting and draw.flag():
            x = draw.pick(x + draw.pick(*fitting), mx.sym.broadcast_add(draw.pick(*fitting), x))
        leaky = mx.sym.LeakyReLU(x, act_type=draw.pick("leaky", "gelu", "elu"))
        return draw.pick(x, mx.sym.relu(x), mx.sym.relu(x), x.clip(0, 1.5), leaky, x.tanh() * 2)

    for _ in range(8):
        (x, channels), (other, more) = draw.pick(*layers[-2:]), draw.pick(*layers)
        kind = draw.pick("dense", "dense", "dense", "groups", "pool", "concat")
        if kind == "dense":
            channels = draw.pick(5, 8, 16, 16, 24, 32)
            x = mx.sym.Convolution(x, num_filter=channels, no_bias=draw.flag(), **window())
        elif kind == "groups":
            groups = draw.pick(channels, 2 - channels % 2)
            x = mx.sym.Convolution(x, num_filter=channels, num_group=groups, **window())
        elif kind == "pool":
            x = mx.sym.Pooling(x, pool_type=draw.pick("max", "avg"), **window())
        else:
            x, channels = mx.sym.concat(x, other), channels + more
        layers.append((finish(x, channels), channels))
    last = layers[-1][0]
    head = draw.pick(last, mx.sym.Pooling(last, global_pool=True, pool_type="avg"))
    scores = mx.sym.FullyConnected(head, num_hidden=7)
    return mx.sym.Group([scores, draw.pick(*layers[1:])[0]]), shape


@pytest.mark.parametrize("seed", SEEDS)
def test_random_networks(seed):
    symbol, shape = random_network(Draw(seed))
    assert set(operators(symbol.optimize_for("core", training=False))) == {"_core_model"}
    assert_agree(symbol, arrays_for(symbol, seed, data=shape))


@pytest.mark.parametrize("seed", SEEDS[:4])
def test_batches_that_run_in_slices(seed):
    symbol, shape = random_network(Draw(seed), (41, 16, 96, 80))
    assert_agree(symbol, arrays_for(symbol, seed, data=shape))


@pytest.mark.parametrize("seed", SEEDS)
def test_depthwise_layers(seed):
    draw = Draw(seed)
    channels, pad = draw.pick(8, 8, 24, 12), draw.ints(0, 2, 2)
    size = [int(draw.random.integers(max(1, 3 - 2 * side), 12)) for side in pad]
    window = {"kernel": (3, 3), "pad": pad, "stride": draw.ints(1, 3, 2)}
    x = mx.sym.Convolution(mx.sym.var("data"), num_filter=channels, num_group=channels, **window)
    x = draw.pick(x, mx.sym.BatchNorm(x, fix_gamma=False))
    symbol = draw.pick(x, x.relu(), x.clip(-0.5, 1))
    assert_agree(symbol, arrays_for(symbol, seed, data=(draw.pick(1, 3), channels, *size)))


@pytest.mark.parametrize("seed", SEEDS)
def test_attention(seed):
    draw = Draw(seed)
    heads = draw.ints(1, 3, draw.pick(1, 2))
    rows, columns = draw.pick(1, 7, 40, 130), draw.pick(2, 9, 64, 700)
    flips = [draw.flag() for _ in range(3)]
    sizes = [(rows, 5), (5, columns), (columns, 3)]
    shapes = {n: heads + s[:: -1 if f else 1] for n, s, f in zip("qkv", sizes, flips, strict=True)}
    q, k, v, mask, length = map(mx.sym.var, ("q", "k", "v", "mask", "length"))
    scores = mx.sym.batch_dot(q, k, transpose_a=flips[0], transpose_b=flips[1])
    scores = draw.pick(scores, scores / 3, scores * 0.5)
    if draw.flag():
        scores = mx.sym.broadcast_add(scores, mask)
        shapes["mask"] = tuple(draw.pick(1, extent) for extent in (*heads, rows, columns))
    given = {}
    if draw.flag():
        lengths = draw.random.integers(0, columns + 1, (*heads, rows))
        given["length"] = lengths.astype(draw.pick("int32", "int64"))
        shapes["length"] = lengths.shape
        shares = mx.sym.softmax(scores, length, use_length=True)
    else:
        shares = mx.sym.softmax(scores, axis=draw.pick(-1, -1, -2), temperature=draw.pick(1, 2))
    symbol = mx.sym.batch_dot(mx.sym.Dropout(shares), v, transpose_b=flips[2])
    assert_agree(symbol, arrays_for(symbol, seed, given, **shapes))


@pytest.mark.parametrize("seed", SEEDS)
def test_stacks_of_dense_layers(seed):
    draw = Draw(seed)
    shape = (draw.pick(1, 3, 40), draw.pick(1, 5, 33), draw.pick(7, 8, 48))
    layers = [(mx.sym.var("data"), shape[-1])]
    for _ in range(5):
        units = draw.pick(7, 8, 48, 48)
        x = mx.sym.FullyConnected(layers[-1][0], num_hidden=units, flatten=False)
        x = draw.pick(x, *(x + other for other, width in layers if width == units))
        x = draw.pick(x, x, x.relu(), mx.sym.LeakyReLU(x, act_type="gelu"), mx.sym.LayerNorm(x))
        layers.append((x, units))
    scores = mx.sym.FullyConnected(layers[-1][0], num_hidden=8)
    symbol = mx.sym.Group([scores, draw.pick(*layers[1:])[0]])
    assert_agree(symbol, arrays_for(symbol, seed, data=shape))


def test_a_sum_that_enlarges_the_result_is_not_fused():
    layer = mx.sym.FullyConnected(mx.sym.var("x"), num_hidden=4)
    symbol = mx.sym.broadcast_add(layer, mx.sym.var("y")).relu()
    assert_agree(symbol, arrays_for(symbol, x=(1, 3), y=(5, 4)))


def test_what_the_core_lacks_is_left_to_stock():
    x = mx.sym.var("x")
    wide = mx.sym.exp(mx.sym.cast(x, "float64")).astype("float32")
    symbol = mx.sym.LeakyReLU(
        mx.sym._internal._scatter_plus_scalar(x.tanh(), scalar=1) + wide, act_type="rrelu"
    )[0].relu()
    arrays = arrays_for(symbol, x=(3, 4))
    moved = symbol.optimize_for("core", {"x": mx.nd.ones((3, 4))})
    assert set(operators(moved)) == {
        "_core_model",
        "_scatter_plus_scalar",
        "Cast",
        "exp",
        "LeakyReLU",
    }
    assert_agree(symbol, arrays)


def test_nodes_that_share_a_name():
    symbol = mx.sym.exp(mx.sym.var("x"), name="twin")
    symbol = mx.sym._internal._scatter_plus_scalar(symbol, scalar=1, name="twin").tanh()
    assert_agree(symbol, arrays_for(symbol, x=(3, 4)))


def test_an_unknown_option_is_an_error():
    with pytest.raises(mx.MXNetError, match="the attribute trainig is not supported"):
        mx.sym.var("x").exp().optimize_for("core", trainig=True)


def small_network(backend=None, **mode):
    mx.random.seed(4)
    network = nn.HybridSequential(prefix="net_")
    with network.name_scope():
        network.add(nn.Conv2D(16, 3), nn.BatchNorm(), nn.Activation("relu"), nn.Conv2D(32, 3))
        network.add(nn.Conv2D(32, 3, padding=1, groups=32), nn.BatchNorm(), nn.MaxPool2D())
        network.add(nn.Dense(40, flatten=False), nn.Dense(3))
    network.initialize(mx.init.Xavier())
    x = mx.nd.array(normal((2, 3, 16, 16))[0])
    network(x)
    if backend:
        network.optimize_for(x, backend=backend, **mode)
    return network, x


@pytest.mark.parametrize("mode", FLAGS)
def test_weights_that_change_take_effect(mode):
    (ours, x), (stock, _) = small_network("core", **mode), small_network()
    before = ours(x).asnumpy()
    for name in ours.collect_params():
        for network in ours, stock:
            # One element, which no sample of the weights would meet.
            parameter = network.collect_params()[name]
            changed = parameter.data().asnumpy()
            changed.flat[-2] += 0.5
            parameter.set_data(mx.nd.array(changed))
        after = ours(x).asnumpy()
        assert_same([after], [stock(x).asnumpy()])
    assert abs(after - before).max() > 0.01


@pytest.mark.parametrize("flags", FLAGS)
def test_weights_that_are_an_input(flags):
    """Each new array has the address of the one before, and differs from it in one row."""
    block = block_of(lambda front, x, w: front.FullyConnected(x, w, no_bias=True, num_hidden=64))
    x, ones = mx.nd.ones((32, 64)), mx.nd.ones((64, 64))
    compiled(block, True, x, ones, **flags)

    def without(unit):
        weight = ones.copy()
        weight[unit] = 0
        return block(x, weight).asnumpy()[0].argmin()

    assert list(map(without, range(64))) == list(range(64))


def test_weights_that_are_written_through_shared_memory():
    weight = np.ones((64, 64), np.float32)
    arrays = [mx.nd.ones((32, 64)), mx.nd.from_numpy(weight[:], zero_copy=True)]
    symbol = mx.sym.FullyConnected(mx.sym.var("x"), no_bias=True, num_hidden=64)
    executor = symbol.optimize_for("core").bind(mx.cpu(), arrays)
    for unit in range(8):
        weight[unit, 9] = 2
        assert outputs(executor)[0][0, unit] == 65


def test_weights_that_are_being_initialised_keep_their_values():
    """MXNet's own optimize_for touches them without waiting, and now and then loses them."""
    symbol = mx.sym.var("x") * mx.sym.var("weight")
    for _ in range(200):
        weight = mx.nd.dot(mx.nd.ones((64, 64)), mx.nd.ones((64, 64)))
        symbol.optimize_for("core", {"x": weight, "weight": weight})
        assert (weight.asnumpy() == 64).all()


def test_new_weights_at_the_address_of_freed_ones_take_effect():
    symbol = mx.sym.Convolution(mx.sym.var("data"), kernel=(1, 1), num_filter=64, name="c")
    args, _ = arrays_for(symbol, data=(1, 64, 4, 4))
    moved = symbol.optimize_for("core")
    for _ in range(10):
        args["c_weight"][-1, -2] += 1
        assert_same(outputs(bind(moved, (args, {}), None)), outputs(bind(symbol, (args, {}), None)))
        mx.nd.waitall()


@pytest.mark.parametrize("mode", FLAGS)
def test_training_follows_stock(mode):
    def train(network, x):
        trainer = mx.gluon.Trainer(network.collect_params(), "sgd", {"learning_rate": 0.002})
        results = []
        for _ in range(4):
            with mx.autograd.record():
                loss = (network(x) ** 2).sum()
            loss.backward()
            trainer.step(2)
            results += [loss.asnumpy(), network(x).asnumpy()]
        return results

    assert_same(train(*small_network("core", **mode)), train(*small_network()), 1e-3)


def test_an_executor_trains():
    hidden = mx.sym.FullyConnected(mx.sym.var("x"), num_hidden=4)
    plain, normalised = hidden.tanh() * hidden, mx.sym.BatchNorm(hidden).tanh()

    def gradients(symbol, backend, **options):
        executor = bind(symbol, arrays_for(symbol, x=(5, 3)), backend, "write", **options)
        executor.forward(is_train=True)
        executor.backward(mx.nd.array(normal((5, 4))[0]))
        return [grad.asnumpy() for _, grad in sorted(executor.grad_dict.items())]

    assert_same(gradients(plain, "core"), gradients(plain, None))
    assert_same(gradients(normalised, "core", training=True), gradients(normalised, None))
    assert_same(gradients(normalised, "core"), gradients(normalised, None))


@pytest.mark.parametrize(
    ("layers", "shape"),
    [
        (lambda: [nn.Embedding(9, 5), mx.gluon.rnn.LSTM(6, 2, input_size=5), nn.Dense(2)], (4, 3)),
        (lambda: [mx.gluon.rnn.GRU(6, bidirectional=True, input_size=5), nn.GELU()], (4, 3, 5)),
        (lambda: [nn.Conv2DTranspose(8, 3, 2), nn.PReLU(), nn.InstanceNorm()], (2, 3, 5, 5)),
        (lambda: [nn.Conv1D(8, 3), nn.Swish(), nn.AvgPool1D(), nn.LayerNorm()], (2, 3, 9)),
    ],
)
def test_gluons_layers(layers, shape):
    network = nn.HybridSequential()
    network.add(*layers())
    network.initialize(mx.init.Normal(0.5))
    x = mx.nd.array(Draw(0).uniform(shape, 0, 8))
    expected = network(x).asnumpy()
    network.optimize_for(x, backend="core")
    assert "_core_model" in operators(network._cached_graph[1])
    assert_same([network(x).asnumpy()], [expected])


def test_a_block_takes_other_shapes_and_survives_export(tmp_path):
    (ours, x), (stock, _) = small_network("core"), small_network()
    ours.export(str(tmp_path / "net"))
    files = str(tmp_path / "net-symbol.json"), "data", str(tmp_path / "net-0000.params")
    loaded = mx.gluon.SymbolBlock.imports(*files)
    for batch in x, x[:1], x.tile((3, 1, 1, 1)):
        expected = stock(batch).asnumpy()
        assert_same([ours(batch).asnumpy(), loaded(batch).asnumpy()], [expected] * 2)


@pytest.mark.parametrize("flags", FLAGS)
def test_an_empty_batch_after_a_full_one(flags):
    """Many of stock's operators fail on one, so it stays on the core."""
    network = nn.HybridSequential()
    network.add(nn.Conv2D(8, 3), nn.MaxPool2D(), nn.Activation("tanh"), nn.Flatten(), nn.Dense(3))
    network.initialize()
    expected = network(mx.nd.ones((1, 2, 6, 6))).asnumpy()
    with mx.np_shape():
        compiled(network, True, mx.nd.ones((2, 2, 6, 6)), **flags)
        for batch in 2, 0, 2, 0:
            x = mx.nd.ones((batch, 2, 6, 6))
            assert_same([network(x).asnumpy()], [expected.repeat(batch, 0)])
            with mx.autograd.record():
                y = network(x)
            y.backward()
            assert_same([network[4].bias.grad().asnumpy()], [np.full(3, batch)])
        mx.nd.waitall()


def test_models_on_several_threads():
    symbol, shape = random_network(Draw(1))
    executors = [bind(symbol, arrays_for(symbol, seed, data=shape), "core") for seed in range(4)]
    alone = [outputs(executor)[0] for executor in executors]
    with ThreadPoolExecutor(4) as pool:
        together = pool.map(lambda one: [outputs(one)[0] for _ in range(20)], executors)
        for results, expected in zip(together, alone, strict=True):
            assert_same(results, [expected] * 20, 1e-6)


def test_memory_does_not_grow_with_changing_shapes():
    network = nn.HybridSequential()
    network.add(nn.Conv2D(16, 3), nn.Conv2D(16, 3), nn.GlobalAvgPool2D(), nn.Dense(3))
    network.initialize()
    network.optimize_for(mx.nd.ones((1, 8, 8, 8)), backend="core")

    def megabytes_after(calls):
        for call in calls:
            network(mx.nd.ones((1, 8, 6 + call % 59, 6 + call % 53))).wait_to_read()
        return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6

    # Each of these 3,000 shapes is new, and the first 1,500 fill every cache.
    full, later = megabytes_after(range(1500)), megabytes_after(range(1500, 3000))
    print(f"memory: {full:.0f} MB after 1,500 shapes, {later:.0f} MB after 3,000")
    assert later < full + 10
