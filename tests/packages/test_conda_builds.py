"""conda-forge's builds of oneDNN, and which oneDNN the core takes."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from mxstack.helpers import binaries, index, onednn
from support.consumers import assert_one_runtime
from support.graphs import Resolver
from support.home import CACHE, options, run
from support.loopback import served
from support.onednn import outcomes
from support.versions import (
    INTELS,
    INTELS_VERSION,
    NEWEST,
    NEWEST_VERSION,
    SOURCE_VERSION,
    onednn_by,
)

PINS = index.pins("onednn")
OFFERED = [version for version in onednn_by("conda-forge") if "withdrawn" not in PINS[version]]
BUILDS = [(v, build["threading"]) for v in OFFERED for build in PINS[v]["builds"]]
[(NAME, SHA256)] = PINS[NEWEST_VERSION]["builds"][0]["files"].items()
CORE = "mxnet-core/0.1.0"
AFTER_THE_SYSTEMS = """
import ctypes, sys
ctypes.CDLL("libstdc++.so.6", ctypes.RTLD_GLOBAL)
version = ctypes.CDLL(sys.argv[1]).dnnl_version
version.restype = ctypes.POINTER(ctypes.c_int)
print(*version()[:3], sep=".")
"""


@pytest.mark.parametrize(
    ("version", "threading"),
    [
        pytest.param(*b, marks=() if b == (NEWEST_VERSION, "gnu") else pytest.mark.full("backends"))
        for b in BUILDS
    ],
)
def test_a_build_runs_every_primitive(home, tmp_path, version, threading):
    asked = options("onednn", threading=threading)
    log = home.create("onednn", f"--version={version}", *asked).log
    assert f"onednn: {version}" in log and "onednn test passed" in log
    assert "sparse matmul: ran" in log
    installed = home.install(f"onednn/{version}", tmp_path, *asked)
    output, right, _, _ = outcomes(installed, tmp_path)
    assert right == {*onednn.PRIMITIVES, "backward", "graph"}
    assert_one_runtime(output, threading)
    licences = {file.name for file in (installed.package("onednn") / "licenses").iterdir()}
    assert {"LICENSE", "THIRD-PARTY-PROGRAMS", "CHANGES"} <= licences


def test_one_import_is_changed_so_that_it_loads_after_the_systems_libstdcxx(home, tmp_path):
    ours = home.install(NEWEST, tmp_path).package("onednn") / "lib/libdnnl.so.3"
    assert run(sys.executable, "-c", AFTER_THE_SYSTEMS, ours).stdout.strip() == NEWEST_VERSION

    run("cmake", "-E", "tar", "xf", CACHE / "downloads" / SHA256 / f"{NAME}.conda", cwd=tmp_path)
    run("cmake", "-E", "tar", "xf", f"pkg-{NAME}.tar.zst", cwd=tmp_path)
    theirs = tmp_path / "lib/libdnnl.so.3"
    before, after = (set(binaries.symbols(file).split()) for file in (theirs, ours))
    assert before - after == {"__cxa_call_terminate@CXXABI_1.3.15"}
    assert after - before <= {"_ZSt9terminatev@GLIBCXX_3.4"}
    pairs = zip(theirs.read_bytes(), ours.read_bytes(), strict=True)
    assert sum(a != b for a, b in pairs) < 40


@pytest.mark.full("backends")
def test_a_channel_of_ones_own_serves_and_its_token_is_not_shown(home, fresh_home, tmp_path):
    home.install(NEWEST, tmp_path)
    folder = tmp_path / "served/t/secret/team/linux-64"
    folder.mkdir(parents=True)
    with served(tmp_path / "served") as url:
        (fresh_home.folder / "global.conf").write_text(
            f"user.mxstack:conda_channel={url}/t/secret/team\n"
            f"user.mxstack:download_cache={tmp_path / 'downloads'}\n"
        )
        install = ("install", f"--requires={NEWEST}")
        error = fresh_home.conan(*install, check=False).log.partition("ERROR: ")[2]
        assert "404" in error and "secret" not in error and "Traceback" not in error
        shutil.copy(CACHE / "downloads" / SHA256 / f"{NAME}.conda", folder)
        assert "Asked = built" in fresh_home.conan(*install).log


@pytest.fixture(scope="module")
def resolve(throwaway_home):
    return Resolver(throwaway_home)


def cores_onednn(resolve, *arguments, beside=()):
    nodes, reasons = resolve([CORE, *beside], "--update", *arguments)
    assert not reasons
    assert nodes["mxnet-core"]["options"]["onednn_version"] == nodes["onednn"]["version"]
    return nodes["onednn"]["version"], nodes["mxnet-core"]["package_id"]


@pytest.mark.parametrize(
    ("asked", "version"),
    [
        ("-pr=linux-gcc", NEWEST_VERSION),
        ("-s=compiler.version=10", INTELS_VERSION),
        ("-o=*:threading=tbb", INTELS_VERSION),
        ("-pr=linux-clang", INTELS_VERSION),
        ("-pr=windows-msvc", INTELS_VERSION),
        ("-pr=linux-armv8", SOURCE_VERSION),
        ("-o=*:threading=sequential", SOURCE_VERSION),
        ("-o=*:onednn_version=source", SOURCE_VERSION),
    ],
)
def test_the_core_takes_the_newest_binary_that_the_host_runs(resolve, asked, version):
    assert cores_onednn(resolve, asked)[0] == version


def test_a_consumers_own_requirement_chooses_and_gives_the_same_core(resolve):
    required = cores_onednn(resolve, beside=[INTELS])
    assert required == cores_onednn(resolve, f"-o=*:onednn_version={INTELS_VERSION}")
    assert required[1] != cores_onednn(resolve)[1]


def test_a_new_compiler_on_an_old_libstdcxx_is_found_out(resolve, tmp_path):
    old = tmp_path / "libstdc++.so.6"
    system = run("gcc", "-print-file-name=libstdc++.so.6").stdout.strip()
    old.write_bytes(re.sub(rb"GLIBCXX_3\.4\.(29|3\d)", b"", Path(system).read_bytes()))
    (tmp_path / "cc").write_text(f'#!/bin/sh\nexec gcc -B"{tmp_path}" "$@"\n')
    (tmp_path / "cc").chmod(0o755)
    compiler = f"-c=tools.build:compiler_executables={{'c': '{tmp_path}/cc'}}"
    assert cores_onednn(resolve, compiler)[0] == INTELS_VERSION
    nodes, reasons = resolve([NEWEST], compiler)
    assert not reasons and "compiler" in nodes["onednn"]["info"]["settings"]
