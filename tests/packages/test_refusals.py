"""What cannot be built is refused before any download, with the cause and the setting to change."""

import pytest

from mxstack.helpers import index
from support import versions
from support.home import Home

MKL, CORE = f"--requires={versions.MKL}", "--requires=mxnet-core/0.1.0"
SOURCE, INTELS = f"--requires={versions.SOURCE}", f"--requires={versions.INTELS}"
NO_SOURCE = "--requires=onednn/2.4.0"
MUSL = '-c=tools.build:compiler_executables={"c":"musl-gcc"}'
CLASH = ["Provide Conflict", "a graph can hold only one", '-o "*:threading=']
REFUSALS = {
    f"{MKL} -pr=linux-armv8": ["not for Linux on armv8", "with_mkl=False"],
    f"{MKL} -pr=macos-x86_64": ["not for Macos on x86_64"],
    f"{CORE} -pr=linux-armv8 -o=mxnet-core/*:with_mkl=True": ["armv8", "with_mkl=False"],
    f"{MKL} -o=mkl/*:sdl=True -o=mkl/*:shared=False": ["no static form", "mkl/*:shared=True"],
    f"{MKL} -o=mkl/*:threading=llvm": ["'llvm' is not a valid 'options.threading' value"],
    f"{MKL} -pr=windows-mingw -o=mkl/*:sdl=False": ["MinGW", "mkl/*:sdl=True"],
    f"{MKL} -pr=windows-msvc -o=mkl/*:threading=gnu": ["GNU OpenMP on Windows", "threading"],
    f"{NO_SOURCE} -o=onednn/*:shared=False": ["has shared=True", versions.SOURCE],
    f"{NO_SOURCE} -o=onednn/*:primitives=matmul": ["has primitives=all", versions.SOURCE],
    f"{NO_SOURCE} -o=onednn/*:isa=avx2": ["has isa=all"],
    f"{NO_SOURCE} -o=onednn/*:threading=sequential": ["one of gnu, intel, tbb"],
    f"{NO_SOURCE} -pr=linux-armv8": [
        "no build for Linux on armv8",
        f"onednn_version={versions.SOURCE_VERSION}",
    ],
    "--requires=onednn/2.4.0 -o=onednn/*:graph=True": ["has graph=False"],
    f"{SOURCE} -o=onednn/*:primitives=reorder,convolusion": ["Did you mean 'convolution'?"],
    f"{SOURCE} -o=onednn/*:primitives=all,matmul": ["'all' with other names"],
    f"{SOURCE} -o=onednn/*:primitives=,": ["primitives is empty"],
    f"{SOURCE} -o=onednn/*:primitives=matmul -o=onednn/*:graph=True": ["graph=False"],
    f"{SOURCE} -o=onednn/*:threading=llvm": ["compiler=gcc cannot", "threading=gnu"],
    f"{SOURCE} -pr=linux-armv8 -o=onednn/*:isa=avx2": ["x86-64 instruction set", "isa=all"],
    f"{SOURCE} -pr=macos-armv8 -o=onednn/*:threading=llvm": ["threading=sequential"],
    f"{SOURCE} -pr=windows-msvc -c=user.mxstack:stand_in=": ["built on Windows only"],
    f"{SOURCE} -pr=windows-msvc -o=*:stand_in=False": ["clang-cl", "target's own system"],
    f"{SOURCE} -o=*:stand_in=True": ["no stand-in", "stand_in=False"],
    f"{MKL} {INTELS} -o=mkl/*:threading=intel": CLASH,
    f"{CORE} -o=mkl/*:threading=intel": CLASH,
    f"{MKL} --requires={versions.OPENMP}": CLASH,
    f"{CORE} -o=mxnet-headers/*:blas=none": ["with_mkl=True disagrees", "blas=mkl"],
    f"{CORE} -pr=windows-mingw -o=mxnet-core/*:extension=True": ["extension=False"],
    f"{CORE} -o=*:onednn_version={versions.SOURCE_VERSION} -o=*:primitives=reorder": [
        "convolution, inner_product"
    ],
    f"{MKL} -o=mkl/*:shared=False -o=mkl/*:isa=avx2": ["cannot be trimmed", "shared=True"],
    f"{CORE} -o=*:with_onednn=False -o=mkl/*:domains=vector": ["MKL's BLAS", "domains=all"],
    f"{SOURCE} -o=onednn/*:blas=mkl -o=mkl/*:domains=vector": ["MKL's BLAS", "domains=all"],
    f"{MKL} -o=mkl/*:fftw=False -o=mkl/*:shared=False": ["hidden only", "mkl/*:fftw=True"],
    f"{MKL} -o=mkl/*:mpi=openmpi -o=mkl/*:sdl=True": ["cluster libraries", "mkl/*:sdl=False"],
    f"{MKL} -o=mkl/*:mpi=intelmpi -pr=windows-msvc": ["Linux only", "mkl/*:mpi=none"],
    f"{MKL} {MUSL}": ["need glibc", "musl-gcc"],
    f"{NO_SOURCE} {MUSL}": ["need glibc", "onednn_version=source"],
    "--requires=mkl-openblas/0.3.30 -o=mkl/*:interface=ilp64": ["32-bit", "interface=lp64"],
    "--requires=mkl-fftw/3.3.10 -o=*:precision_quad=True": ["single and double", "replace/fftw"],
    f"--requires={versions.NEWEST} -o=*:sparse=False": ["without sparse", "sparse=True"],
    f"{INTELS} -o=*:ukernel=True": ["ukernel API needs oneDNN", "ukernel=False"],
    f"{SOURCE} -pr=linux-armv8 -o=*:ukernel=True": ["For armv8", "ukernel=False"],
    f"{CORE} -s=compiler.cppstd=gnu14": ["need C++17", "-s compiler.cppstd=gnu17"],
    f"{CORE} -pr=windows-msvc -s=compiler.cppstd=14": ["-s compiler.cppstd=17"],
    f"{CORE} -pr=windows-msvc-static -o=mxnet-core/*:shared=True": ["heap", "shared=False"],
    f"{SOURCE} -o=onednn/*:gpu=sycl": ["Intel's builds only", "gpu=none"],
    "--requires=mkl/2019.0": ["mkl/2019.0", "not resolved"],
}


@pytest.fixture(scope="module")
def refusing_home(tmp_path_factory):
    return Home(tmp_path_factory.mktemp("refusing"))


@pytest.mark.parametrize("request_", REFUSALS)
def test_refusal(refusing_home, tmp_path, request_):
    downloads = tmp_path / "downloads"
    conf = f"-c=user.mxstack:download_cache={downloads}"
    done = refusing_home.conan("install", *request_.split(), "-b=missing", conf, check=False)
    assert done.returncode in (1, 6)
    error = done.log.partition("ERROR: ")[2]
    assert all(part in error for part in REFUSALS[request_]), error
    assert "Traceback" not in done.log
    assert not downloads.exists()


@pytest.mark.parametrize(
    ("recipe", "version", "cure"),
    [("mkl", "2019.0", "2025.3.1, "), ("onednn", index.sycl_onednn()[0], "config.yml")],
)
def test_a_version_that_the_recipe_does_not_list(refusing_home, recipe, version, cure):
    done = refusing_home.create(recipe, f"--version={version}", check=False)
    assert done.returncode
    assert f"{recipe}/{version} is not a version of this recipe" in done.log
    assert cure in done.log
