"""`mxstack add-mkl`, in a copy of the checkout."""

import re
import shutil
import signal
import subprocess
import sys
from zipfile import ZipFile

import pytest
import yaml

from support import mkl, versions
from support.home import ROOT, Home, copy_checkout

# A real release, which the copy's recipe does not list. Intel published no static libraries of it.
RELEASE = "2026.2.2"
HOLLOW = "2099.0.0"
FILES = ("recipes/mkl/conandata.yml", "recipes/mkl/config.yml")


@pytest.fixture
def copy(tmp_path):
    return Home(tmp_path / "home", root=copy_checkout(tmp_path / "checkout"))


def assert_unchanged(copy):
    for name in FILES:
        assert (copy.root / name).read_bytes() == (ROOT / name).read_bytes()


def test_what_is_no_new_release_changes_nothing(copy):
    for version, message in {
        versions.MKL_VERSION: f"has {versions.MKL} already",
        RELEASE: f"has mkl/{RELEASE}-shared already",
        "latest; ls": "is not a release of MKL",
        "2026.9.9": "cannot get mkl 2026.9.9 for Linux",
    }.items():
        done = copy.mxstack("add-mkl", version, check=False)
        assert (done.returncode, message in done.stderr) == (1, True), done.log
        assert_unchanged(copy)


@pytest.fixture
def hollow(copy, tmp_path):
    """A checkout whose pip finds a release that has wheels, and nothing in them."""
    for name in ("mkl", "mkl_devel", "mkl_include", "mkl_static", "onemkl_license"):
        with ZipFile(tmp_path / f"{name}-{HOLLOW}-py3-none-any.whl", "w") as wheel:
            info = f"{name}-{HOLLOW}.dist-info"
            metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {HOLLOW}\n"
            wheel.writestr(f"{info}/METADATA", metadata)
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\n")
    copy.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": tmp_path.as_uri()}
    copy.env["XDG_CACHE_HOME"] = str(tmp_path / "caches")
    return copy


def assert_fails_its_smoke_test(hollow):
    done = hollow.mxstack("add-mkl", HOLLOW, check=False)
    assert (done.returncode, "`conan create` failed" in done.stderr) == (1, True), done.log
    assert_unchanged(hollow)
    assert not (hollow.folder / "mxstack-trials").exists()


@pytest.mark.full("command")
def test_a_failure_removes_no_package_of_the_users(hollow, tmp_path):
    (tmp_path / "conanfile.py").write_text("import conan\nclass Theirs(conan.ConanFile): pass\n")
    theirs = ("export", tmp_path, "--name=mkl", f"--version={HOLLOW}")
    hollow.conan(*theirs)
    hollow.conan(*theirs, "--user=team", "--channel=stable")
    before = hollow.conan("list", "*#*").stdout
    assert f"mkl/{HOLLOW}@team/stable" in before
    assert_fails_its_smoke_test(hollow)
    assert hollow.conan("list", "*#*").stdout == before


@pytest.mark.full("command")
@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_a_run_that_is_ended_leaves_no_untested_release(hollow, number, status):
    command = [sys.executable, "-P", "-m", "mxstack", "add-mkl", HOLLOW]
    with subprocess.Popen(command, env=hollow.env, stderr=subprocess.PIPE, text=True) as adding:
        next(line for line in adding.stderr if "Exported" in line)
        adding.send_signal(number)
        rest = adding.stderr.read()
    assert_unchanged(hollow)
    assert (adding.returncode, "Traceback" in rest) == (status, False), rest
    assert HOLLOW not in hollow.conan("list", "mkl").stdout
    assert_fails_its_smoke_test(hollow)


def test_a_run_that_is_killed_between_the_two_files_can_be_finished(tmp_path):
    from mxstack.new_release import add

    recipe = shutil.copytree(ROOT / "recipes/mkl", tmp_path / "mkl")
    hashes = {"Linux": {"mkl": "ab" * 32}}
    add(recipe, HOLLOW, hashes)
    whole = {file: file.read_bytes() for file in recipe.glob("*.yml")}
    shutil.copy(ROOT / FILES[1], recipe)
    add(recipe, HOLLOW, hashes)
    assert {file: file.read_bytes() for file in recipe.glob("*.yml")} == whole


@pytest.mark.full("command")
def test_a_release_is_added_only_if_its_smoke_tests_pass(copy):
    listed = {name: yaml.safe_load((copy.root / name).read_text()) for name in FILES}
    for name in FILES:
        text = (copy.root / name).read_text()
        (copy.root / name).write_text(re.sub(rf'  "{RELEASE}-shared":\n(    .*\n)+', "", text))
    before = [(copy.root / name).read_text() for name in FILES]
    main = copy.root / "recipes/mkl/test_package/main.c"
    working = main.read_text()
    main.write_text("int main(void) { return 1; }\n")
    assert copy.mxstack("add-mkl", RELEASE, check=False).returncode == 1
    assert [(copy.root / name).read_text() for name in FILES] == before
    assert RELEASE not in copy.conan("list", "mkl").stdout

    main.write_text(working)
    done = copy.mxstack("add-mkl", RELEASE)
    assert done.log.count("mkl test passed") == 4
    assert f"mkl: {RELEASE[:6]}" in done.log
    assert "smoke test passed" in done.log
    assert f"The default is {mkl.DEFAULT.reference}." in done.log
    assert {name: yaml.safe_load((copy.root / name).read_text()) for name in FILES} == listed
    static = copy.conan(
        "install", f"--requires=mkl/{RELEASE}-shared", "-o=*:shared=False", check=False
    )
    assert f"no static libraries of {RELEASE}" in static.log
