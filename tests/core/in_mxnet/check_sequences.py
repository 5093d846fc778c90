"""Random sequences of use, of a model on the core and of the same model in stock MXNet."""

import contextlib
import tempfile
import warnings

import numpy as np
from draws import Draw
from harness import FLAGS, mx
from tangles import Tangle, array, assert_close, each_case, stock_runs, widened

# Dropout's masks are not stock's. So a model drops only this many ones, which end its output.
PROBES = 64


class User:
    """Takes steps with one model, and notes all that it sees. Both users draw the same steps."""

    def __init__(self, seed, core, dtype="float32"):
        self.draw = draw = Draw(seed)
        self.core, self.dtype = core, dtype
        self.adds, learning = draw.pick((False, True), (False, False), (True, False))
        # Some of stock's operators write where they were asked to add, so its user does the adding.
        self.request = "add" if self.adds and core else "write"
        with mx.name.NameManager():
            self.tangle = Tangle(draw, draw.pick(1, 3, 6), dropout=False, learning=learning)
            dropped = mx.sym.Dropout(mx.sym.var("probe").relu())
            model = mx.sym.concat(self.tangle.values[-1].flatten(), dropped)
        self.symbol = model if dtype == "float32" else widened(model)
        self.data = [name for name in self.tangle.data if name in model.list_inputs()] + ["probe"]
        self.inputs = [mx.sym.var(name, dtype=self.dtype) for name in self.data]
        self.weights = [name for name in model.list_inputs() if name not in self.data]
        self.batch, self.seen, self.sums = draw.pick(2, 3, 5), [], {}

    def value(self, name):
        ones = name == "probe"
        value = np.ones((self.batch, PROBES)) if ones else self.tangle.array(name, self.batch)
        return array(value.astype(self.dtype))

    def head(self, out):
        head = self.draw.normal(out.shape).astype(self.dtype)
        head[:, -PROBES:] = 1
        return array(head)

    def see_output(self, out):
        assert out.dtype == np.dtype(self.dtype)
        values = out.asnumpy()
        self.seen += [values[:, :-PROBES], np.unique(values[:, -PROBES:])]
        return values[:, -PROBES:]

    def see(self, arrays):
        self.seen += [one.asnumpy() for one in arrays]

    def summed(self, name, term):
        self.sums[name] = term + self.sums.get(name, 0) * self.adds
        return self.sums[name]

    def see_gradients(self, gradients):
        for name, gradient in gradients.items():
            values = gradient.asnumpy()
            self.seen.append(values if self.core else self.summed(name, values))

    def change(self, weight, name):
        """One element, in each way that an array can be written."""
        values = weight.asnumpy()
        values.flat[self.draw.random.integers(values.size)] += 0.5
        self.draw.pick(
            lambda: weight.__setitem__(slice(None), values),
            lambda: array(values).copyto(weight),
            lambda: weight.__imul__(1.1),
            lambda: mx.nd.sgd_update(weight, self.value(name).abs(), lr=-0.1, out=weight),
        )()

    def run(self):
        steps = self.start()
        for _ in range(self.draw.pick(3, 6, 10)):
            self.draw.pick(*steps)()
        return self.seen


class OfBlock(User):
    def start(self):
        self.load(self.symbol, self.value)
        self.compile()
        rare = (self.compile, self.reload, self.zero_grad, self.resize, self.resize)
        steps = (self.predict, self.predict, self.train, self.train, self.change_weight)
        return (*steps, lambda: self.draw.pick(*rare)())

    def load(self, symbol, value):
        self.block = mx.gluon.SymbolBlock(symbol, self.inputs)
        for name, parameter in self.block.collect_params().items():
            parameter._load_init(value(name), mx.cpu(), cast_dtype=True, dtype_source="saved")
            if parameter.grad_req != "null":
                parameter.grad_req = self.request
        self.parameters, self.sums = self.block.collect_params(), {}

    def zero_grad(self):
        self.parameters.zero_grad()
        self.sums = {}

    def flags(self):
        """With static_shape, stock loses gradients after a step that called the block twice."""
        return self.draw.pick(*FLAGS) | ({} if self.core else {"static_shape": False})

    def compile(self):
        flags, inputs = self.flags(), list(map(self.value, self.data))
        if self.core:
            self.block.optimize_for(*inputs, backend="core", **flags)
        else:
            self.block.hybridize(**flags)

    def reload(self):
        self.predict()
        with tempfile.TemporaryDirectory() as folder:
            self.block.export(f"{folder}/net")
            symbol = mx.sym.load(f"{folder}/net-symbol.json")
        self.load(symbol, lambda name: self.parameters[name].data().copy())
        self.block.hybridize(**self.flags())

    def resize(self):
        self.batch = self.draw.pick(2, 3, 5)

    def change_weight(self):
        if self.weights:
            name = self.draw.pick(*self.weights)
            self.change(self.parameters[name].data(), name)

    def predict(self):
        with self.draw.pick(
            contextlib.nullcontext, contextlib.nullcontext, mx.autograd.train_mode
        )():
            self.see_output(self.block(*map(self.value, self.data)))
        self.see(self.parameters[name].data() for name in self.weights)

    def train(self):
        """The block may be called twice, and predict in between, before one backward pass."""
        training, calls = self.draw.pick(True, True, False), []
        for _ in range(self.draw.pick(1, 1, 2)):
            inputs = list(map(self.value, self.data))
            for one in inputs:
                one.attach_grad(self.request)
                one.grad[:] = 1
            with mx.autograd.record(train_mode=training):
                out = self.block(*inputs)
            calls.append((inputs, out, self.see_output(out)))
            if self.draw.pick(True, False, False):
                self.predict()
        outs = [out for _, out, _ in calls]
        mx.autograd.backward(outs, list(map(self.head, outs)), train_mode=training)
        for (*inputs, probe), _, mask in calls:
            self.see(one.grad - (self.request == "add") for one in inputs)
            self.seen.append(probe.grad.asnumpy() - (self.request == "add") - mask)
        self.see_gradients(
            {k: v.grad() for k, v in self.parameters.items() if v.grad_req != "null"}
        )
        self.see(self.parameters[name].data() for name in self.weights)


class OfExecutor(User):
    def start(self):
        arrays = {name: self.value(name) for name in self.data + self.weights}
        symbol, given = self.symbol, self.draw.pick((), (arrays, arrays))
        symbol = symbol.optimize_for("core", *given) if self.core else symbol
        self.learns = self.draw.pick(True, True, False)
        grads = {name: arrays[name] * 0 for name in symbol.list_arguments()}
        request = self.request if self.learns else "null"
        self.executor = symbol.bind(mx.cpu(), arrays, grads, request, arrays)
        return self.forward, self.forward, self.train, self.train, self.change_weight, self.resize

    def arrays(self):
        return {**self.executor.arg_dict, **self.executor.aux_dict}

    def resize(self):
        self.batch = self.draw.pick(2, 3, 5)
        shapes = {name: (self.batch, *self.arrays()[name].shape[1:]) for name in self.data}
        self.executor = self.executor.reshape(allow_up_sizing=True, **shapes)
        for grad in filter(lambda one: one is not None, self.executor.grad_arrays):
            grad[:] = 0
        self.sums = {}

    def change_weight(self):
        if self.weights:
            name = self.draw.pick(*self.weights)
            self.change(self.arrays()[name], name)

    def forward(self, training=None):
        training = self.draw.flag() if training is None else training
        (out,) = self.executor.forward(training, **{name: self.value(name) for name in self.data})
        self.see(self.arrays()[name] for name in self.weights)
        return self.see_output(out)

    def train(self):
        mask = self.forward(True)
        if not self.learns:
            return
        self.executor.backward(self.head(self.executor.outputs[0]))
        grads = dict(self.executor.grad_dict)
        masks = self.summed("probe", mask) if self.core else mask
        self.seen.append(grads.pop("probe").asnumpy() - masks)
        self.see_gradients(grads)
        self.see(self.arrays()[name] for name in self.weights)


def check(seed):
    user = (OfBlock, OfExecutor)[seed % 2]
    with stock_runs():
        stock = user(seed, core=False, dtype="float64").run()
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "mxnet-core leaves")
            ours = user(seed, core=True).run()
    except mx.MXNetError:
        # What is left to stock meets the faults of its oneDNN path.
        with stock_runs():
            user(seed, core=False).run()
        raise
    assert_close(ours, stock, user.__name__)


def test_sequences_of_use():
    each_case(check)
