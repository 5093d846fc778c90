import ctypes
import itertools
import json
import operator
import os
import time
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mxnet_core import _binding as binding
from mxnet_core._operators import Operators, callback_for
from mxnet_core._reports import Description, Profile, Step
from mxnet_core._sources import Contents, File, Source, at_paths, found_at, in_memory

Named = Mapping[str, ArrayLike]
Sample = Named | tuple[ArrayLike, ...] | NDArray[Any]
Precision = Literal["float32", "bfloat16", "fastest"] | None
# In the order of the enumeration in model.h.
PRECISIONS = (None, "float32", "bfloat16", "fastest")
INPUTS, OUTPUTS, WARNINGS = range(3)


def as_list(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def as_count(threads: int) -> int:
    """Check the range, since ctypes would silently truncate to 32 bits."""
    if not -(2**31) <= threads < 2**31:
        raise ValueError(f"threads is {threads}, which is out of range")
    return threads


class Options(NamedTuple):
    threads: int = 0
    inputs: Iterable[str] = ()
    outputs: Iterable[str] = ()
    precision: Precision = None
    seed: int | None = None
    operators: Operators | None = None
    parameters: dict[str, NDArray[Any]] | None = None
    allow_missing_operators: bool = False

    def for_the_library(self) -> binding.LoadOptions:
        if self.precision not in PRECISIONS:
            raise ValueError(f"precision is {self.precision!r}, expected one of {PRECISIONS}")
        if self.seed is not None and not 0 <= operator.index(self.seed) < 2**64:
            raise ValueError(f"seed is {self.seed}, expected 0 to 2**64 - 1")
        return binding.LoadOptions(
            as_count(self.threads),
            PRECISIONS.index(self.precision),
            binding.strings(as_list(self.inputs)),
            binding.strings(as_list(self.outputs)),
            None if self.seed is None else ctypes.pointer(ctypes.c_uint64(self.seed)),
            binding.strings(list(self.operators or ())),
            callback_for(self.operators) if self.operators else binding.Callback(),
            self.allow_missing_operators,
        )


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
        seed: int | None = None,
        operators: Operators | None = None,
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
        seed: makes the calls draw the same sequence of random numbers each time that it is loaded.
        operators: functions by the op_type of a Custom node, or by an operator's name. Each gets
            the inputs as arrays and the attributes as keywords, and returns an array or a list.
        """
        options = Options(threads, inputs, outputs, precision, seed, operators)
        self._load(at_paths(symbol, params), options, None, depth=3)

    @classmethod
    def load(
        cls, path: File, epoch: int | None = None, *, name: str | None = None, **options: Any
    ) -> "Model":
        """Load from a prefix, a folder, or an archive such as model.tar.gz or a .mar.

        Where there are several, `epoch` and `name` choose. The options are the constructor's.
        """
        if unknown := options.keys() - (Model.__init__.__kwdefaults__ or {}).keys():
            raise TypeError(f"there is no option {', '.join(sorted(unknown))}")
        return cls._of(found_at(path, name, epoch), Options(**options))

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
        seed: int | None = None,
        operators: Operators | None = None,
    ) -> "Model":
        """Load from the contents of the symbol file and the parameter file."""
        text = symbol.encode() if isinstance(symbol, str) else symbol
        options = Options(threads, inputs, outputs, precision, seed, operators)
        return cls._of(in_memory(bytes(text), bytes(params)), options)

    def run(self, /, *arrays: ArrayLike | Named, **named: ArrayLike) -> list[NDArray[Any]]:
        """Run the model on inputs given by name, in a dict, or in the order of `input_names`."""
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

    def explain(self, /, *arrays: ArrayLike | Named, **named: ArrayLike) -> str:
        """Describe the steps that `run` takes for these inputs, and the memory that they use."""
        binding.explain(self._handle, *binding.described(self._named(arrays, named)))
        return binding.text()

    def describe(self) -> Description:
        """The inputs, outputs, parameters and nodes, with what the weights tell of the shapes."""
        binding.describe(self._handle)
        return Description._from_json(binding.text())

    def profile(self, /, *arrays: ArrayLike | Named, **named: ArrayLike) -> Profile:
        """Time each step of `run`: the median of up to 15 calls, or of a second's worth."""
        given = binding.described(self._named(arrays, named))

        def call() -> Any:
            binding.profile(self._handle, binding.on_main_thread(), *given)
            return json.loads(binding.text())[0]

        call()
        end, calls = time.perf_counter() + 1, [call()]
        while len(calls) < 15 and time.perf_counter() < end:
            calls.append(call())
        # The plan changes with the number of threads, and that with the machine's load.
        names = [step[:2] for step in calls[-1]]
        times = [[step[2] for step in one] for one in calls if [s[:2] for s in one] == names]
        medians = np.median(times, axis=0).tolist()
        return Profile(Step(a, b, c) for (a, b), c in zip(names, medians, strict=True))

    def with_threads(self, threads: int) -> "Model":
        """Return a model with another thread count that shares this one's weights."""
        other = self._other(binding.with_threads, as_count(threads))
        other._options = self._options._replace(threads=threads)
        return other

    def with_parameters(self, arrays: Named | None = None, /, **named: ArrayLike) -> "Model":
        """Return a model in which these arrays replace the parameters, or inputs, of their names.

        It reads the model's files again, since loading folds and packs the weights.
        """
        if self._source is None:
            raise ValueError("the model is quantized. Change the original, and quantize it again")
        changed = dict(self._options.parameters or {})
        for key, array in {**(arrays or {}), **named}.items():
            name = key.removeprefix("arg:").removeprefix("aux:")
            changed[name] = binding.as_input(name, array).copy()
        fed = [name for name in self._options.inputs if name not in changed]
        options = self._options._replace(parameters=changed, inputs=fed)
        return self._of(self._source, options, self._source.read_again())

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
        small = self._other(binding.quantize, binding.on_main_thread(), described, names)
        small._source = None
        return small

    def save(self, symbol: File, params: File) -> None:
        """Write a symbol file and a parameter file that Model can load."""
        binding.save(self._handle, binding.encoded(symbol), binding.encoded(params))

    def __copy__(self) -> "Model":
        return self._other(binding.copy)

    def __deepcopy__(self, memo: object) -> "Model":
        return self.__copy__()

    def __reduce__(self) -> tuple[Any, ...]:
        files: list[NDArray[np.uint8]] = []
        binding.to_memory(self._handle, files)
        # What `save` writes has these three applied.
        options = self._options._replace(inputs=(), outputs=(), parameters=None)
        return self._unpickled, (*(file.tobytes() for file in files), options._asdict())

    def __repr__(self) -> str:
        chosen = {"precision": self._options.precision, "seed": self._options.seed}
        more = "".join(f", {key}={value!r}" for key, value in chosen.items() if value is not None)
        ends = f"inputs={self.input_names}, outputs={self.output_names}"
        return f"<{type(self).__name__} {ends}, threads={self.threads}{more}>"

    def __del__(self) -> None:
        if hasattr(self, "_handle"):
            self._free(self._handle)

    @classmethod
    def _unpickled(cls, symbol: bytes, params: bytes, options: dict[str, Any]) -> "Model":
        return cls._of(in_memory(symbol, params), Options(**options))

    @classmethod
    def _of(cls, source: Source, options: Options, contents: Contents | None = None) -> "Model":
        model = cls.__new__(cls)
        model._load(source, options, contents, depth=4)
        return model

    def _load(
        self, source: Source, options: Options, contents: Contents | None, depth: int
    ) -> None:
        lists = as_list(options.inputs), as_list(options.outputs)
        self._source: Source | None = source
        self._options = options._replace(
            inputs=lists[0], outputs=lists[1], operators=dict(options.operators or {})
        )
        # This keeps the operators' callback alive.
        self._kept = self._options.for_the_library()
        are_paths, symbol, params, names = contents or source.read()
        handle, given = ctypes.c_void_p(), binding.described(options.parameters or {})
        try:
            binding.load(
                are_paths, symbol, len(symbol), params, len(params), self._kept, *given, handle
            )
        except ValueError as error:
            file, colon, fault = str(error).partition(": ")
            raise ValueError((names or {}).get(file, file) + colon + fault) from None
        self._own(handle)
        for warning in self._items(WARNINGS):
            warnings.warn(warning, stacklevel=depth)

    def _other(self, make: Any, *arguments: Any) -> "Model":
        other, handle = type(self).__new__(type(self)), ctypes.c_void_p()
        make(self._handle, *arguments, handle)
        other._own(handle)
        other._source, other._options, other._kept = self._source, self._options, self._kept
        return other

    def _of_sample(self, sample: Sample) -> dict[str, NDArray[Any]]:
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

    def _named(self, arrays: tuple[Any, ...], named: Named) -> dict[str, NDArray[Any]]:
        is_dict = len(arrays) == 1 and isinstance(arrays[0], Mapping)
        if len(arrays) > len(self.input_names) and not is_dict:
            raise ValueError(
                f"{len(arrays)} arrays are given, and the inputs are {self.input_names}"
            )
        given = dict(arrays[0] if is_dict else zip(self.input_names, arrays, strict=False))
        if not all(isinstance(name, str) for name in given):
            raise TypeError(f"the keys must be the inputs' names, which are {self.input_names}")
        if twice := given.keys() & named.keys():
            raise ValueError(f"{', '.join(sorted(twice))} is given twice")
        return {name: binding.as_input(name, one) for name, one in {**given, **named}.items()}
