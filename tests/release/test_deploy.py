import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from release.rig.proxy import altered
from release.rig.site import TBB
from support.home import ROOT, run

IN_MXNET = """
import math, sys
import mxnet as mx
mx.library.load(sys.argv[1], verbose=False)
assert abs(mx.nd.core_erf(mx.nd.ones(3)).asnumpy() - math.erf(1)).max() < 1e-6
print(open("/proc/self/maps").read())
"""
# `run` would take an empty environment for none given.
BARE = ("env", "-i")


def deployed_and_moved(machine, tmp_path, *options):
    done = machine.mxstack("deploy", "-pr=linux-gcc", *options, "--to", tmp_path / "first")
    print(done.stdout)
    assert "libc.so.6" in done.stdout and "libmkl" not in done.stdout
    shutil.rmtree(machine.folder)
    return (tmp_path / "first").rename(tmp_path / "Program Files (x86) é")


def test_the_folder_works_after_a_move_with_no_conan_and_no_variables(real_site, tmp_path):
    folder = deployed_and_moved(real_site(), tmp_path, "--mxnet-layout")
    for file in folder.glob("cmake/*"):
        assert not re.search(r'"/(?!usr)\w', file.read_text()), file
    assert all(folder in file.resolve().parents for file in folder.rglob("*"))
    assert {"mkl", "onednn", "mxnet-core"} < {f.parent.name for f in folder.glob("licenses/*/*")}
    for name in ("dnnl.hpp", "oneapi/dnnl/dnnl_config.h", "oneapi/dnnl/dnnl_version.h"):
        header = folder / "include/mkldnn" / name
        assert header.is_file() and not header.is_symlink()

    extension = folder / "lib/libmxnet_core_ext.so"
    maps = run(*BARE, sys.executable, "-I", "-c", IN_MXNET, extension).stdout
    loaded = set(map(Path, re.findall(r" (/.*/lib(?:mkl|dnnl).*)", maps)))
    assert {library.parent for library in loaded} == {folder / "lib"}
    assert any("libmkl_vml_" in library.name for library in loaded)


@pytest.mark.full("release")
def test_cmake_builds_the_smoke_test_on_a_moved_folder(real_site, tmp_path):
    folder, build = deployed_and_moved(real_site(), tmp_path), tmp_path / "build"
    variables = (f"-DCMAKE_PREFIX_PATH={folder}", "-DCMAKE_BUILD_TYPE=Release")
    launcher = "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache"
    run("cmake", "-GNinja", "-S", ROOT / "test_package", "-B", build, *variables, launcher)
    run("cmake", "--build", build)
    assert "smoke test passed" in run(*BARE, build / "smoke").stdout
    debug = run("cmake", build, "-DCMAKE_BUILD_TYPE=Debug", check=False)
    assert "mxnet-core was deployed for Release" in debug.log


@pytest.mark.full("release")
def test_a_runtime_folder_has_libraries_and_licences_only(real_site, tmp_path):
    folder = deployed_and_moved(real_site(), tmp_path, "--runtime")
    assert {file.name for file in folder.iterdir()} == {"lib", "licenses", "mxstack.json"}
    assert all(file.read_bytes().startswith(b"\x7fELF") for file in folder.glob("lib/*"))
    run(*BARE, sys.executable, "-I", "-c", IN_MXNET, folder / "lib/libmxnet_core_ext.so")


@pytest.mark.full("release")
@pytest.mark.parametrize("threading", ["intel", "tbb"])
def test_intels_runtimes_are_found_in_the_folder(real_site, tmp_path, threading):
    asked = (f"-o=threading={threading}", "-o=extension=True")
    folder = deployed_and_moved(real_site(), tmp_path, *asked)
    for name in ("libmxnet_core.so", "libmxnet_core_ext.so"):
        load = "import ctypes, sys; ctypes.CDLL(sys.argv[1])"
        run(*BARE, sys.executable, "-I", "-c", load, folder / "lib" / name)


@pytest.mark.full("release")
def test_mxnet_layout_serves_mxnets_own_headers(real_site, tmp_path):
    folder = tmp_path / "to"
    deploy = ("deploy", "mxnet-headers", "-o=mkldnn=True", "--mxnet-layout", "--to", folder)
    real_site().mxstack(*deploy)
    (tmp_path / "use.cc").write_text(
        "#include <mkldnn.hpp>\nstatic_assert(DNNL_VERSION_MAJOR == 2);"
    )
    run("g++", "-std=c++17", "-fsyntax-only", "-I", folder / "include/mkldnn", tmp_path / "use.cc")


def test_it_installs_from_a_remote_and_discards_a_corrupt_download(site, stocked, proxy, tmp_path):
    proxy.spoil(
        "GET .*conan_package", lambda e: e.forward(proxy.upstream + e.path, altered), times=1
    )
    machine, folder = site(team=proxy.url), tmp_path / "to"
    assert "is corrupt, and was discarded" in machine.fails("deploy", TBB, "--to", folder)
    assert not folder.exists()
    machine.mxstack("deploy", TBB, "--to", folder)
    assert proxy.count("GET .*conan_package") == 2
    assert (folder / "lib/libtbb.so").resolve() == folder / "lib/libtbb.so.12"


@pytest.mark.full("release")
def test_the_umask_of_whoever_deploys_decides_the_modes(site, tmp_path):
    machine = site()

    def deploy(umask, name):
        before = os.umask(umask)
        try:
            machine.mxstack("deploy", TBB, "--to", tmp_path / name)
        finally:
            os.umask(before)
        return {path: path.stat().st_mode & 0o777 for path in (tmp_path / name).rglob("*")}

    assert set(deploy(0o077, "first").values()) == {0o600, 0o700}
    for path, mode in deploy(0o022, "second").items():
        assert mode == (0o755 if path.is_dir() else 0o644), path
    assert {mode for path, mode in deploy(0o002, "first").items() if path.is_file()} == {0o664}


def test_several_references_share_one_folder(site, built, tmp_path):
    said = site(built).call("deploy", TBB, "mxnet-headers", "--to", tmp_path / "both")
    assert "has intel-tbb, mxnet-headers" in said
    for name in ("lib/libtbb.so.12", "include/mxnet/c_api.h", "cmake/TBBConfig.cmake"):
        assert (tmp_path / "both" / name).exists()
    for file in (*tmp_path.glob("both/cmake/*"), *tmp_path.glob("both/lib/pkgconfig/*")):
        assert not re.search(r'[="]/(?!usr)\w', file.read_text()), file


@pytest.mark.full("release")
def test_a_named_version_serves_the_packages_beside_it(real_site, tmp_path):
    older = "mkl/2025.3.1"
    asked = ("mkl-fftw", "mkl", older, "--runtime", "--to", tmp_path / "to")
    assert "has mkl, mkl-fftw" in real_site().call("deploy", *asked)
    assert (tmp_path / "to/lib/libmkl_core.so.2").exists()
