"""`mxstack build`, and the working copy's own conanfile.py."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support import versions
from support.home import Home, copy_checkout, run

SMALLEST = ("-o", "with_mkl=False", "-o", "with_onednn=False", "-o", "extension=False")


@pytest.fixture
def bare(tmp_path_factory):
    """A path with Python's tools and git, which lists the checkout's files, but no compiler."""
    folder = tmp_path_factory.mktemp("git")
    (folder / "git").symlink_to(shutil.which("git"))
    return {"PATH": f"{Path(sys.executable).parent}:{folder}"}


def assert_clear(done, message):
    assert done.returncode == 1
    assert message in done.stderr
    assert "Traceback" not in done.log


def decoys(folder):
    """What Intel's setvars.sh and a system oneDNN leave in the environment, all of it broken."""
    for name in ("mkl.h", "mkl_vml_functions.h", "mkl_blas.h", "dnnl.hpp"):
        (folder / "include").mkdir(parents=True, exist_ok=True)
        (folder / "include" / name).write_text("#error a stray header\n")
    for name in ("MKLConfig.cmake", "dnnl-config.cmake"):
        (folder / name).write_text('message(FATAL_ERROR "a stray package")\n')
    roots = dict.fromkeys(("MKLROOT", "MKL_ROOT", "dnnl_ROOT", "CMAKE_PREFIX_PATH"), str(folder))
    return {**roots, "CPATH": str(folder / "include"), "CXXFLAGS": "-fno-such-flag"}


@pytest.mark.full("command")
def test_from_an_empty_home_under_awkward_names_beside_stray_libraries(tmp_path):
    awkward = tmp_path / "Program Files (x86)" / "José"
    home = Home(awkward / "conan", index=False, root=copy_checkout(awkward / "mxstack"))
    (home.folder / "profiles/default").unlink()
    env = {**decoys(tmp_path / "stray"), "ONEDNN_VERBOSE": "1"}

    first = home.mxstack("build", "-v", env=env)
    assert "smoke test passed" in first.log
    ran = set(re.findall(r"onednn_verbose,.*exec,cpu,(\w+),", first.log))
    assert ran >= {"convolution", "inner_product"}
    rows = [line.split()[-3:] for line in first.stdout.splitlines()]
    for row in (["with_onednn", "True", "True"], ["with_mkl", "True", "True"]):
        assert row in rows
    assert "Asked = built, in" in first.stdout

    again = home.mxstack("build", "-v", env=env)
    assert "Calling package()" in first.log
    assert "Calling package()" not in again.log
    assert "smoke test passed" in again.log


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "onednn/*:primitves=matmul"], "Did you mean 'primitives'?"),
        (["-o", "*:treading=tbb"], "Did you mean 'threading'?"),
        (["-o", "with_mlk=False"], "Did you mean 'with_mkl'?"),
        (["-o", "mlk/*:shared=False"], "No package of this graph takes"),
        (["-o", "with_mkl=True", "-pr", "linux-armv8"], "not for Linux on armv8"),
        (["-o", "mkl/*:threading=intel"], "a graph can hold only one"),
        (["-o", "threading=fast"], "'fast' is not a valid"),
        (["zlib"], "is not one of our packages"),
        (["onednn/1.0"], "is not listed. onednn has"),
        (["mkl", "-o", "sdl=True", "-o", "shared=False"], "no static form"),
        (["-pr", "nowhere"], "Profile not found: nowhere"),
        (["-c", "user.mxstack:compiler_launcher=nocache"], "not on the PATH: nocache"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(throwaway_home, arguments, message):
    done = throwaway_home.mxstack("build", *arguments, check=False)
    assert_clear(done, message)
    assert "Building" not in done.stdout


@pytest.mark.full("command")
def test_references_are_built_each_with_its_own_smoke_test(home):
    done = home.mxstack("build", "-v", "intel-tbb", "onednn", "-o", "onednn/*:threading=tbb")
    assert f"so this takes {versions.INTELS}" in done.stdout
    assert "sum 500500" in done.log and "onednn test passed" in done.log
    assert len(re.findall(f"(?m)^{versions.TBB}", done.stdout)) == 1


def test_a_detected_standard_is_raised_and_one_that_was_asked_for_is_not(home, tmp_path):
    detected = (home.folder / "profiles/default").read_text()
    (tmp_path / "old").write_text(re.sub(r"cppstd=.*", "cppstd=gnu14", detected))
    done = home.mxstack("build", env={"CONAN_DEFAULT_PROFILE": str(tmp_path / "old")})
    assert "takes compiler.cppstd=gnu17" in done.stdout and "smoke test passed" in done.stdout
    for asked in ("-s=compiler.cppstd=gnu14", f"-pr={tmp_path / 'old'}"):
        assert_clear(home.mxstack("build", asked, check=False), "-s compiler.cppstd=gnu17")


def test_a_misspelt_option_in_a_profile_is_refused(throwaway_home, tmp_path):
    (tmp_path / "team").write_text(
        "include(default)\n[options]\nzlib/*:shared=True\nmkl/*:sld=True\n"
    )
    done = throwaway_home.mxstack("build", "-pr", tmp_path / "team", check=False)
    assert_clear(done, "Did you mean 'sdl'?")
    assert "zlib" not in done.stderr


@pytest.mark.parametrize(
    ("profile", "packages"),
    [
        ("default", "g++"),
        ("linux-clang", "clang-19"),
        ("linux-armv8", "g++-aarch64-linux-gnu qemu-user"),
        ("windows-msvc", "clang-tools-19 libwine-dev lld-19 llvm-19 wine wine64"),
        ("windows-mingw", "g++-mingw-w64-x86-64-posix wine wine64"),
    ],
)
def test_a_missing_toolchain_is_named_with_its_package(throwaway_home, bare, profile, packages):
    done = throwaway_home.mxstack("build", "-pr", profile, env=bare, check=False)
    assert_clear(done, f"apt-get install {packages}")


def test_without_a_compiler_no_default_profile_is_written(tmp_path, bare):
    home = Home(tmp_path, index=False)
    (tmp_path / "profiles/default").unlink()
    done = home.mxstack("build", env=bare, check=False)
    assert_clear(done, "apt-get install g++")
    assert not (tmp_path / "profiles/default").exists()


@pytest.mark.full("command")
def test_a_full_disk_and_an_interruption_leave_a_build_that_can_be_run_again(fresh_home, tmp_path):
    # A compiler whose output goes to a device that is always full.
    full = tmp_path / "full"
    full.write_text("#!/bin/sh\nexec cp /bin/sh /dev/full\n")
    full.chmod(0o755)
    done = fresh_home.mxstack(
        "build", *SMALLEST, f"-c=user.mxstack:compiler_launcher={full}", check=False
    )
    assert_clear(done, "The disk is full")

    command = [sys.executable, "-P", "-m", "mxstack", "build", "-v", *SMALLEST]
    with subprocess.Popen(
        command,
        env=fresh_home.env,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell starts background jobs with Ctrl-C ignored, and children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as build:
        next(line for line in build.stderr if "Building CXX" in line)
        os.killpg(build.pid, signal.SIGINT)
        rest = build.stderr.read()
    assert build.returncode == 130
    assert "Traceback" not in rest

    assert "smoke test passed" in fresh_home.mxstack("build", *SMALLEST).log


@pytest.mark.full("command")
def test_the_working_copy_builds(home, tmp_path):
    checkout = copy_checkout(tmp_path / "checkout")
    assert "working copy" in home.conan("export", ".", cwd=checkout, check=False).log
    home.conan("install", ".", cwd=checkout)
    assert "conan-release" in run("cmake", "--list-presets", cwd=checkout / "engine").stdout
    home.conan("build", ".", cwd=checkout)
    assert list(checkout.glob("build/Release/**/libmxnet_core_ext.so"))
