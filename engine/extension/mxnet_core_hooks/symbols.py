"""Hooks the symbol transforms: optimize_for, quantization and mixed precision."""

import functools
from typing import Any

import mxnet as mx
from mxnet.base import _LIB

from mxnet_core_hooks.passes import is_on_the_core, run_pass
from mxnet_core_hooks.ranks import require_ranks

BACKENDS = ("core", "stock")


def on_backend(
    symbol: Any,
    backend: str,
    args: Any = None,
    aux: Any = None,
    ctx: Any = None,
    shape_dict: Any = None,
    type_dict: Any = None,
    stype_dict: Any = None,
    skip_infer: bool = False,
    **options: Any,
) -> Any:
    """Takes Symbol.optimize_for's arguments. Nodes on sparse data go to MXNet at run time."""
    options["gradients"] = False  # Until it is bound or called with gradients.
    if skip_infer or not (args or aux):
        return run_pass(symbol, backend, options=options)
    known = set(symbol.list_inputs())
    arrays = {k: v for k, v in dict(args or {}, **(aux or {})).items() if k in known}
    shapes = {**(shape_dict or {}), **{name: one.shape for name, one in arrays.items()}}
    types = {**(type_dict or {}), **{name: one.dtype for name, one in arrays.items()}}
    # MXNet would take a missing type for float32, and many operators refuse a missing shape.
    if not all(name in types and name in shapes for name in known):
        return run_pass(symbol, backend, options=options)
    require_ranks(symbol, shapes)
    return run_pass(symbol, backend, shapes, types, options)


def for_our_backends(stock: Any) -> Any:
    @functools.wraps(stock)
    def method(self: Any, backend: str, *args: Any, **options: Any) -> Any:
        return (on_backend if backend in BACKENDS else stock)(self, backend, *args, **options)

    return method


def refusing(stock: Any, what: str) -> Any:
    def convert(handle: Any, *args: Any) -> Any:
        if is_on_the_core(handle):
            raise mx.MXNetError(
                what + " cannot see the operators of a model that is on the core. Convert the "
                'original model, or what symbol.optimize_for("stock") gives.'
            )
        return stock(handle, *args)

    return convert


def hook_symbols() -> None:
    symbol = mx.sym.Symbol
    symbol.optimize_for = for_our_backends(symbol.optimize_for)
    symbol.get_backend_symbol = for_our_backends(symbol.get_backend_symbol)
    _LIB.MXQuantizeSymbol = refusing(_LIB.MXQuantizeSymbol, "Quantization")
    _LIB.MXReducePrecisionSymbol = refusing(_LIB.MXReducePrecisionSymbol, "AMP")
