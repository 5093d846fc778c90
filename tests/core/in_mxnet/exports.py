"""A model as its two files, and what stock MXNet and the library make of it."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import mxnet as mx
import numpy as np


def on_mxnet(array):
    with mx.np_shape(mx.is_np_shape() or array.size == 0 or array.ndim == 0):
        return mx.nd.array(array, dtype=array.dtype)


def saved(arrays):
    """The bytes of mx.nd.save, which writes a sparse array's size without waiting for it."""
    mx.nd.waitall()
    with tempfile.NamedTemporaryFile() as file:
        mx.nd.save(file.name, arrays)
        return Path(file.name).read_bytes()


def loaded(content):
    return mx.nd.load_frombuffer(content) if content else {}


@dataclass
class Export:
    symbol: str
    params: bytes
    inputs: dict
    numpy: bool = False

    @classmethod
    def of_symbol(cls, symbol, inputs, params=None):
        kinds = dict.fromkeys(symbol.list_auxiliary_states(), "aux")
        named = {
            f"{kinds.get(name, 'arg')}:{name}": mx.nd.array(one, dtype=one.dtype)
            for name, one in (params or {}).items()
        }
        return cls(symbol.tojson(remove_amp_cast=False), saved(named) if named else b"", inputs)

    @classmethod
    def of_block(cls, block, *inputs):
        numpy = mx.util.is_np_array()
        block.hybridize()
        block(*(on_mxnet(one).as_np_ndarray() if numpy else on_mxnet(one) for one in inputs))
        with tempfile.TemporaryDirectory() as folder:
            block.export(f"{folder}/model", remove_amp_cast=False)
            symbol, params = (
                Path(folder, f"model-{end}") for end in ("symbol.json", "0000.params")
            )
            names = ["data"] if len(inputs) == 1 else [f"data{i}" for i in range(len(inputs))]
            return cls(
                symbol.read_text(),
                params.read_bytes(),
                dict(zip(names, inputs, strict=True)),
                numpy,
            )

    def arrays(self):
        arrays = {k.split(":")[-1]: v for k, v in (loaded(self.params) or {}).items()}
        return arrays | {name: on_mxnet(one) for name, one in self.inputs.items()}

    def executor(self, backend=None):
        """A label that is not given is zeros."""
        with mx.np_shape(self.numpy):
            symbol, arrays = mx.sym.load_json(self.symbol), self.arrays()
            names = symbol.list_arguments()
            if set(names) - set(arrays):
                shapes, _, _ = symbol.infer_shape(
                    **{k: arrays[k].shape for k in names if k in arrays}
                )
                arrays = {
                    name: mx.nd.zeros(shape) for name, shape in zip(names, shapes, strict=True)
                } | arrays
            symbol = symbol.optimize_for(backend) if backend else symbol
            return symbol.bind(mx.cpu(), arrays, aux_states=arrays, grad_req="null")

    def is_dynamic(self):
        ops = "boolean_mask|nonzero|unique|bincount|while_loop|cond"
        return bool(re.search(rf'"op": "\w*_({ops})"', self.symbol))

    def on_stock(self, backend=None):
        with mx.np_shape(self.numpy):
            if self.is_dynamic():
                # An executor would give empty arrays.
                symbol, arrays = mx.sym.load_json(self.symbol), self.arrays()
                call = mx.nd.CachedOp(symbol := symbol.optimize_for(backend) if backend else symbol)
                outputs = call(*(arrays[name] for name in symbol.list_inputs()))
                return [
                    out.asnumpy() for out in (outputs if isinstance(outputs, list) else [outputs])
                ]
            return [out.asnumpy() for out in self.executor(backend).forward()]

    def model(self, **options):
        import mxnet_core

        return mxnet_core.Model.from_memory(self.symbol, self.params, **options)

    def on_the_library(self):
        return self.model().run(**self.inputs)

    def write(self, folder):
        """As tests/consumers/model/replay.cc reads it."""
        folder.mkdir(parents=True)
        (folder / "model-symbol.json").write_text(self.symbol)
        (folder / "model-0000.params").write_bytes(self.params or saved({}))
        expected = self.on_stock()
        with mx.np_shape(self.numpy):
            (folder / "inputs.params").write_bytes(
                saved({k: on_mxnet(v) for k, v in self.inputs.items()})
            )
            (folder / "expected.params").write_bytes(saved(list(map(on_mxnet, expected))))


def largest_error(ours, stock):
    """Over all outputs, each relative to its largest value. Shapes and types must agree."""
    errors = [0.0]
    for a, b in zip(ours, stock, strict=True):
        assert (a.shape, a.dtype) == (b.shape, b.dtype)
        finite = np.isfinite(b)
        np.testing.assert_array_equal(a[~finite], b[~finite])
        a, b = a[finite].astype(float), b[finite].astype(float)
        assert np.isfinite(a).all()
        if b.size:
            errors.append(abs(a - b).max() / (abs(b).max() or 1))
    return max(errors)
