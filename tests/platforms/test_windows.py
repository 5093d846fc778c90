"""MSVC's ABI under Wine, and what people who work on Windows meet."""

import itertools
import json
import re

import pytest

from support import versions
from support.home import ROOT, Home, copy_checkout, listed_versions, options, run
from support.mkl import LINKAGES, Mkl

RUNTIMES = {
    f"{flag}{suffix}": ["-pr=windows-msvc", f"-s=compiler.runtime={kind}", f"-s=build_type={build}"]
    for flag, kind in (("MD", "dynamic"), ("MT", "static"))
    for suffix, build in (("", "Release"), ("d", "Debug"))
}


def test_install_as_typed_under_program_files_then_run_both_packages(tmp_path):
    awkward = tmp_path / "Program Files (x86)"
    home = Home(awkward / "conan", root=copy_checkout(awkward / "mxstack"))
    done = home.conan("install", ".", "-pr", "windows-msvc", "--format=json", cwd=home.root)
    nodes = {node["name"]: node for node in json.loads(done.stdout)["graph"]["nodes"].values()}
    (toolchain,) = home.root.glob("build/**/conan_toolchain.cmake")
    assert re.search(r"set\(USE_MKLDNN ON\b", toolchain.read_text())
    for name, files in {
        "mkl": ["lib/mkl_core_dll.lib", "bin/mkl_core.3.dll", "include/mkl_vml_functions.h"],
        "onednn": ["lib/dnnl.lib", "bin/dnnl.dll"],
    }.items():
        assert all((home.folder / nodes[name]["package_folder"] / file).is_file() for file in files)

    intels = f"--version={versions.INTELS_VERSION}"
    assert "mkl test passed" in home.create("mkl", "-pr=windows-msvc").log
    assert "matmul: ran" in home.create("onednn", intels, "-pr=windows-msvc").log
    reports = json.loads(home.mxstack("inspect", "onednn", "--format=json").stdout)
    facts = [[report["built"][key] for key in ("os", "threading", "origin")] for report in reports]
    assert facts == [["Windows", "msvc", "Intel's binary"]]


def create_mkl(home, config, runtime):
    """It runs with right answers, save for the one layer that Intel ties to /MD."""
    asked = (f"--version={config.version}", *RUNTIMES[runtime], *config.options)
    done = home.create("mkl", *asked, check=False)
    if (config.linkage, config.threading) == ("static", "tbb") and runtime != "MD":
        assert done.returncode == 6
        assert "compiler.runtime=dynamic" in done.log
    else:
        assert not done.returncode, done.log[-4000:]
        assert "mkl test passed" in done.log


@pytest.mark.parametrize(
    ("config", "runtime"),
    [
        (Mkl(versions.MKL_VERSION, "static", "ilp64", "intel"), "MTd"),
        (Mkl("2025.3.1", "sdl", "ilp64", "tbb"), "MD"),
        (Mkl(versions.MKL_VERSION, "static", "lp64", "tbb"), "MT"),
    ],
    ids=str,
)
def test_mkl(home, config, runtime):
    create_mkl(home, config, runtime)


@pytest.mark.full("msvc")
@pytest.mark.parametrize(
    ("linkage", "threading"), list(itertools.product(LINKAGES, ("sequential", "intel", "tbb")))
)
def test_mkl_with_every_runtime(throwaway_home, linkage, threading):
    throwaway_home.conan("remove", "mkl/*:*", "--confirm", check=False)
    interface = "ilp64" if threading == "sequential" else "lp64"
    for runtime in RUNTIMES:
        create_mkl(
            throwaway_home, Mkl(versions.MKL_VERSION, linkage, interface, threading), runtime
        )


@pytest.mark.parametrize(
    ("version", "threading"),
    [
        pytest.param(*case, marks=[] if case == ("2.4.0", "msvc") else [pytest.mark.full("msvc")])
        for case in itertools.product((versions.INTELS_VERSION, "2.4.0"), ("msvc", "intel", "tbb"))
    ],
)
def test_onednn(home, version, threading):
    asked = (f"--version={version}", "-pr=windows-msvc", *options("onednn", threading=threading))
    assert "matmul: ran" in home.create("onednn", *asked).log


@pytest.mark.full("msvc")
def test_a_checkout_with_crlf_conversion_has_the_same_revisions(tmp_path):
    origin, clone = copy_checkout(tmp_path / "origin"), tmp_path / "clone"
    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for command in (["init"], ["add", "."], [*author, "commit", "--message=all"]):
        run("git", *command, cwd=origin)
    run("git", "clone", "--config=core.autocrlf=true", origin, clone)
    assert b"\r\n" in (clone / "mxstack.cmd").read_bytes()

    # One side is exported folder by folder, and the other served by the index.
    exported, indexed = Home(tmp_path / "a", root=clone), Home(tmp_path / "b")
    for name, version, folder in listed_versions():
        export = ("export", clone / folder.relative_to(ROOT), f"--version={version}", "-f=json")
        reference = json.loads(exported.conan(*export).stdout)["reference"]
        listed = indexed.conan("list", f"{name}/{version}#latest", "-r=mxstack-recipes").stdout
        assert reference.partition("#")[2] in listed
