"""The packages of Intel's runtimes."""

import json

import pytest

from support import versions
from support.consumers import project
from support.graphs import Resolver
from support.home import options


@pytest.mark.parametrize(
    ("recipe", "answer"),
    [
        ("intel-openmp", "threads seen: 7"),
        ("intel-tbb", "sum 500500"),
        ("intel-compiler-rt", "sind(30) = 0.5"),
    ],
)
def test_smoke_test(home, recipe, answer):
    assert answer in home.create(recipe).log


def test_another_tbb_in_the_graph_is_refused(fresh_home, tmp_path):
    (tmp_path / "conanfile.py").write_text("import conan\nclass Tbb(conan.ConanFile): pass\n")
    fresh_home.conan("export", tmp_path, "--name=onetbb", "--version=2022.0.0")
    both = ("graph", "info", f"--requires={versions.MKL}", "--requires=onetbb/2022.0.0")
    refused = fresh_home.conan(*both, *options("mkl", threading="tbb"), check=False)
    assert refused.returncode
    assert "Provide Conflict" in refused.log
    assert "onetbb" in refused.log.partition("Provide Conflict")[2]

    (tmp_path / "theirs").write_text(
        "include(default)\n[replace_requires]\nintel-tbb/*: onetbb/2022.0.0\n"
    )
    theirs = ("-pr", tmp_path / "theirs", "--format=json")
    graph = json.loads(fresh_home.conan(*both, *options("mkl", threading="tbb"), *theirs).stdout)
    assert {node["name"] for node in graph["graph"]["nodes"].values()} == {None, "mkl", "onetbb"}


@pytest.mark.parametrize("reference", [versions.MKL, versions.INTELS])
def test_a_debug_tbb_under_intels_binaries_is_refused(fresh_home, tmp_path, reference):
    recipe = "import conan\nclass Tbb(conan.ConanFile): settings = 'build_type'\n"
    (tmp_path / "conanfile.py").write_text(recipe)
    fresh_home.conan("export", tmp_path, "--name=onetbb", "--version=2022.0.0")
    (tmp_path / "theirs").write_text("[replace_requires]\nintel-tbb/*: onetbb/2022.0.0\n")
    asked = (
        "-pr=default",
        f"-pr={tmp_path / 'theirs'}",
        "-o=*:threading=tbb",
        "-s=build_type=Debug",
    )
    resolve, cure = Resolver(fresh_home), "onetbb/*:build_type=Release"
    [reason] = resolve([reference], *asked)[1]
    assert cure in reason
    assert resolve([reference], *asked, f"-s={cure}")[1] == []


@pytest.mark.full("stack")
@pytest.mark.parametrize(
    "asked",
    [
        pytest.param(dict(threading="tbb", shared=False), id="tbb-static"),
        pytest.param(dict(threading="llvm", with_onednn=False, shared=False), id="llvm-static"),
        pytest.param(
            dict(threading="sequential", with_onednn=False, shared=False, fPIC=False),
            id="sequential",
        ),
    ],
)
def test_the_core_on_other_runtimes(home, asked):
    profile = "-pr=linux-clang" if asked["threading"] == "llvm" else "-pr=linux-gcc"
    log = home.create("mxnet-core", profile, *options("mxnet-core", extension=False, **asked)).log
    assert f"1: threading: {asked['threading']}" in log
    assert "smoke test passed" in log


@pytest.mark.full("stack")
@pytest.mark.parametrize("threading", ["gnu", "intel", "tbb", "sequential"])
def test_the_core_after_a_fork_hangs_only_on_gnus_openmp(home, tmp_path, threading):
    asked = options("mxnet-core", threading=threading, with_onednn=threading != "sequential")
    asked += options("mxnet-core", extension=threading == "gnu")
    installed = home.install("mxnet-core/0.1.0", tmp_path, *asked)
    build = installed.cmake(project("plugins", tmp_path), "-DON_THE_CORE=ON").build
    done = installed.run(
        build / "host", build / "libplugin.so", "fork", env={"OMP_NUM_THREADS": "2"}
    )
    assert done.stdout == f"right\nchild {'hung' if threading == 'gnu' else 'right'}\n"
