"""A version stands in one place, and a recipe changes only with what it uses."""

import json
import re
from pathlib import Path

import pytest

from mxstack.helpers import index
from support import versions
from support.home import ROOT, Home, copy_checkout, tracked


@pytest.fixture
def copy(tmp_path):
    return Home(tmp_path / "home", index=False, root=copy_checkout(tmp_path / "checkout"))


def export(home, recipe, *arguments):
    done = home.conan("export", home.root / "recipes" / recipe, *arguments, "--format=json")
    return json.loads(done.stdout)["reference"]


def test_no_code_or_test_names_a_version_that_will_change():
    runtimes = (versions.TBB, versions.OPENMP, versions.MPI)
    numbers = [versions.MKL_VERSION, versions.SOURCE_VERSION, versions.NEWEST_VERSION, *runtimes]
    pattern = "|".join(map(re.escape, numbers))
    files = tracked("*.py", "*.cmake", "*CMakeLists.txt", "profiles", ":!templates")
    assert not [file for file in files if re.search(pattern, file.read_text())]


def test_a_new_tbb_is_two_lines_and_changes_no_other_recipe(copy):
    recipes = ("onednn", "onednn/sycl", "mkl", "mxnet-core")
    before = [export(copy, recipe) for recipe in recipes]
    old = versions.TBB.partition("/")[2]
    for name in ("conandata.yml", "config.yml"):
        file = copy.root / "recipes/intel-tbb" / name
        file.write_text(file.read_text().replace(old, "2099.0.0"))
    assert [export(copy, recipe) for recipe in recipes] == before
    export(copy, "intel-tbb")
    graph = copy.conan("graph", "info", f"--requires={versions.SOURCE}", "-o=*:threading=tbb")
    assert "intel-tbb/2099.0.0#" in graph.log


def test_onednn_exports_only_the_helpers_that_it_uses(copy):
    folder = Path(copy.conan("cache", "path", export(copy, "onednn")).stdout.strip())
    copy.conan("graph", "info", f"--requires={versions.SOURCE}")
    assert {file.stem for file in (folder / "common").iterdir()} == {
        *(
            "__init__",
            "binaries",
            "check",
            "compiled",
            "compiling",
            "downloads",
            "onednn",
            "recipe",
            "runtimes",
        ),
        *(
            "conda",
            "host",
            "onednn_conda",
            "onednn_prebuilt",
            "onednn_source",
            *("mach_o", "onednn_hosts", "parallel_pip", "store", "threading_flags"),
            "stand_in",
            "wheels",
        ),
    }


def test_mkl_exports_nothing_that_only_compiled_packages_or_an_export_need(copy):
    before = export(copy, "mkl")
    folder = Path(copy.conan("cache", "path", before).stdout.strip())
    exported = {file.name: file.read_text() for file in folder.glob("common/*.py")}
    assert not re.findall(r"(?i)mach.o\b|macos|darwin|fPIC\b.*reloc|libstdcxx", str(exported))
    for file in (copy.root / "common").glob("*.py"):
        if file.name not in exported:
            file.write_text(f"{file.read_text()}# Edited\n")
    assert export(copy, "mkl") == before


def test_two_revisions_of_a_helper_each_serve_their_own_recipe(copy):
    export(copy, "intel-openmp")
    helper = copy.root / "common/host.py"
    helper.write_text(helper.read_text().replace("Intel has no build", "Nobody has a build"))
    export(copy, "intel-compiler-rt")
    both = ("--requires=intel-openmp/[*]", "--requires=intel-compiler-rt/[*]", "-s=arch=armv8")
    nodes = json.loads(copy.conan("graph", "info", *both, "-f=json").stdout)["graph"]["nodes"]
    reasons = [node["info_invalid"].split()[0] for node in nodes.values() if node["name"]]
    assert reasons == ["Intel", "Nobody"]


def test_what_was_built_is_data_and_not_the_defaults(copy):
    helper = copy.root / "common/onednn.py"
    helper.write_text(helper.read_text().replace('"verbose": True', '"verbose": False'))
    export(copy, "onednn", "--version=2.4.0")
    refused = copy.conan("install", "--requires=onednn/2.4.0", check=False)
    assert "Intel's build has verbose=True, not False" in refused.log


def test_the_icx_profile_falls_back_on_a_compiler_that_is_listed():
    [release] = re.findall(r'found or "(.*)"', (ROOT / "profiles/linux-icx").read_text())
    assert list(index.folders("intel-dpcpp"))[-1].startswith(f"{release}.")
