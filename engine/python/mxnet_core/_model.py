import ctypes
import itertools
import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mxnet_core import _binding as binding

File = str | os.PathLike[str]
Sample = Mapping[str, ArrayLike] | tuple[ArrayLike, ...] | NDArray[Any]
Precision = Literal["float32", "bfloat16", "fastest"] | None
# In the order of the enumeration in model.h.
PRECISIONS = (None, "float32", "bfloat16", "fastest")
INPUTS, OUTPUTS, WARNINGS = range(3)


def as_list(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def as_count(threads: int) -> int:
    """Check the range, since ctypes would silently truncate to 32 bits."""
    if not -(2**31) <= threads < 2**31:
        raise ValueError(f"threads is {threads}")
    return threads


class Model:
    """A model that MXNet exported. Any number of threads may run it at once.

    A bad file or input raises ValueError, and a file that cannot be read OSError.
    """

    input_names: list[str]
    output_names: list[str]
    threads: int

    def __init__(
        self,
        symbol: File,
        params: File | None = None,
        *,
        threads: int = 0,
        inputs: Iterable[str] = (),
        outputs: Iterable[str] = (),
        precision: Precision = None,
    ) -> None:
        """Load NAME-symbol.json and NAME-0000.params.

        threads: per call. 0 means OMP_NUM_THREADS or, if that is unset, the usable physical cores.
            In that last case a call uses fewer while other processes or calls keep cores busy.
        inputs: variables to treat as inputs, even if the parameter file has them or they look like
            weights.
        outputs: nodes, or outputs such as "flatten0_output", in place of the model's own.
        precision: "float32" accepts a model that has float64, and computes it in float32.
            "bfloat16" also multiplies in that type, with float32 sums, and is an error on a
            processor without it. "fastest" is "bfloat16" where possible, and otherwise "float32".
        """
        files = binding.encoded(symbol), binding.encoded(params or "")
        self._load(True, *files, threads, inputs, outputs, precision)

    @classmethod
    def from_memory(
        cls,
        symbol: str | bytes,
        params: bytes = b"",
        *,
        threads: int = 0,
        inputs: Iterable[str] = (),
        outputs: Iterable[str] = (),
        precision: Precision = None,
    ) -> "Model":
        """Load from the contents of the symbol file and the parameter file."""
        model = cls.__new__(cls)
        text = symbol.encode() if isinstance(symbol, str) else symbol
        model._load(False, bytes(text), bytes(params), threads, inputs, outputs, precision)
        return model

    def run(self, /, *arrays: ArrayLike, **named: ArrayLike) -> list[NDArray[Any]]:
        """Run the model on inputs given by name, or in the order of `input_names`."""
        results: list[NDArray[Any]] = []
        status, main = binding.NEEDS_CONVERSION, binding.on_main_thread()
        # Most calls pass arrays that the core can read as they are.
        if not named and len(arrays) <= len(self._names):
            status = binding.run(self._handle, main, self._names, arrays, results)
        elif not arrays:
            names = binding.encoded_names(tuple(named))
            status = binding.run(self._handle, main, names, tuple(named.values()), results)
        if status == binding.NEEDS_CONVERSION:
            converted = binding.described(self._named(arrays, named))
            status = binding.run(self._handle, main, *converted, results)
        if status:
            binding.check(status)
        return results

    def explain(self, /, *arrays: ArrayLike, **named: ArrayLike) -> str:
        """Describe the steps that `run` takes for these inputs, and the memory that they use."""
        binding.explain(self._handle, *binding.described(self._named(arrays, named)))
        return binding.text()

    def with_threads(self, threads: int) -> "Model":
        """Return a model with another thread count that shares this one's weights."""
        return self._other(binding.with_threads, as_count(threads))

    def quantize(self, samples: Iterable[Sample] = (), *, exclude: Iterable[str] = ()) -> "Model":
        """Return an int8 model.

        samples: inputs as `run` takes them, each a dict, a tuple or one array. They calibrate the
            input range of each convolution. Without any, only FullyConnected and RNN are quantized.
        exclude: the names of layers to leave in float32.
        """
        # Copy each sample at once, since an iterator may reuse one buffer.
        given = [
            {name: array.copy() for name, array in self._of_sample(sample).items()}
            for sample in ([samples] if isinstance(samples, Mapping | np.ndarray) else samples)
        ]
        described, names = tuple(map(binding.described, given)), binding.strings(as_list(exclude))
        return self._other(binding.quantize, binding.on_main_thread(), described, names)

    def save(self, symbol: File, params: File) -> None:
        """Write a symbol file and a parameter file that Model can load."""
        binding.save(self._handle, binding.encoded(symbol), binding.encoded(params))

    def __copy__(self) -> "Model":
        return self._other(binding.copy)

    def __deepcopy__(self, memo: object) -> "Model":
        return self.__copy__()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Model cannot be pickled; load it in each process")

    def __del__(self) -> None:
        if hasattr(self, "_handle"):
            self._free(self._handle)

    def _load(
        self,
        from_files: bool,
        symbol: bytes,
        params: bytes,
        threads: int,
        inputs: Iterable[str],
        outputs: Iterable[str],
        precision: Precision,
    ) -> None:
        if precision not in PRECISIONS:
            raise ValueError(f"precision is {precision!r}, expected one of {PRECISIONS}")
        handle = ctypes.c_void_p()
        names = binding.strings(as_list(inputs)), binding.strings(as_list(outputs))
        sources = symbol, len(symbol), params, len(params)
        options = as_count(threads), PRECISIONS.index(precision), *names
        binding.load(from_files, *sources, *options, handle)
        self._own(handle)
        for warning in self._items(WARNINGS):
            warnings.warn(warning, stacklevel=3)

    def _other(self, make: Any, *arguments: Any) -> "Model":
        other, handle = type(self).__new__(type(self)), ctypes.c_void_p()
        make(self._handle, *arguments, handle)
        other._own(handle)
        return other

    def _of_sample(self, sample: Sample) -> dict[str, NDArray[Any]]:
        if isinstance(sample, Mapping):
            return self._named((), sample)
        return self._named(sample if isinstance(sample, tuple) else (sample,), {})

    def _own(self, handle: ctypes.c_void_p) -> None:
        self._free = binding.free_model
        self._handle = handle
        self.input_names, self.output_names = self._items(INPUTS), self._items(OUTPUTS)
        self._names = binding.encoded_names(tuple(self.input_names))
        self.threads = binding.threads(handle)

    def _items(self, kind: int) -> list[str]:
        items = (binding.item(self._handle, kind, i) for i in itertools.count())
        return [os.fsdecode(item) for item in itertools.takewhile(lambda i: i is not None, items)]

    def _named(
        self, arrays: tuple[ArrayLike, ...], named: Mapping[str, ArrayLike]
    ) -> dict[str, NDArray[Any]]:
        if len(arrays) > len(self.input_names):
            raise ValueError(
                f"{len(arrays)} arrays are given, and the inputs are {self.input_names}"
            )
        given = dict(zip(self.input_names, arrays, strict=False))
        if twice := given.keys() & named.keys():
            raise ValueError(f"{', '.join(sorted(twice))} is given twice")
        return {name: binding.as_input(name, one) for name, one in {**given, **named}.items()}
