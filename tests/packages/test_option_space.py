"""Over the whole option space, a request is kept exactly or refused, and ids follow the code."""

import itertools
import random
import re

import pytest
from conan.tools.scm import Version

from support import mkl, versions
from support.graphs import Resolver
from support.home import ROOT, listed_versions, options

PROFILES = sorted(file.name for file in (ROOT / "profiles").iterdir() if file.is_file())
PRIMITIVES = ["all", "ALL", "matmul", "Reorder, convolution,inner_product", "matmull"]
RUNTIMES = {"gnu", "intel", "llvm", "msvc", "tbb"}
CORE = ["mxnet-core/0.1.0"]


@pytest.fixture(scope="module")
def resolve(throwaway_home):
    # With the compilers' versions filled in, so that no graph has to detect them again.
    for name in PROFILES:
        shown = throwaway_home.conan("profile", "show", "-pr", name, "--context=host").stdout
        (throwaway_home.folder / "profiles" / name).write_text(shown.partition("[conf]")[0])
    return Resolver(throwaway_home)


def random_request(rng, definitions):
    names = rng.choice([["mkl"], ["onednn"], ["mkl", "onednn"], ["mxnet-headers"], ["mxnet-core"]])
    chosen = {n: rng.choice([v for name, v, _ in listed_versions() if name == n]) for n in names}
    beneath = ["mkl", "onednn", "mxnet-headers"] if names[0].startswith("mxnet") else []
    share = rng.choice([0.1, 0.3, 0.6])
    asked = {
        (name, option): rng.choice(PRIMITIVES if option == "primitives" else values)
        for name in dict.fromkeys(names + beneath)
        for option, values in definitions[name].items()
        if rng.random() < share
    }
    profile = rng.choice(PROFILES + ["linux-gcc"] * 5)
    return [f"{name}/{version}" for name, version in chosen.items()], profile, asked


@pytest.mark.parametrize("count", [60, pytest.param(2000, marks=pytest.mark.full("stack"))])
def test_a_request_is_kept_exactly_or_refused(resolve, capsys, count):
    definitions = {name: node["options_definitions"] for name, node in resolve(CORE)[0].items()}
    rng = random.Random(count)
    kept = 0
    for _ in range(count):
        references, profile, asked = case = random_request(rng, definitions)
        arguments = [f"-o={name}/*:{option}={value}" for (name, option), value in asked.items()]
        nodes, reasons = resolve(references, f"-pr={profile}", *arguments)
        for reason in reasons:
            # docs/errors.md has the cures of Conan's own message.
            conflict = r"Version conflict: .*(onednn/(2.4.0|\[)|mkl/\[|intel-sycl-rt)"
            names_the_cure = rf"-[os] |onednn/\*:primitives|{conflict}"
            assert re.search(names_the_cure, reason), (case, reason)
        if reasons:
            continue
        kept += 1
        for (name, option), value in asked.items():
            value = versions.SOURCE_VERSION if value == "source" else value
            assert name not in nodes or nodes[name]["options"][option] == value, case
        runtimes = {node["options"].get("threading") for node in nodes.values()} & RUNTIMES
        # The OpenCL driver runs on TBB.
        runtimes |= {"tbb"} if "intel-opencl-rt" in nodes else set()
        assert len(runtimes) <= 1, case
        assert ("intel-openmp" in nodes, "intel-tbb" in nodes) == (
            "intel" in runtimes,
            "tbb" in runtimes,
        )
        if core := nodes.get("mxnet-core"):
            with_mkl = core["options"]["with_mkl"] == "True"
            assert (nodes["mxnet-headers"]["options"]["blas"] == "mkl") == with_mkl, case
            assert "onednn" in nodes or core["options"]["with_onednn"] == "False", case
    with capsys.disabled():
        print(f" {kept} of {count} requests kept ", end="")
    assert count // 5 < kept < count


@pytest.mark.full("mkl")
def test_mkl_on_linux_is_valid_exactly_where_it_is_tested(resolve):
    tested = {(config.reference, *config.options) for config in mkl.ALL}
    ids = set()
    for reference, shared, sdl, interface, threading in itertools.product(
        {config.reference for config in mkl.ALL},
        *([True, False], [True, False], ["lp64", "ilp64"], ["sequential", "gnu", "intel", "tbb"]),
    ):
        asked = options("mkl", shared=shared, sdl=sdl, interface=interface, threading=threading)
        nodes, reasons = resolve([reference], *asked)
        assert (not reasons) == ((reference, *asked) in tested)
        ids |= set() if reasons else {(reference, nodes["mkl"]["package_id"])}
    assert len(ids) == len(tested)


def test_the_default_mkl_has_every_linkage_and_any_other_can_be_had(resolve, tmp_path):
    def version(references, *arguments):
        nodes, reasons = resolve(references, *arguments)
        assert not reasons
        return nodes["mkl"]["version"]

    newest = max(mkl.PINS, key=Version)
    assert version([f"mkl/{newest}"]) == newest
    assert version([mkl.DEFAULT.reference]) == version(CORE, "-o=mkl/*:shared=False") == mkl.VERSION
    assert version(["mkl/2024.2.2", *CORE]) == "2024.2.2"
    (tmp_path / "newest").write_text(f"[replace_requires]\nmkl/*: mkl/{newest}\n")
    assert version(CORE, "-pr=default", f"-pr={tmp_path / 'newest'}") == newest


def package_id(resolve, reference, *arguments):
    nodes, reasons = resolve([reference], *arguments)
    assert not reasons
    return nodes[reference.partition("/")[0]]["package_id"]


def test_equal_requests_have_equal_ids(resolve):
    def of(primitives, version=versions.SOURCE_VERSION):
        return package_id(resolve, f"onednn/{version}", *options("onednn", primitives=primitives))

    assert of("matmul,reorder") == of("REORDER,matmul") == of("reorder, matmul,Matmul,")
    assert of("matmul,reorder") != of("matmul")
    assert of("all") == of("ALL")
    assert of("all", versions.INTELS_VERSION) == of("ALL", versions.INTELS_VERSION)


@pytest.mark.parametrize(
    ("reference", "base", "change"),
    [
        (CORE[0], [], "mkl/*:interface=ilp64"),
        (CORE[0], [], "mkl/*:shared=False"),
        (CORE[0], [], "mkl/*:sdl=True"),
        (CORE[0], [], "mkl/*:threading=sequential"),
        (
            CORE[0],
            options("mxnet-core", onednn_version=versions.SOURCE_VERSION),
            "onednn/*:shared=False",
        ),
        (CORE[0], options("mxnet-core", with_onednn=False), "mxnet-headers/*:mkldnn=True"),
        (versions.SOURCE, options("onednn", blas="mkl"), "mkl/*:interface=ilp64"),
    ],
)
def test_an_id_covers_the_options_beneath(resolve, reference, base, change):
    before = package_id(resolve, reference, *base)
    assert package_id(resolve, reference, *base, f"-o={change}") != before
