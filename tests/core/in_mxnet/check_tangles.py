"""Tangled graphs under each option of optimize_for, against the same graphs in stock MXNet."""

import warnings

from draws import Draw
from harness import FLAGS, mx
from tangles import Tangle, array, assert_close, each_case, is_close, stock_runs, widened


def optimized(draw, symbol, values, fixed):
    arrays = {name: array(value) for name, value in values.items()}
    args = {name: arrays[name] for name in symbol.list_arguments()}
    aux = {name: arrays[name] for name in symbol.list_auxiliary_states()}
    some = {name: one for name, one in args.items() if draw.flag()}
    described = {
        "shape_dict": {name: one.shape for name, one in arrays.items()},
        "type_dict": dict.fromkeys(arrays, "float32"),
        "stype_dict": dict.fromkeys(arrays, "default"),
    }
    options = draw.pick(
        *({}, {"args": args, "aux": aux}, {"args": args, "aux": aux}, described),
        {"args": some or args, "aux": aux, **described},
        {"args": args, "aux": aux, "skip_infer": True, "ctx": mx.cpu()},
    )
    options |= draw.pick({}, {"dedup_subgraph": True}, {"dedup_subgraph": False})
    options |= {"training": False} if fixed else {}
    moved = symbol.optimize_for("core", **options)
    return draw.pick(
        *(lambda: moved,) * 3,
        lambda: moved.optimize_for("core"),
        lambda: mx.sym.load_json(moved.tojson()),
        lambda: symbol.get_backend_symbol("core"),
    )()


def in_an_executor(symbol, values, heads, request, simple):
    if simple:
        shapes = {name: value.shape for name, value in values.items()}
        wide = {name: value.dtype for name, value in values.items() if value.itemsize > 4}
        executor = symbol.simple_bind(mx.cpu(), request, wide or None, **shapes)
        for name, one in {**executor.arg_dict, **executor.aux_dict}.items():
            one[:] = values[name]
    else:
        args = [array(values[name]) for name in symbol.list_arguments()]
        aux = [array(values[name]) for name in symbol.list_auxiliary_states()]
        executor = symbol.bind(mx.cpu(), args, [one * 0 for one in args], request, aux)
    results = []
    for _ in range(2):
        results += [out.asnumpy() for out in executor.forward(is_train=request != "null")]
        if request != "null":
            executor.backward(list(map(array, heads)))
            results += [grad.asnumpy() for grad in executor.grad_arrays]
    return results, [one.asnumpy() for one in executor.aux_arrays]


def in_a_cached_op(symbol, values, heads, request, flags):
    cached = mx.nd.CachedOp(symbol, list(flags.items()))
    names, auxiliary = symbol.list_inputs(), symbol.list_auxiliary_states()
    arrays = [array(values[name]) for name in names]
    learnt = [one for one, name in zip(arrays, names, strict=True) if name not in auxiliary]
    for one in learnt * (request != "null"):
        one.attach_grad(request)
    results = []
    for _ in range(2):
        with mx.autograd.pause() if request == "null" else mx.autograd.record():
            outs = cached(*arrays)
        outs = outs if isinstance(outs, list) else [outs]
        results += [out.asnumpy() for out in outs]
        if request != "null":
            mx.autograd.backward(outs, list(map(array, heads)))
            results += [one.grad.asnumpy() for one in learnt]
    return results, [arrays[names.index(name)].asnumpy() for name in auxiliary]


def check(seed):
    draw = Draw(seed)
    request = draw.pick("null", "null", "write", "add")
    predicts, fixed = request == "null", draw.pick(False, False, True)
    # Dropout's masks are for check_sequences.py.
    modes = {"dropout": predicts, "learning": predicts or not fixed}
    tangle = Tangle(draw, draw.pick(2, 4, 8, 12, 20), **modes)
    symbol, batch = mx.sym.Group(tangle.outputs()), draw.pick(1, 2, 5)
    values = {name: tangle.array(name, batch) for name in symbol.list_inputs()}
    heads = [draw.normal((batch, *tangle.sample)) for _ in symbol]
    run, how = draw.pick((in_an_executor, draw.flag()), (in_a_cached_op, draw.pick(*FLAGS)))
    moved = optimized(draw, symbol, values, fixed)
    for listing in ("list_outputs", "list_arguments", "list_auxiliary_states"):
        assert getattr(moved, listing)() == getattr(symbol, listing)(), listing
    wide = {k: v.astype("float64") for k, v in values.items()}, [h.astype("float64") for h in heads]
    with stock_runs():
        stock, stock_statistics = run(widened(symbol), *wide, request, how)
    with warnings.catch_warnings(action="error"):  # That the model was left to stock.
        ours, statistics = run(moved, values, heads, request, how)
    if request == "add":
        # Some of stock's operators write where they were asked to add. The true sum is right too.
        half = len(stock) // 2
        for place in range(len(heads), half):
            if is_close(ours[half + place], 2 * stock[place]):
                stock[half + place] = 2 * stock[place]
    assert_close(ours + statistics, stock + stock_statistics, (run.__name__, how, request))


def test_tangled_graphs():
    each_case(check)
