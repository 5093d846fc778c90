"""`mxstack setup`."""

import json
import shutil
import sys

import pytest

from support.home import ROOT, Home, copy_checkout, run

# The home is a disk of so many pages. After the first run it grows.
SMALL_DISK = """
mount -t tmpfs -o "nr_blocks=$1" disk "$CONAN_HOME"
"$0" -P -m mxstack setup >&2 || echo failed
mount -o remount,nr_blocks=9999 "$CONAN_HOME"
"$0" -P -m mxstack setup
conan profile show -pr linux-gcc
cp -r "$CONAN_HOME" "$2"
"""


def remotes(home):
    return json.loads(home.conan("remote", "list", "--format=json").stdout)


def test_the_index_comes_last_and_answers_only_for_our_packages(fresh_home):
    fresh_home.conan("remote", "add", "team", "http://127.0.0.1/unused")
    fresh_home.mxstack("setup")
    team, index = remotes(fresh_home)
    assert (team["name"], index["url"]) == ("team", str(ROOT))
    assert {"mkl/*", "onednn/*", "mxnet-core/*"} <= set(index["allowed_packages"])
    assert not any(pattern.startswith("*") for pattern in index["allowed_packages"])
    fresh_home.mxstack("setup")
    assert remotes(fresh_home) == [team, index]


def test_our_profiles_are_updated_and_the_users_are_kept(tmp_path):
    checkout = copy_checkout(tmp_path / "checkout")
    home = Home(tmp_path / "home", root=checkout)
    (home.folder / "profiles/linux-gcc").write_text("# mine\n")
    for name in ("linux-gcc", "linux-clang"):
        (checkout / "profiles" / name).write_text("# a later release\n")
    report = home.mxstack("setup").stdout
    assert f"Kept your own profile {home.folder / 'profiles/linux-gcc'}" in report
    assert "linux-clang" not in report
    assert (home.folder / "profiles/linux-gcc").read_text() == "# mine\n"
    assert (home.folder / "profiles/linux-clang").read_text() == "# a later release\n"


def test_a_server_with_the_name_of_the_index_is_kept(fresh_home):
    fresh_home.conan("remote", "remove", "mxstack-recipes")
    fresh_home.conan("remote", "add", "mxstack-recipes", "http://127.0.0.1/unused")
    assert "already used for a server of yours" in fresh_home.mxstack("setup", check=False).stderr
    assert remotes(fresh_home)[0]["url"] == "http://127.0.0.1/unused"


def settings(folder):
    tops = ("profiles", "templates", "extensions")
    files = [folder / "settings.yml", *(f for top in tops for f in (folder / top).rglob("*"))]
    kept = (file for file in files if file.is_file() and file.suffix != ".pyc")
    return {file.relative_to(folder): file.read_bytes() for file in kept}


# The disk fills up in Conan's own first run, at the default profile, and among our profiles.
@pytest.mark.parametrize(
    "pages",
    [n if n == 25 else pytest.param(n, marks=pytest.mark.full("command")) for n in range(1, 37)],
)
def test_a_rerun_repairs_what_a_full_disk_left(throwaway_home, tmp_path, pages):
    (tmp_path / "disk").mkdir()
    env = {**throwaway_home.env, "CONAN_HOME": str(tmp_path / "disk")}
    private = ("unshare", "--user", "--map-root-user", "--mount", "sh", "-ec", SMALL_DISK)
    done = run(*private, sys.executable, pages, tmp_path / "copy", env=env)
    assert done.stdout.startswith("failed")
    assert settings(tmp_path / "copy") == settings(throwaway_home.folder)
    assert "disk is full" in done.stderr and "Traceback" not in done.log, done.log


def test_what_an_interrupted_run_left_is_not_taken_for_the_users(throwaway_home, tmp_path):
    folder = shutil.copytree(throwaway_home.folder, tmp_path / "home")
    for name in ("default", "linux-gcc", ".mxstack-partial-0"):
        (folder / "profiles" / name).write_bytes(b"")
    assert "Kept" not in throwaway_home.mxstack("setup", env={"CONAN_HOME": str(folder)}).log
    assert settings(folder) == settings(throwaway_home.folder)


def test_an_unwritable_home_names_the_setting(fresh_home):
    env = {"CONAN_HOME": str(fresh_home.folder / "global.conf/home")}
    assert "Set CONAN_HOME" in fresh_home.mxstack("setup", env=env, check=False).stderr
