"""Headers and macros come whole from the packages, with the source and build trees gone."""

import itertools
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import mkl, versions
from support.home import options, run
from support.onednn import FOR_THE_CORE_ON_X86

FOR_DEVICES = r"ocl|sycl|_ze[._]"
# The header that the others expect first, and those that cannot be included as they are: parts of
# others, or for GPUs, MPI, Lua, FFTW 2 or MXNet's own sources.
HEADERS = {
    "mkl": ("mkl.h", r"offload|variant|mpi|cdft|direct_|/r?fftw(_threads)?\.h"),
    "onednn": ("dnnl.hpp", FOR_DEVICES),
    "mxnet-headers": ("mxnet/ndarray.h", r"-inl\.h|half2|lua|kvstore|lib_api"),
    "mxnet-core": ("mxnet/lib_api.h", "^$"),
}


@pytest.mark.parametrize(
    "version", [versions.SOURCE_VERSION, versions.NEWEST_VERSION, versions.INTELS_VERSION, "2.4.0"]
)
def test_every_onednn_header_compiles_on_its_own(home, tmp_path, version):
    asked = FOR_THE_CORE_ON_X86 if version == versions.SOURCE_VERSION else []
    include = home.install(f"onednn/{version}", tmp_path, *asked).package("onednn") / "include"
    home.conan("cache", "clean", f"onednn/{version}", "--source", "--build")

    files = [file for file in include.rglob("*") if not file.is_dir()]
    assert not [file for file in files if file.is_symlink()]
    names = {file.relative_to(include).as_posix() for file in files}
    for name in ("dnnl.hpp", "dnnl_config.h", "dnnl_version.h"):
        assert {name, f"oneapi/dnnl/{name}"} <= names
    assert ("mkldnn.hpp" in names) == (version == "2.4.0")

    def compile_alone(name):
        source = name.replace("/", "-") + (".c" if name.endswith(".h") else ".cc")
        (tmp_path / source).write_text(f"#include <{name}>\n")
        run("ccache", "gcc", "-fsyntax-only", f"-I{include}", "-c", source, cwd=tmp_path)

    for_the_cpu = [name for name in names if not re.search(FOR_DEVICES, name)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(compile_alone, for_the_cpu))


@pytest.mark.parametrize(
    ("reference", "asked"),
    [
        (versions.MKL, []),
        ("mkl/2025.3.1", mkl.SAMPLE[3].options),
        (versions.SOURCE, FOR_THE_CORE_ON_X86),
        (versions.INTELS, []),
        (versions.NEWEST, []),
        ("onednn/2.4.0", []),
        ("mxnet-headers/1.9.1", options("mxnet-headers", blas="mkl", mkldnn=True)),
        ("mxnet-core/0.1.0", []),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_headers_compile_as_cpp_17_20_and_23(home, tmp_path, reference, asked):
    name = reference.partition("/")[0]
    installed = home.install(reference, tmp_path, *asked)
    first, left_out = HEADERS[name]
    include = installed.package(name) / "include"
    names = sorted(file.relative_to(include).as_posix() for file in include.rglob("*.h*"))
    headers = [first, *(header for header in names if not re.search(left_out, header))]
    assert len(headers) > 10
    (tmp_path / "all.cc").write_text("".join(f"#include <{header}>\n" for header in headers))

    def compile_as(compiler, year):
        flags = (f"-std=c++{year}", *installed.compile_flags(), "-fsyntax-only", "-w", "-c")
        run("ccache", compiler, *flags, "all.cc", cwd=tmp_path)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        cases = itertools.product(("g++", "clang++-19"), (17, 20, 23))
        list(pool.map(lambda case: compile_as(*case), cases))


@pytest.mark.full("stack")
def test_the_stack_is_built_and_run_as_cpp_23(home):
    assert "smoke test passed" in home.mxstack("build", "-s=compiler.cppstd=23").log


@pytest.mark.parametrize(("blas", "mkldnn"), [("none", False), ("mkl", True)])
def test_mxnets_headers_compile_from_package_info_alone(home, blas, mkldnn):
    """The program has mshadow, mxnet/ndarray.h and dropout's header, and asserts every macro."""
    asked = options("mxnet-headers", blas=blas, mkldnn=mkldnn)
    assert "headers test passed" in home.create("mxnet-headers", *asked).log


@pytest.mark.parametrize("compiler", [("gcc", "-xc", "-std=c99"), ("g++", "-xc++")], ids=str)
def test_each_of_mxnets_c_headers_compiles_alone(home, tmp_path, compiler):
    include = home.install("mxnet-headers/1.9.1", tmp_path).package("mxnet-headers") / "include"
    headers = [*include.glob("*/c_*api.h"), include / "dlpack/dlpack.h"]
    assert include / "mxnet/c_predict_api.h" in headers
    run(*compiler, "-fsyntax-only", f"-I{include}", *headers)


def test_mxnets_private_onednn_headers_are_left_out(home, tmp_path):
    include = home.install("mxnet-headers/1.9.1", tmp_path).package("mxnet-headers") / "include"
    assert {path.name for path in include.iterdir()} == {
        "dlpack",
        "dmlc",
        "mshadow",
        "mxnet",
        "nnvm",
    }
