"""What oneDNN's two recipes have in common: the options, and what consumers see."""

from __future__ import annotations

from difflib import get_close_matches
from pathlib import Path
from typing import Any

from conan import ConanFile
from conan.tools.files import save

runtimes = globals()["use"]("runtimes")

PRIMITIVES = (
    "batch_normalization",
    "binary",
    "concat",
    "convolution",
    "deconvolution",
    "eltwise",
    "inner_product",
    "layer_normalization",
    "lrn",
    "matmul",
    "pooling",
    "prelu",
    "reduction",
    "reorder",
    "resampling",
    "rnn",
    "shuffle",
    "softmax",
    "sum",
)
ISAS = ("sse41", "avx2", "avx512", "amx")
CMAKE_VARIABLES = "lib/cmake/dnnl-variables.cmake"

OPTIONS = {
    "shared": [True, False],
    "fPIC": [True, False],
    "threading": ["sequential", *runtimes.RUNTIMES, "threadpool"],
    "workload": ["training", "inference"],
    "primitives": ["ANY"],
    "isa": ["all", *ISAS],
    "graph": [True, False],
    "verbose": [True, False],
    "blas": ["internal", "mkl"],
}
# The defaults of `threading` and `graph` depend on the host and on other options.
DEFAULTS = {
    "shared": True,
    "fPIC": True,
    "workload": "training",
    "primitives": "all",
    "isa": "all",
    "verbose": True,
    "blas": "internal",
}
DESCRIPTIONS = {
    "shared": "A shared library, or a static one",
    "fPIC": "Position-independent code; a shared library always has it",
    "threading": "The threading runtime; with threadpool the consumer brings the threads",
    "workload": "inference leaves out the backward passes",
    "primitives": f"all, or a comma list out of {', '.join(PRIMITIVES)}",
    "isa": "The newest x86-64 instruction set that gets kernels",
    "graph": "The graph API; on by default wherever it can be built",
    "verbose": "Support for the ONEDNN_VERBOSE log",
    "blas": "What runs the GEMM calls",
}


def primitives(value: object) -> list[str]:
    """The one spelling of a `primitives` value: lower case, sorted, each name once."""
    return sorted({name.strip() for name in str(value).lower().split(",")} - {""})


class Common:
    """The first base class of both recipes."""

    name = "onednn"
    license = "Apache-2.0"
    homepage = "https://github.com/uxlfoundation/oneDNN"
    package_type = "library"
    settings: Any = "os", "arch", "compiler", "build_type"
    options = OPTIONS
    default_options = DEFAULTS
    options_description = DESCRIPTIONS
    info: Any

    def package_id(self) -> None:
        self.info.options.primitives = ",".join(primitives(self.info.options.primitives))


def cpu_runtime(threading: str) -> str:
    """oneDNN's own name for a value of `threading`."""
    return {"sequential": "SEQ", "tbb": "TBB", "threadpool": "THREADPOOL"}.get(threading, "OMP")


def option_rules(recipe: ConanFile) -> list[tuple[bool, str]]:
    """What no build of oneDNN can do."""
    names = primitives(recipe.options.primitives)
    rules = [
        (not names, "primitives is empty. Set -o 'onednn/*:primitives=all'."),
        (
            "all" in names and len(names) > 1,
            "primitives has 'all' beside other names. Set -o 'onednn/*:primitives=all'.",
        ),
        (
            bool(recipe.options.shared and not recipe.options.fPIC),
            "A shared library is always position-independent. "
            "Set -o 'onednn/*:shared=False' or -o 'onednn/*:fPIC=True'.",
        ),
    ]
    for name in sorted(set(names) - {"all", *PRIMITIVES}):
        nearest = get_close_matches(name, PRIMITIVES, n=1)
        cure = f"Did you mean '{nearest[0]}'?" if nearest else f"Use {', '.join(PRIMITIVES)}."
        if name == "group_normalization":
            cure = "oneDNN builds it only with primitives=all."
        rules.append((True, f"'{name}' cannot be named in onednn/*:primitives. {cure}"))
    return rules


def write_cmake_variables(recipe: ConanFile) -> None:
    """Those of oneDNN's own CMake package."""
    runtime = cpu_runtime(str(recipe.options.threading))
    variables = {
        "CPU_RUNTIME": runtime,
        "CPU_THREADING_RUNTIME": runtime,
        "GPU_RUNTIME": "NONE",
        "BLAS_VENDOR": "MKL" if recipe.options.blas == "mkl" else "NONE",
    }
    lines = (f'set(DNNL_{name} "{value}")\n' for name, value in variables.items())
    save(recipe, str(Path(recipe.package_folder, CMAKE_VARIABLES)), "".join(lines))


def package_info(recipe: ConanFile) -> None:
    info = recipe.cpp_info
    info.set_property("cmake_build_modules", [CMAKE_VARIABLES])
    info.set_property("cmake_file_name", "dnnl")
    info.set_property("cmake_target_name", "DNNL::dnnl")
    info.set_property("pkg_config_name", "dnnl")
    info.libs = ["dnnl"]
