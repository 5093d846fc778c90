"""Our packages with teams' own tools: Meson, rustc, auditwheel, ctypes, distcc and sccache."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from release.rig.tools import conda_prefix
from support import versions
from support.consumers import project, written
from support.home import ROOT, Home, listed_versions, options, run
from support.loaded import assert_only_our_mkl, bare, traced

TOOLS = pytest.mark.full("tools")
PRODUCT = """
#include <mkl.h>
double product(void) {
  double a = 6, b = 7, c = 0;
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 1, 1, 1, 1, &a, 1, &b, 1, 0, &c, 1);
  return c;
}
"""
CALL = """
import ctypes, sys
product = ctypes.CDLL(sys.argv[1]).product
product.restype = ctypes.c_double
print(product())
"""
THROUGH_CTYPES = """
import ctypes, sys
mkl = ctypes.CDLL(sys.argv[1])
mkl.cblas_dnrm2.restype = ctypes.c_double
print(mkl.cblas_dnrm2(2, (ctypes.c_double * 2)(3, 4), 1))
"""
WITH_VARIABLES = """
#include <i_malloc.h>
#include <mkl.h>
#include <stdlib.h>
static int calls;
static void* counted(size_t size) { return ++calls, malloc(size); }
int main(void) {
  i_malloc = counted;
  return !(mkl_malloc(1000, 64) && calls);
}
"""
IN_RUST = """
extern "C" { fn cblas_dnrm2(n: i32, x: *const f64, step: i32) -> f64; }
pub fn norm(x: &[f64]) -> f64 { unsafe { cblas_dnrm2(x.len() as i32, x.as_ptr(), 1) } }
"""
LIKE_ARMADILLO = """
from conan import ConanFile
from conan.tools.cmake import CMake
class Armadillo(ConanFile):
    name, version, package_type = "like-armadillo", "1.0", "static-library"
    settings = "os", "arch", "compiler", "build_type"
    generators, exports_sources = ("CMakeDeps", "CMakeToolchain"), "CMakeLists.txt"
    def requirements(self):
        self.requires("intel-mkl/2021.4")
    def build(self):
        CMake(self).configure()
    def package_info(self):
        self.cpp_info.set_property("cmake_file_name", "Like")
        self.cpp_info.set_property("cmake_target_name", "Like::Like")
        self.cpp_info.includedirs = []
"""


def static_mkl(home, folder):
    asked = options("mkl", shared=False)
    installed = home.install(versions.MKL, folder, *asked, generators=["PkgConfigDeps"])
    installed.env = {**installed.env, "PKG_CONFIG_PATH": str(folder)}
    return installed


def test_no_description_has_a_semicolon(fresh_home):
    """An older cmake-conan passes Conan's JSON through a CMake list."""
    for folder in {folder for _, _, folder in listed_versions()}:
        source = (folder / "conanfile.py").read_text() + (ROOT / "common/onednn.py").read_text()
        assert not re.findall(r'(?m)^ +(?:"\w+":|description =|\*\*dict).*"[^"]*;.*', source)
    graph = fresh_home.conan("graph", "info", "--requires=mxnet-core/[*]", "-f=json").stdout
    assert "options_description" in graph and ";" not in graph


@TOOLS
def test_mkl_rt_has_the_names_of_its_own_release_although_ccache_has_anothers(home, tmp_path):
    def names(file):
        return set(run("nm", "-D", "--defined-only", "-j", file).stdout.split())

    found = []
    for number, reference in enumerate((versions.MKL, "mkl/2025.3.1")):
        lib = home.install(reference, tmp_path / str(number)).package("mkl") / "lib"
        found.append(names(lib / "libmkl_rt.so"))
        assert found[-1] == names(next(lib.glob("libmkl_rt.so.*")))
    assert found[0] != found[1]


def test_mkl_rt_opens_by_its_plain_name_and_has_intels_variables(home, tmp_path):
    package = home.install(versions.MKL, tmp_path).package("mkl")
    lib = package / "lib"
    for name, env in (lib / "libmkl_rt.so", {}), ("libmkl_rt.so", {"LD_LIBRARY_PATH": str(lib)}):
        done = traced(bare, sys.executable, "-c", THROUGH_CTYPES, name, env=env)
        assert done.stdout == "5.0\n" and "libmkl_gnu_thread" in done.names
        assert_only_our_mkl(done, package)
    source = written(tmp_path, {"a.c": WITH_VARIABLES}) / "a.c"
    for linker in "bfd", "gold", "lld-19":
        choice = f"-B{tmp_path / linker}"
        (tmp_path / linker).mkdir()
        (tmp_path / linker / "ld").symlink_to(shutil.which(f"ld.{linker}"))
        flags = (f"-I{package}/include", f"-L{lib}", f"-Wl,-rpath,{lib}", "-lmkl_rt")
        run("gcc", choice, source, *flags, "-o", tmp_path / "program")
        bare(tmp_path / "program")


@TOOLS
@pytest.mark.parametrize("shared", [False, True])
def test_mesons_static_dependency_in_a_shared_library(home, tmp_path, shared):
    asked = options("mkl", shared=shared)
    installed = home.install(versions.MKL, tmp_path, *asked, generators=["PkgConfigDeps"])
    build = """project('it', 'c')
        shared_library('it', 'it.c', dependencies: dependency('mkl', static: true))"""
    source = written(tmp_path / "source", {"meson.build": build, "it.c": PRODUCT})
    run("meson", "setup", "build", f"--pkg-config-path={tmp_path}", cwd=source)
    run("meson", "compile", "-Cbuild", cwd=source)
    assert installed.run(sys.executable, "-c", CALL, source / "build/libit.so").stdout == "42.0\n"


@TOOLS
def test_a_rust_library_on_static_mkl(home, tmp_path):
    lib = static_mkl(home, tmp_path).package("mkl") / "lib"
    [flag] = re.findall(r"`-l (static\S+)`", (ROOT / "docs/other-tools.md").read_text())
    main = 'fn main() { println!("{}", it::norm(&[3.0, 4.0])); }'
    written(tmp_path, {"it.rs": IN_RUST, "main.rs": main})
    rustc = (conda_prefix("rust ==1.96.0") / "bin/rustc", "-Clinker=cc", f"-Lnative={lib}")
    run(*rustc, "--crate-type=rlib", "-l", flag, "it.rs", cwd=tmp_path)
    run(*rustc, "--edition=2021", "--extern=it=libit.rlib", "main.rs", cwd=tmp_path)
    assert bare(tmp_path / "main").stdout == "5\n"


@TOOLS
def test_a_wheel_on_static_mkl_is_repaired_and_runs(home, tmp_path):
    installed, info = static_mkl(home, tmp_path), "tree/it-1.0.dist-info"
    files = {
        "it.c": PRODUCT,
        "tree/it/__init__.py": "",
        f"{info}/METADATA": "Metadata-Version: 2.1\nName: it\nVersion: 1.0\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-linux_x86_64\n",
    }
    script = """
        cc -shared -fPIC it.c -o tree/it/it.so $(pkg-config --cflags --libs mkl)
        wheel pack tree && auditwheel repair it-*.whl && pip install -q -t site wheelhouse/*.whl
    """
    run("sh", "-ec", script, env=installed.env, cwd=written(tmp_path, files))
    done = traced(bare, sys.executable, "-c", CALL, tmp_path / "site/it/it.so")
    assert done.stdout == "42.0\n"
    assert [file.parent for file in done.loaded if "gomp" in file.name] == [
        tmp_path / "site/it.libs"
    ]


@TOOLS
def test_a_recipe_that_requires_intel_mkl(home, tmp_path):
    """ConanCenter's armadillo finds MKL by this name, and leaves its consumers to link it."""
    find = "cmake_minimum_required(VERSION 3.22)\nproject(it CXX)\nfind_package({} REQUIRED)\n"
    files = {"conanfile.py": LIKE_ARMADILLO, "CMakeLists.txt": find.format("MKL")}
    home.conan("export", written(tmp_path / "recipe", files))
    profiles = ("-pr=default", "-pr=replace/intel-mkl")
    installed = home.install("like-armadillo/1.0", tmp_path / "generated", *profiles)
    link = "add_executable(program armadillo.cc)\ntarget_link_libraries(program Like::Like)"
    source = written(project("outside", tmp_path), {"CMakeLists.txt": find.format("Like") + link})
    program = installed.cmake(source, "-DCMAKE_CXX_FLAGS_RELEASE=-O0").build / "program"
    assert_only_our_mkl(traced(installed.run, program), installed.package("mkl"))


def free_port():
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        return port.getsockname()[1]


@contextmanager
def serving(port, *command, **how):
    with subprocess.Popen(list(map(str, command)), **how) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.05)
            yield
        finally:
            server.terminate()


def build_with(launcher, home):
    conf = f"-c=user.mxstack:compiler_launcher={launcher}"
    assert "smoke test passed" in home.mxstack("build", conf, "-o=extension=False").stdout


@TOOLS
def test_the_core_is_compiled_through_distcc(tmp_path):
    home, port, log = Home(tmp_path / "home"), free_port(), tmp_path / "distccd.log"
    home.env |= {"DISTCC_HOSTS": f"127.0.0.1:{port}/2", "DISTCC_FALLBACK": "0"}
    home.env["DISTCC_DIR"] = str(tmp_path)
    server = ("distccd", "--daemon", "--no-detach", "--listen=127.0.0.1", "--allow=127.0.0.1/32")
    # Started by root, it becomes a user who cannot open a file here.
    server += (f"--port={port}", "--log-stderr", "--log-level=info")
    with log.open("w") as stream, serving(port, *server, stderr=stream):
        build_with("distcc", home)
    assert len(re.findall(r"COMPILE_OK .*\.(cc|cxx)", log.read_text())) > 50


@TOOLS
def test_the_core_is_compiled_through_sccache_and_then_taken_from_it(tmp_path):
    programs, port = conda_prefix("sccache ==0.11.0") / "bin", free_port()
    env = {"SCCACHE_DIR": str(tmp_path / "cache"), "SCCACHE_SERVER_PORT": str(port)}
    own = {"SCCACHE_START_SERVER": "1", "SCCACHE_NO_DAEMON": "1", "SCCACHE_IDLE_TIMEOUT": "0"}
    with serving(port, programs / "sccache", env={**os.environ, **env, **own}):
        for name in "first", "second":
            home = Home(tmp_path / name)
            home.env |= env
            run(programs / "sccache", "--zero-stats", env=home.env)
            build_with(programs / "sccache", home)
        statistics = run(programs / "sccache", "--show-stats", env=home.env).stdout
    print(statistics)
    hits, misses = (int(re.search(rf"Cache {n} +(\d+)", statistics)[1]) for n in ("hits", "misses"))
    assert hits > 3 * misses
