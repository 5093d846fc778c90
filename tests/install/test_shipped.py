"""No untracked file leaves a checkout."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
import tomllib

from mxstack.helpers import shipped
from support.home import ROOT, Home, copy_checkout, run, track, tracked
from support.strays import leaked, scatter

FOR_DEVELOPERS = (":!tests/", ":!engine/tests/", ":!.ci/", ":!.clang-*", ":!.git*")
either_copy = pytest.mark.parametrize("git", [True, False], ids=["checkout", "archive"])


def names(root, files):
    return {file.relative_to(root).as_posix() for file in files}


@either_copy
def test_the_rule_takes_all_that_users_need_and_no_more(tmp_path, git):
    """So every way to install gives the same revisions."""
    copy = scatter(copy_checkout(tmp_path / "copy"), git=git)
    assert names(copy, shipped.files(copy)) == names(ROOT, tracked(*FOR_DEVELOPERS))


def test_a_checkout_is_listed_inside_a_hook_and_needs_git(tmp_path, monkeypatch):
    copy = track(copy_checkout(tmp_path / "copy"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "another"))
    assert copy / "LICENSE" in shipped.files(copy)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(OSError, match="Install git"):
        shipped.files(copy)


def test_a_recipe_exports_no_stray_file_and_refuses_untracked_code(tmp_path):
    checkout = track(copy_checkout(tmp_path / "checkout"))
    home = Home(tmp_path / "home", index=False)
    (checkout / "recipes/mkl/glue/team.key").write_text("secret")
    reference = json.loads(home.conan("export", checkout / "recipes/mkl", "-f=json").stdout)
    path = home.conan("cache", "path", reference["reference"], "--folder=export_source")
    sources = Path(path.stdout.strip())
    assert (sources / "glue/anchor.c").is_file()
    assert not list(sources.rglob("team.key"))

    (checkout / "recipes/mkl/glue/new.c").write_text("int forgotten;")
    done = home.conan("export", checkout / "recipes/mkl", check=False)
    assert done.returncode
    assert "Run `git add` on these" in done.log
    assert "recipes/mkl/glue/new.c" in done.log


def test_conan_config_install_is_given_each_template_by_name():
    wanted = [f"!{name}" for name in sorted(names(ROOT, tracked("templates")))]
    assert (ROOT / ".conanignore").read_text().splitlines()[2:] == ["*", *wanted]


def test_no_stray_file_or_recipe_reaches_the_conan_home(tmp_path):
    checkout = scatter(copy_checkout(tmp_path / "checkout"))
    shutil.copytree(checkout / "recipes/intel-tbb", checkout / "recipes/private")
    home = Home(tmp_path / "home", index=False, root=checkout)
    report = home.mxstack("setup").stdout
    assert not leaked(home.folder)
    assert "private/*" not in (home.folder / "remotes.json").read_text()
    assert f"Left out {checkout / 'profiles/from-linux/team.key'}" in report


@either_copy
def test_no_stray_file_reaches_the_wheel_or_the_source_archive(tmp_path, git):
    checkout = scatter(copy_checkout(tmp_path / "checkout"), git=git)
    backend = tomllib.loads((ROOT / "pyproject.toml").read_text())["build-system"]["requires"]
    pip = (sys.executable, "-m", "pip", "install", "--no-compile")
    run(*pip, f"--target={tmp_path / 'backend'}", *backend)
    env = {**os.environ, "PYTHONPATH": str(tmp_path / "backend")}
    run(sys.executable, "-m", "hatchling", "build", env=env, cwd=checkout)
    shutil.unpack_archive(next(checkout.glob("dist/*.whl")), tmp_path / "out/wheel", "zip")
    run("tar", "-xf", next(checkout.glob("dist/*.tar.gz")), "-C", tmp_path / "out")
    assert not leaked(tmp_path / "out")
    assert {top.name.partition("-")[0] for top in tmp_path.glob("out/wheel/*")} == {"mxstack"}
    [source] = tmp_path.glob("out/mxstack-*")
    for name in names(ROOT, tracked(*FOR_DEVELOPERS)):
        assert (source / name).is_file()
        if name.startswith(("common/", "engine/", "profiles/", "recipes/")):
            carried = tmp_path / "out/wheel/mxstack/carried" / name
            assert carried.read_bytes() == (ROOT / name).read_bytes()
