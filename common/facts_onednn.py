"""What a oneDNN package is, read from its library and its generated headers."""

from __future__ import annotations

from pathlib import Path

binaries, check, onednn = map(globals()["use"], ("binaries", "check", "onednn"))

LIBRARY = ("lib/libdnnl.so.*", "lib/libdnnl.*.dylib", "bin/*dnnl.dll", "lib/libdnnl.a")


def threading(library: Path, config: dict[str, str]) -> str:
    configured = config["DNNL_CPU_THREADING_RUNTIME"].replace("DNNL_RUNTIME_", "")
    linked: str = binaries.threading(library)
    if configured == "THREADPOOL" and linked == "sequential":
        return "threadpool"
    if configured == onednn.cpu_runtime(linked):
        return linked
    return f"{configured} in dnnl_config.h but {linked.replace('|', ' or ')} in the library"


def read(folder: Path) -> dict[str, str]:
    headers = folder / "include/oneapi/dnnl"
    config = check.macros(check.only(headers, "dnnl_config.h"))
    version = check.macros(check.only(headers, "dnnl_version.h"))
    has_library = any(any(folder.glob(pattern)) for pattern in LIBRARY)
    library = check.only(folder, *(LIBRARY if has_library else ["lib/dnnl.lib"]))
    code = library.read_bytes()

    def built(names: tuple[str, ...]) -> str:
        return ",".join(name for name in names if config.get(f"BUILD_{name.upper()}") == "1")

    return {
        "version": ".".join(version[f"DNNL_VERSION_{n}"] for n in ("MAJOR", "MINOR", "PATCH")),
        **binaries.target(library),
        "shared": str(binaries.is_shared(library)),
        "fPIC": binaries.position_independent(library),
        "threading": threading(library, config),
        **binaries.vcomp(library),
        "workload": built(("training", "inference")),
        "primitives": built(onednn.PRIMITIVES) or "all",
        "isa": built(onednn.ISAS) or "all",
        "graph": str("ONEDNN_BUILD_GRAPH" in config and b"dnnl_graph_graph_create" in code),
        # The name of an environment variable that only the logging code reads.
        "verbose": str(b"VERBOSE_TIMESTAMP" in code),
        "blas": "mkl" if b"cblas_sgemm" in code else "internal",
    }
