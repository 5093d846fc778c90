"""The projects under tests/consumers, and what their programs print."""

import re
import shutil

from support.home import ROOT

RUNTIME_FILES = {"gnu": "libgomp", "intel": "libiomp5", "llvm": "libomp", "tbb": "libtbb"}
# What cmake-conan's provider does with the generated files, once it has run `conan install`.
PROVIDER = """
macro(provide method name)
  include("${GENERATED}/conan_cmakedeps_paths.cmake" OPTIONAL)
  set(optional ${ARGN})
  list(REMOVE_ITEM optional REQUIRED)
  find_package(${name} ${optional} BYPASS_PROVIDER PATHS "${GENERATED}" NO_DEFAULT_PATH)
  if(NOT ${name}_FOUND)
    list(PREPEND CMAKE_MODULE_PATH "${GENERATED}")
    find_package(${name} ${ARGN} BYPASS_PROVIDER)
    list(REMOVE_ITEM CMAKE_MODULE_PATH "${GENERATED}")
  endif()
endmacro()
cmake_language(SET_DEPENDENCY_PROVIDER provide SUPPORTED_METHODS FIND_PACKAGE)
"""


def project(name, folder):
    """A copy to build in. The MKL projects compute with the recipe's own smoke test."""
    shutil.copytree(ROOT / "tests/consumers", folder / "consumers", dirs_exist_ok=True)
    for file in (ROOT / "recipes/mkl/test_package").glob("*.[ch]"):
        shutil.copy(file, folder / "consumers/mkl")
    return folder / "consumers" / name


def written(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def mapped_libraries(output):
    return set(re.findall(r"(?m)^mapped: .*/([\w+-]+)\.so[.\d]*$", output))


def assert_one_runtime(output, threading):
    mapped = mapped_libraries(output)
    assert "libc" in mapped
    found = {name for name, file in RUNTIME_FILES.items() if file in mapped}
    assert found == {threading} & set(RUNTIME_FILES)
