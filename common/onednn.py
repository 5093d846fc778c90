"""What oneDNN's recipes share: the options, how to read them from a package, and its names."""

from __future__ import annotations

from difflib import get_close_matches
from pathlib import Path
from typing import Any

from conan.tools.files import save

from . import binaries, check, compiled, runtimes, stand_in, threading_flags
from .recipe import Recipe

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
LIBRARY = ("lib/libdnnl.so.*", "lib/libdnnl.*.dylib", "bin/*dnnl.dll", "lib/libdnnl.a")
SPARSE = "DNNL_EXPERIMENTAL_SPARSE"
CMAKE_VARIABLES = "lib/cmake/dnnl-variables.cmake"
# Says whose binary the package holds, or that it was compiled.
ORIGIN = "origin.txt"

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
    "gpu": ["none", "sycl"],
    "ukernel": [False, True],
    "sparse": [False, True],
    **stand_in.OPTION,
}
# The defaults of the rest depend on the host, the version and other options.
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
    "fPIC": "Position-independent code. A shared library always has it",
    "threading": "The threading runtime. With threadpool the consumer supplies the threads",
    "workload": "inference leaves out the backward passes",
    "primitives": f"all, or a comma-separated list from {', '.join(PRIMITIVES)}",
    "isa": "The newest x86-64 instruction set to compile kernels for",
    "graph": "The graph API. On by default wherever it can be built",
    "verbose": "Support for the ONEDNN_VERBOSE log",
    "blas": "The library that runs GEMM calls",
    "gpu": "sycl is Intel's SYCL build, which computes on OpenCL and Level Zero devices",
    "ukernel": "The experimental micro-kernel API (BRGeMM), which PyTorch needs",
    "sparse": "Sparse memory and matmul. Experimental before oneDNN 3.9",
    **stand_in.DESCRIPTION,
}


def primitives(value: object) -> list[str]:
    """The canonical form of a `primitives` value: lower case, sorted, without duplicates."""
    return sorted({name.strip() for name in str(value).lower().split(",")} - {""})


def cpu_runtime(threading: str) -> str:
    """oneDNN's own name for a value of `threading`."""
    return {"sequential": "SEQ", "tbb": "TBB", "threadpool": "THREADPOOL"}.get(threading, "OMP")


class OneDnn(Recipe):
    name = "onednn"
    license = "Apache-2.0"
    homepage = "https://github.com/uxlfoundation/oneDNN"
    package_type = "library"
    settings: Any = ("os", "arch", "compiler", "build_type")
    options: Any = OPTIONS
    default_options = DEFAULTS
    options_description = DESCRIPTIONS

    @property
    def primitives(self) -> list[str]:
        return primitives(self.options.primitives)

    def package_id(self) -> None:
        self.info.options.primitives = ",".join(primitives(self.info.options.primitives))

    def option_rules(self) -> list[tuple[bool, str]]:
        """Rules that refuse option values which no build of oneDNN supports."""
        names = self.primitives
        rules = [
            (not names, "primitives is empty. Set -o 'onednn/*:primitives=all'."),
            (
                "all" in names and len(names) > 1,
                "primitives cannot combine 'all' with other names. Set -o "
                "'onednn/*:primitives=all'.",
            ),
            (
                bool(self.options.shared and not self.options.fPIC),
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

    def finish_package(self, origin: str) -> None:
        self._write_cmake_variables()
        save(self, str(Path(self.package_folder, ORIGIN)), origin)
        check.verify(self, read, primitives=",".join(self.primitives))

    def _write_cmake_variables(self) -> None:
        """Write the variables that upstream's CMake package defines."""
        runtime = cpu_runtime(str(self.options.threading))
        variables = {
            "CPU_RUNTIME": "SYCL" if self.options.gpu == "sycl" else runtime,
            "CPU_THREADING_RUNTIME": runtime,
            "GPU_RUNTIME": str(self.options.gpu).upper(),
            "BLAS_VENDOR": "MKL" if self.options.blas == "mkl" else "NONE",
        }
        lines = (f'set(DNNL_{name} "{value}")\n' for name, value in variables.items())
        save(self, str(Path(self.package_folder, CMAKE_VARIABLES)), "".join(lines))

    def package_info(self) -> None:
        info = self.cpp_info
        info.set_property("cmake_build_modules", [CMAKE_VARIABLES])
        info.set_property("cmake_file_name", "dnnl")
        info.set_property("cmake_target_name", "DNNL::dnnl")
        info.set_property("pkg_config_name", "dnnl")
        info.libs = ["dnnl"]
        threading_flags.keep_dependencies(self, info)


def threading(library: Path, config: dict[str, str]) -> str:
    configured = config["DNNL_CPU_THREADING_RUNTIME"].replace("DNNL_RUNTIME_", "")
    linked = binaries.threading(library)
    if configured == "THREADPOOL" and linked == "sequential":
        return "threadpool"
    # Without the OpenMP flag, oneDNN still splits work by thread count, but runs only one share.
    if configured == "OMP" and compiled.lacks_parallel_regions(library):
        return "OMP in dnnl_config.h but no parallel region in the library"
    if configured == cpu_runtime(linked):
        return linked
    return f"{configured} in dnnl_config.h but {linked.replace('|', ' or ')} in the library"


def gpu(library: Path, config: dict[str, str]) -> str:
    configured = config["DNNL_GPU_RUNTIME"].replace("DNNL_RUNTIME_", "").lower()
    linked = "sycl" if "libsycl" in " ".join(binaries.needed(library)) else "none"
    return linked if linked == configured else f"{configured} in dnnl_config.h but {linked} linked"


def read(folder: Path) -> dict[str, str]:
    headers = folder / "include/oneapi/dnnl"
    config = check.macros(check.only(headers, "dnnl_config.h"))
    version = check.macros(check.only(headers, "dnnl_version.h"))
    has_library = any(any(folder.glob(pattern)) for pattern in LIBRARY)
    library = check.only(folder, *(LIBRARY if has_library else ["lib/dnnl.lib"]))
    code, origin = library.read_bytes(), folder / ORIGIN
    # With the sparse switch off, the function is compiled but neither exported nor declared.
    has_switch = SPARSE.encode() in (headers / "dnnl_config.h").read_bytes()
    declares_sparse = SPARSE in config or not has_switch

    def built(names: tuple[str, ...]) -> str:
        return ",".join(name for name in names if config.get(f"BUILD_{name.upper()}") == "1")

    return {
        "version": ".".join(version[f"DNNL_VERSION_{n}"] for n in ("MAJOR", "MINOR", "PATCH")),
        **binaries.target(library),
        "shared": str(binaries.is_shared(library)),
        "fPIC": compiled.position_independent(library),
        "threading": threading(library, config),
        **compiled.vcomp(library),
        "workload": built(("training", "inference")),
        "primitives": built(PRIMITIVES) or "all",
        "isa": built(ISAS) or "all",
        "graph": str("ONEDNN_BUILD_GRAPH" in config and b"dnnl_graph_graph_create" in code),
        # The name of an environment variable that only the logging code reads.
        "verbose": str(b"VERBOSE_TIMESTAMP" in code),
        # A DLL with static MKL has no cblas symbol, only the name of oneDNN's BLAS implementation.
        "blas": "mkl" if b"cblas_sgemm" in code or b":gemm:blas" in code else "internal",
        "gpu": gpu(library, config),
        "ukernel": str("DNNL_EXPERIMENTAL_UKERNEL" in config and b"dnnl_brgemm_create" in code),
        "sparse": str(declares_sparse and b"dnnl_memory_desc_create_with_csr_encoding" in code),
        "stand_in": check.stand_in(folder, code),
        "origin": origin.read_text("utf-8") if origin.is_file() else check.UNSEEN,
    }
