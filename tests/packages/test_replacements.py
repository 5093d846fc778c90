"""Recipes that require openblas or fftw build on MKL, with the add-on profiles."""

import json
import shutil
from pathlib import Path

import pytest

from support.consumers import project
from support.home import ROOT, options
from support.loaded import assert_only_our_mkl, bare, traced

BOTH = ("-pr=default", "-pr=replace/openblas", "-pr=replace/fftw")
PROGRAMS = [
    *(f"blas_{way}" for way in ("target", "component", "pkg_config", "by_name", "vendor")),
    *("fftw_targets", "fftw_pkg_config"),
]


@pytest.mark.parametrize(
    "shared", [True, pytest.param(False, marks=pytest.mark.full("mkl"))], ids=["shared", "static"]
)
def test_a_recipe_for_conancenters_packages(home, tmp_path, shared):
    source = project("replaced", tmp_path)
    for name, file in {"blas": "mkl-openblas", "fftw": "mkl-fftw"}.items():
        shutil.copy(ROOT / "recipes" / file / "test_package/main.c", source / f"{name}.c")
    shutil.copy(source.with_name("blas") / "program.c", source / "plain.c")
    asked = (*BOTH, *options("mkl", shared=shared), "--build=missing", "--format=json")
    graph = json.loads(home.conan("build", source, *asked).stdout)["graph"]["nodes"].values()
    [package] = (Path(node["package_folder"]) for node in graph if node["name"] == "mkl")

    def launch(*command, **kwargs):
        return bare("sh", "-c", '. ./conanrun.sh && exec "$@"', "-", *command, cwd=source, **kwargs)

    for name in PROGRAMS:
        done = traced(launch, source / name, env={"MKL_VERBOSE": "1"})
        assert "MKL_VERBOSE oneMKL" in done.stdout, name
        assert not [name for name in done.names if "blas" in name or "fftw3" in name]
        if shared:
            assert_only_our_mkl(done, package)
    bare(source / "blas_target")
    for name in ("no_plan", "no_plan_after_blas"):
        assert "the plan is null" in launch(source / name, check=False).stderr


@pytest.mark.full("mkl")
@pytest.mark.parametrize("profile", ["linux-gcc", "windows-msvc"])
@pytest.mark.parametrize("name", ["openblas", "fftw"])
def test_smoke_test(home, name, profile):
    assert f"{name} test passed" in home.create(f"mkl-{name}", f"-pr={profile}").log


def test_in_place_of_openblas_mkl_leaves_fftw_alone(home, tmp_path):
    (tmp_path / "conanfile.txt").write_text("[requires]\nopenblas/0.3.27\n")

    def fftw(*arguments):
        command = ("graph", "info", tmp_path, *BOTH[:2], *arguments, "-f=json")
        nodes = json.loads(home.conan(*command).stdout)["graph"]["nodes"].values()
        return [node["options"]["fftw"] for node in nodes if node["name"] == "mkl"]

    assert (fftw(), fftw("-o=mkl/*:shared=False")) == (["False"], ["True"])


IDIOMS = """
from conan import ConanFile
from conan.tools.cmake import *
from conan.tools.gnu import PkgConfigDeps

class Library(ConanFile):
    name, version, package_type = "idioms", "1.0", "static-library"
    settings = "os", "arch", "compiler", "build_type"
    exports_sources = "*.c", "CMakeLists.txt"

    def requirements(self):
        self.requires("openblas/0.3.27", options={"shared": True, "use_locking": True})
        self.requires("fftw/3.3.10", options={"shared": True, "simd": "avx2"})

    def generate(self):
        CMakeToolchain(self).generate()
        cmake, pkg_config = GENERATOR(self), PkgConfigDeps(self)
        cmake.set_property("openblas", "cmake_file_name", "BLAS")
        cmake.set_property("openblas", "cmake_target_name", "BLAS::BLAS")
        cmake.set_property("fftw", "cmake_target_name", "FFTW3::FFTW3")
        cmake.set_property("fftw::fftwlib_single", "cmake_target_name", "Single::FFTW")
        pkg_config.set_property("openblas", "pkg_config_aliases", ["coinblas"])
        cmake.generate()
        pkg_config.generate()

    def build(self):
        cmake = CMake(self)
        cmake.configure()
        cmake.build()
        self.run("./blas && ./fftw && ./coinblas", env="conanrun")

    def package_info(self):
        self.cpp_info.components["cpu"].requires = ["openblas::openblas", "fftw::fftw"]
        self.cpp_info.components["cpu"].includedirs = []
"""
USES_IDIOMS = """
cmake_minimum_required(VERSION 3.22)
project(idioms C)
set(CMAKE_PREFIX_PATH ${CMAKE_BINARY_DIR})
find_package(BLAS REQUIRED)
find_package(FFTW3 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(coinblas REQUIRED IMPORTED_TARGET coinblas)
add_executable(blas blas.c)
target_link_libraries(blas BLAS::BLAS)
add_executable(coinblas blas.c)
target_link_libraries(coinblas PkgConfig::coinblas)
add_executable(fftw fftw.c)
target_link_libraries(fftw FFTW3::FFTW3 Single::FFTW)
"""
ON_IDIOMS = """
cmake_minimum_required(VERSION 3.22)
project(above C)
find_package(idioms REQUIRED)
add_executable(program program.c)
target_compile_definitions(program PRIVATE INTEGER=int)
target_link_libraries(program idioms::cpu)
"""


@pytest.mark.parametrize("generator", ["CMakeDeps", "CMakeConfigDeps"])
def test_the_idioms_of_conancenters_recipes(home, tmp_path, generator):
    library, above = tmp_path / "library", project("blas", tmp_path)
    library.mkdir()
    (library / "conanfile.py").write_text(IDIOMS.replace("GENERATOR", generator))
    (library / "CMakeLists.txt").write_text(USES_IDIOMS)
    for name, file in {"blas": "mkl-openblas", "fftw": "mkl-fftw"}.items():
        shutil.copy(ROOT / "recipes" / file / "test_package/main.c", library / f"{name}.c")
    log = home.conan("create", library, *BOTH, "--build=missing", "--build=idioms/*").log
    assert log.count("openblas test passed") == 2 and "fftw test passed" in log

    generators = "CMakeToolchain", generator, "PkgConfigDeps"
    installed = home.install("idioms/1.0", tmp_path / "out", *BOTH, generators=generators)
    (above / "CMakeLists.txt").write_text(ON_IDIOMS)
    done = traced(installed.run, installed.cmake(above).build / "program")
    assert_only_our_mkl(done, installed.package("mkl"))


def test_shared_is_passed_on_to_mkl_or_refused(home, tmp_path):
    (tmp_path / "conanfile.txt").write_text("[requires]\nopenblas/0.3.27\n")

    def graph(*asked):
        command = ("graph", "info", tmp_path, *BOTH, *asked, "-f=json")
        nodes = json.loads(home.conan(*command).stdout)["graph"]["nodes"].values()
        return {node["name"]: node for node in nodes}

    assert graph("-o=openblas/*:shared=False")["mkl"]["options"]["shared"] == "False"
    assert not graph("-o=mkl/*:shared=False")["openblas"]["info_invalid"]
    refused = graph("-o=openblas/*:shared=True", "-o=mkl/*:shared=False")["openblas"]
    assert "Set -o 'mkl/*:shared=True'" in refused["info_invalid"]
