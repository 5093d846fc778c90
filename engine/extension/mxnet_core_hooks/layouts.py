"""Takes weights out of oneDNN's layout, where a call of one of MXNet's own layers leaves them.

MXNet would otherwise copy each of them to row-major order on every call of the core.
"""

import ctypes
from typing import Any, Iterable

from mxnet.base import _LIB, check_call


def make_row_major(arrays: Iterable[Any]) -> None:
    for array in arrays:
        if array.stype != "default" or array.ndim < 2:
            continue
        # The layer that reads the array queues the change of layout, so wait for both.
        for _ in range(2):
            check_call(_LIB.MXNDArrayWaitToWrite(array.handle))
        # Asking for its address converts it in place.
        check_call(_LIB.MXNDArrayGetData(array.handle, ctypes.byref(ctypes.c_void_p())))
