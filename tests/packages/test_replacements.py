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
    assert "the plan is null" in launch(source / "no_plan", check=False).stderr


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
