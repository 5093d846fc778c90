"""clang-tidy on all our C and C++. It is a test because it needs the packages' headers."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from mxstack.helpers import index
from support import versions
from support.home import CACHE, ROOT, run, tracked

DEFINES = {
    "MXNET_CORE_VERSION": '"0"',
    "MXNET_CORE_THREADING": '"gnu"',
    "MXNET_CORE_USE_MKL": 1,
    "MXNET_CORE_X86_64": 1,
    "ASKED_VERSION": '"0"',
    "ASKED_MATMUL": 1,
    "ASKED_SPARSE": 1,
    "ASKED_MKL": 1,
    "ASKED_MKLDNN": 0,
    "GLUE": "glue",
    "INTERFACE_LAYER": "LP64",
    "THREADING_LAYER": "GNU",
    "THREADING_GNU": 1,
    "LAYERS": 1,
    **{name: f'"{name}"' for name in ("LAYER", "THREAD", "CORE", "SINGLE_LIBRARY")},
    "INTEGER": "int",
}
# They need another system's headers, or are nearly all Eigen's and Armadillo's code.
ELSEWHERE = (
    *(":!*_windows.cc", ":!*_macos.cc", ":!*_arm64.cc", ":!*/neon*.cc"),
    *(":!profiles/", ":!tests/consumers/outside/"),
)
# Their headers come with two gigabytes of runtimes.
ON_SYCL = ("*/sycl.cc", "recipes/intel-opencl-rt/*.c")
# As in the build, these folders' files are read together, and so the standard library only once.
JOINED = (
    "src/formats",
    "src/graph",
    "src/operators",
    "src/runtime",
    "src/training",
    "extension/symbol",
    "tests/kernels",
)


@pytest.mark.full("sycl")
def test_clang_tidy_on_sycl(home, tmp_path):
    graph = [versions.MKL, f"onednn/{index.sycl_onednn()[-1]}"]
    files = tracked(*ON_SYCL)
    assert len(files) > 3
    assert_tidy(home, tmp_path, [graph], "-o=mkl/*:sycl=True", files)


def test_clang_tidy(home, tmp_path):
    graphs = (
        [versions.MKL, versions.NEWEST, "mxnet-headers/1.9.1"],
        versions.MPI,
        versions.TBB,
        versions.OPENMP,
    )
    files = tracked("*.c", "*.cc", *ELSEWHERE, *(f":!{pattern}" for pattern in ON_SYCL))
    assert len(files) > 30
    assert_tidy(home, tmp_path, graphs, "-o=mxnet-headers/*:blas=mkl", files)


def assert_tidy(home, tmp_path, graphs, option, files):
    flags = [f"-D{name}={value}" for name, value in DEFINES.items()]
    revisions = []
    for number, graph in enumerate(graphs):
        nodes = home.install(graph, tmp_path / str(number), option).nodes
        for node in filter(lambda node: node["name"], nodes.values()):
            info = node["cpp_info"]["root"]
            flags += [f"-isystem{folder}" for folder in info["includedirs"]]
            flags += [f"-D{define}" for define in info["defines"] or ()]
            revisions.append(node["ref"])
    flags += [f"-I{ROOT}/engine/{folder}" for folder in ("include", "src", "extension", "tests")]
    # The working copy unpacks the core's header libraries.
    home.conan(
        "install",
        ROOT,
        f"--output-folder={tmp_path / 'core'}",
        "-c=tools.cmake.cmaketoolchain:user_presets=",
    )
    [embedded] = tmp_path.glob("core/**/embedded/include")
    flags += [f"-isystem{embedded}", "-isystem/usr/include/doctest"]
    # MKL's recipe writes this header.
    (tmp_path / "single-library.h").touch()
    flags += [f"-I{ROOT}/recipes/mkl-openblas/include/openblas", f"-I{tmp_path}"]

    # A file that passed is not read again until something that could change the verdict does.
    shared = [
        *tracked("*.h", ".clang-tidy", "pyproject.toml", "recipes/mxnet-core/*.yml"),
        ROOT / "tests/test_clang_tidy.py",
    ]
    context = str(revisions).encode() + b"".join(file.read_bytes() for file in shared)
    (CACHE / "clang-tidy").mkdir(exist_ok=True)

    units = {}
    for file in files:
        units.setdefault(file.parent if str(file.parent).endswith(JOINED) else file, []).append(
            file
        )

    def findings(unit):
        content = b"".join(file.read_bytes() for file in unit)
        passed = CACHE / "clang-tidy" / hashlib.sha256(context + content).hexdigest()
        if passed.exists():
            return ""
        file = unit[0]
        if unit[1:]:
            file = tmp_path / f"{file.parent.name}.cc"
            file.write_text("".join(f'#include "{each}"  // NOLINT\n' for each in unit))
        language = ["-std=gnu11"] if file.suffix == ".c" else ["-std=c++17"]
        if file.name.startswith(("avx", "amx")):
            language.append("-march=sapphirerapids")
        tidy = ("clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", file)
        done = run(*tidy, "--", *language, "-fopenmp", *flags, check=False)
        if done.returncode:
            return done.log
        passed.touch()
        return ""

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = "".join(pool.map(findings, units.values()))
    assert not found, found
