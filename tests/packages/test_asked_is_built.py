"""The check that reads a package's files, in the recipes and behind `mxstack inspect`."""

import json
import shutil
from pathlib import Path

import pytest

from mxstack import graph, report
from mxstack.helpers import compiled
from support import mkl, versions
from support.home import Home, copy_checkout, options, run

VARIABLES = """
int open_to_all;
static int local;
__attribute__((visibility("hidden"))) int hidden;
#ifdef __x86_64__
int wide(void) { return __builtin_cpu_supports("avx2"); }
#endif
int count(void) { return ++open_to_all + ++local + ++hidden; }
"""


def test_inspect_reads_the_files(home, tmp_path):
    node = home.install(mkl.STATIC.reference, tmp_path, *mkl.STATIC.options).nodes["mkl"]
    reference = f"{mkl.STATIC.reference}:{node['package_id'][:10]}"
    (found,) = json.loads(home.mxstack("inspect", reference, "--format=json").stdout)
    assert (
        found["built"]
        == found["asked"]
        == {
            **dict(release=mkl.VERSION.rpartition(".")[0], os="Linux", arch="x86_64"),
            **dict(shared="False", sdl="False", interface="ilp64", threading="intel"),
            **dict(isa="all", domains="all", fortran="True", fftw="True", mpi="none", sycl="False"),
        }
    )
    rows = [row.split()[-3:] for row in home.mxstack("inspect", reference).stdout.splitlines()]
    assert ["interface", "ilp64", "ilp64"] in rows


@pytest.mark.parametrize(
    ("reference", "message"),
    [("zlib/1.3", "not one of our packages"), (versions.MKL, f"has no binary of {versions.MKL}")],
)
def test_inspect_names_what_it_cannot_find(fresh_home, reference, message):
    done = fresh_home.mxstack("inspect", reference, check=False)
    assert done.returncode == 1
    assert message in done.stderr


def test_every_option_is_read_or_said_to_leave_no_trace(home, tmp_path):
    nodes = home.install("mxnet-core/0.1.0", tmp_path).nodes
    unseen = set()
    for found in report.of_graph(graph.read({"nodes": {n["id"]: n for n in nodes.values()}})):
        name = found.reference.partition("/")[0]
        assert nodes[name]["options"].keys() <= found.built.keys()
        unseen |= {(name, key) for key, value in found.asked.items() if value != found.built[key]}
    assert unseen == {("mxnet-headers", "blas"), ("mxnet-headers", "mkldnn")}

    core = nodes["mxnet-core"]
    other = {"options": {**core["options"], "onednn_version": versions.SOURCE_VERSION}}
    found = report.examine(core["ref"], "", other, Path(core["package_folder"]))
    assert found.differences == ["onednn_version"]


@pytest.mark.full("stack")
def test_a_static_core_that_is_not_position_independent_is_found_out(home, tmp_path):
    asked = options("mxnet-core", with_mkl=False, with_onednn=False, shared=False, fPIC=False)
    installed = home.install("mxnet-core/0.1.0", tmp_path, *asked)
    wanted = {"options": {"fPIC": "True", "onednn_version": versions.SOURCE_VERSION}}
    found = report.examine("mxnet-core/0.1.0", "", wanted, installed.package("mxnet-core"))
    assert found.differences == ["fPIC"]


@pytest.mark.parametrize("flag", ["-fPIC", "-fpic", "-fPIE", "-fno-pie"])
@pytest.mark.parametrize("compiler", ["gcc", "clang-19", "aarch64-linux-gnu-gcc"])
def test_fpic_is_read_as_the_linker_would_judge_it(tmp_path, compiler, flag):
    (tmp_path / "it.c").write_text(VARIABLES)
    run(compiler, flag, "-c", "it.c", cwd=tmp_path)
    run("ar", "rc", "libit.a", "it.o", cwd=tmp_path)
    links = not run(compiler, "-shared", "it.o", cwd=tmp_path, check=False).returncode
    assert links == (flag.lower() == "-fpic")
    assert compiled.position_independent(tmp_path / "libit.a") == str(links)


def test_a_layer_under_the_wrong_name_is_found_out(home, tmp_path):
    installed = home.install(mkl.DEFAULT.reference, tmp_path / "gnu")
    tbb = mkl.SAMPLE[3]
    other = home.install(tbb.reference, tmp_path / "tbb", *tbb.options).package("mkl")
    kernels = shutil.ignore_patterns("*avx*", "*vml*", "*mc3*", "*def.so*")
    copy = shutil.copytree(installed.package("mkl"), tmp_path / "copy", ignore=kernels)
    # They are large, and only their names are read.
    for file in installed.package("mkl").glob("lib/*"):
        (copy / "lib" / file.name).touch()
    shutil.copy(next(other.glob("lib/*tbb_thread*")), next(copy.glob("lib/*gnu_thread*")))
    found = report.examine(mkl.DEFAULT.reference, "", installed.nodes["mkl"]["info"], copy)
    assert (found.differences, found.built["threading"]) == (["threading"], "tbb")


@pytest.mark.parametrize(
    ("recipe", "right", "wrong", "asked", "message"),
    [
        (
            "onednn",
            'self.binary["files"]',
            'self._builds["tbb"]["files"]',
            [f"--version={versions.INTELS_VERSION}"],
            "threading: asked gnu, built tbb",
        ),
        pytest.param(
            "mkl",
            'f"intel_{width}"',
            '"intel_lp64"',
            options("mkl", interface="ilp64", shared=False),
            "interface: asked ilp64, built ilp64+lp64",
            marks=pytest.mark.full("mkl"),
        ),
        (
            "intel-tbb",
            "self.wheels, wanted)",
            'self.pinned["Windows"], wanted, system="Windows")',
            [],
            "os: asked Linux, built Windows",
        ),
        (
            "intel-tbb",
            '    package_type = "shared-library"',
            '    options = {"fast": [True]}\n    default_options = {"fast": True}',
            [],
            "nothing checks the option fast",
        ),
    ],
    ids=["threading", "interface", "os", "unchecked"],
)
def test_a_recipe_that_packages_something_else_fails(
    tmp_path, recipe, right, wrong, asked, message
):
    checkout = copy_checkout(tmp_path / "checkout")
    files = (checkout / "recipes" / recipe / "conanfile.py", *checkout.glob("common/*.py"))
    [file] = (file for file in files if right in file.read_text())
    file.write_text(file.read_text().replace(right, wrong))
    home = Home(tmp_path / "home", index=False, root=checkout)
    done = home.create(recipe, *asked, check=False)
    assert done.returncode
    assert message in done.log
    listed = json.loads(home.conan("list", "*:*", "--format=json").stdout)["Local Cache"]
    assert not any(r["packages"] for entry in listed.values() for r in entry["revisions"].values())
