"""MXNet as another language sees it. Importing this does not load the extension."""

import ctypes

import mxnet as mx


def as_another_language_would(symbol):
    """Symbol.optimize_for, through the C API alone."""
    out, unused = ctypes.c_void_p(), [ctypes.byref(ctypes.c_void_p()) for _ in range(6)]
    nothing = (0, None, 0, None, 0, None, None, 0, None, None, None, 0, None, None, 0, None, None)
    start = symbol.handle, b"core", 1, ctypes.byref(out)
    mx.base.check_call(mx.base._LIB.MXOptimizeForBackend(*start, *nothing, False, *unused))
    return mx.sym.Symbol(out)


def bound_past_the_hooks(symbol, request, **shapes):
    return mx.sym.Symbol.simple_bind.__wrapped__(symbol, mx.cpu(), request, **shapes)
