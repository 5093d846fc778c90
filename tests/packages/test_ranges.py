"""A version is a version: one request serves every host, as a binary or from source."""

import itertools
import json
import shutil

import pytest

from mxstack.helpers import index, onednn
from support import versions
from support.graphs import Resolver
from support.home import ROOT, Home, copy_checkout, options, run
from support.loopback import served
from support.onednn import QUICK, altered_source, pack

PROFILES = sorted(file.name for file in (ROOT / "profiles").iterdir() if file.is_file())
WITH_MKL = [name for name in PROFILES if not name.startswith("macos") and name != "linux-armv8"]
CORE, NEWEST = "mxnet-core/0.1.0", versions.NEWEST_VERSION
# What the source honours on every host.
FROM_SOURCE = (
    dict(shared=False),
    dict(threading="sequential"),
    dict(primitives="matmul,reorder", workload="inference", verbose=False),
    dict(ukernel=True),
)


@pytest.fixture(scope="module")
def resolve(throwaway_home):
    return Resolver(throwaway_home)


def valid(resolve, references, *arguments):
    nodes, reasons = resolve(references, *arguments)
    assert not reasons
    return nodes


def is_compiled(node):
    return "compiler" in node["info"]["settings"]


@pytest.mark.parametrize("profile", PROFILES)
def test_a_range_of_onednn_is_valid_with_every_option_of_the_source(resolve, profile):
    for wanted in ("onednn/[>=3]", "onednn/[*]"):
        node = valid(resolve, [wanted], f"-pr={profile}")["onednn"]
        has_binary = profile.startswith("linux") and profile != "linux-armv8"
        assert (node["version"], is_compiled(node)) == (NEWEST, not has_binary)
    on_tbb = [dict(threading="tbb")] * (profile in WITH_MKL and profile != "windows-mingw")
    for asked in (*FROM_SOURCE, *on_tbb):
        nodes = valid(resolve, ["onednn/[>=3]"], f"-pr={profile}", *options("onednn", **asked))
        node = nodes["onednn"]
        assert is_compiled(node) and not node["invalid_build"]
        assert {name: node["options"][name] for name in asked} == {
            name: str(value) for name, value in asked.items()
        }


@pytest.mark.parametrize("profile", WITH_MKL)
def test_a_range_of_mkl_has_every_linkage(resolve, profile):
    # MinGW links only the single dynamic library.
    linkages = [True] if profile == "windows-mingw" else [True, False]
    for wanted, shared in zip(itertools.cycle(("mkl/[*]", "mkl/[>=2025]")), linkages):
        nodes = valid(resolve, [wanted], f"-pr={profile}", *options("mkl", shared=shared))
        assert nodes["mkl"]["version"] == versions.MKL_VERSION


@pytest.mark.parametrize(
    ("other", "asked"),
    [
        (CORE, []),
        ("mkl-openblas/[*]", []),
        ("mkl-fftw/[*]", []),
        ("mxnet-headers/[*]", options("mxnet-headers", blas="mkl")),
        ("onednn/[*]", options("onednn", blas="mkl")),
    ],
)
def test_a_range_of_mkl_goes_with_each_package_in_either_order(resolve, other, asked):
    for references, shared in zip(
        itertools.permutations(("mkl/[*]", other)), (True, False), strict=True
    ):
        nodes = valid(resolve, references, *asked, *options("mkl", shared=shared))
        assert nodes["mkl"]["version"] == versions.MKL_VERSION


@pytest.mark.parametrize("profile", PROFILES)
def test_a_range_after_the_core_keeps_to_the_cores_default(resolve, profile):
    alone, beside = (
        valid(resolve, references, f"-pr={profile}")["onednn"]
        for references in ([CORE], [CORE, "onednn/[>=3]"])
    )
    assert (alone["ref"], alone["package_id"]) == (beside["ref"], beside["package_id"])
    assert is_compiled(alone) == (alone["version"] == versions.SOURCE_VERSION)


def test_only_a_binary_needs_no_build_flag(home):
    install = ("install", "--requires=onednn/[>=3]")
    home.conan(*install)
    reports = json.loads(home.mxstack("inspect", versions.NEWEST, "-f=json").stdout)
    assert {report["built"]["origin"] for report in reports} == {"conda-forge's binary"}
    done = home.conan(*install, *options("onednn", shared=False), check=False)
    assert "Missing prebuilt package" in done.log


@pytest.mark.parametrize("reference", ["onednn", "mxnet-core"])
def test_the_command_keeps_to_the_source_that_has_been_run(throwaway_home, reference):
    stop = "-c=user.mxstack:compiler_launcher=false"
    done = throwaway_home.mxstack("build", reference, "-o=onednn/*:shared=False", stop, check=False)
    assert f"Building {versions.SOURCE}" in done.stdout


@pytest.fixture
def newest_on_loopback(tmp_path):
    """A checkout whose newest release has a source that can be had here, and a team's patch."""
    home = Home(tmp_path / "home", root=copy_checkout(tmp_path / "checkout"))
    source = altered_source(home, tmp_path / "served/source")
    project = source / "CMakeLists.txt"
    project.write_text(project.read_text().replace(versions.SOURCE_VERSION, NEWEST))
    (source / "team.txt").write_text("before\n")
    name, sha256 = pack(source, "tar")
    shutil.rmtree(source)
    data = home.root / "recipes/onednn/conandata.yml"
    patch = "--- a/team.txt\n+++ b/team.txt\n@@ -1 +1 @@\n-before\n+after\n"
    (data.parent / "patches/team.patch").write_text(patch)
    with served(source.parent) as url:
        pin = index.pins("onednn")[NEWEST]["upstream"]
        text = data.read_text().replace(pin["url"], f"{url}/{name}").replace(pin["sha256"], sha256)
        text = text.replace(f'"{NEWEST}":\n', f'"{NEWEST}":\n    units: True\n')
        data.write_text(f'{text}  "{NEWEST}":\n    - patch_file: patches/team.patch\n')
        with (home.folder / "global.conf").open("a") as conf:
            conf.write(f"user.mxstack:download_cache={tmp_path / 'downloads'}\n")
        home.archive = source.parent / name
        yield home


def test_a_listed_patch_rules_out_the_binary_and_is_applied(newest_on_loopback):
    home = newest_on_loopback
    # A compiler that fails ends the build once the source is ready.
    install = ("install", "--requires=onednn/[>=3]", "--build=missing")
    install += ("-c=user.mxstack:compiler_launcher=false",)
    away = home.archive.rename(home.archive.with_name("away"))
    error = home.conan(*install, check=False).log.partition("ERROR: ")[2]
    assert f"source of oneDNN {NEWEST}" in error and versions.SOURCE in error

    away.rename(home.archive)
    assert home.conan(*install, check=False).returncode
    [patched] = home.folder.rglob("team.txt")
    assert patched.read_text() == "after\n"
    kernels = (patched.parent / "src/cpu/cpu_convolution_list.cpp").read_text()
    assert "AARCH64(jit_uni_dw_convolution_bwd_weights" not in kernels
    assert "AARCH64(jit_uni_dw_convolution_fwd" in kernels
    assert "avx2_1x1_convolution_bwd_weights" not in kernels
    assert "avx2_1x1_convolution_bwd_data" in kernels


@pytest.mark.full("fork")
def test_a_version_with_binaries_is_compiled_and_run_with_ukernel_and_sparse(
    newest_on_loopback, tmp_path
):
    home = newest_on_loopback
    asked = [*QUICK, *options("onednn", primitives="matmul", isa="avx2", ukernel=True)]
    log = home.create("onednn", f"--version={NEWEST}", *asked).log
    for line in (f"onednn: {NEWEST}", "sparse matmul: ran", "ukernel: ran", "onednn test passed"):
        assert line in log
    package = home.install("onednn/[>=3]", tmp_path / "use", *asked).package("onednn")
    facts = onednn.read(package)
    assert [facts[name] for name in ("origin", "ukernel", "sparse")] == ["source", "True", "True"]
    assert "dnnl_brgemm_create" in run("nm", "-D", package / "lib/libdnnl.so").stdout
