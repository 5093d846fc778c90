"""The projects under tests/consumers, and what their programs print."""

import re
import shutil

from support.home import ROOT

RUNTIME_FILES = {"gnu": "libgomp", "intel": "libiomp5", "llvm": "libomp", "tbb": "libtbb"}


def project(name, folder):
    """A copy to build in. The MKL projects compute with the recipe's own smoke test."""
    shutil.copytree(ROOT / "tests/consumers", folder / "consumers", dirs_exist_ok=True)
    for file in (ROOT / "recipes/mkl/test_package").glob("*.[ch]"):
        shutil.copy(file, folder / "consumers/mkl")
    return folder / "consumers" / name


def mapped_libraries(output):
    return set(re.findall(r"(?m)^mapped: .*/([\w+-]+)\.so[.\d]*$", output))


def assert_one_runtime(output, threading):
    mapped = mapped_libraries(output)
    assert "libc" in mapped
    found = {name for name, file in RUNTIME_FILES.items() if file in mapped}
    assert found == {threading} & set(RUNTIME_FILES)
