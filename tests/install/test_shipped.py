"""Only what shipped.txt lists leaves a checkout."""

import json
import os
import shutil
import sys
from pathlib import Path

import tomllib

from support.home import ROOT, Home, copy_checkout, run, tracked
from support.strays import leaked, scatter

FOR_DEVELOPERS = ("tests/", ".ci/", ".clang-", ".git")


def test_the_list_is_what_git_has():
    listed = (ROOT / "shipped.txt").read_text().splitlines()
    names = {file.relative_to(ROOT).as_posix() for file in tracked()}
    wanted = {name for name in names if not name.startswith(FOR_DEVELOPERS)}
    edits = [f"add the line {name}" for name in sorted(wanted - set(listed))]
    edits += [f"remove the line {name}" for name in sorted(set(listed) - wanted)]
    assert not edits, "In shipped.txt:\n" + "\n".join(edits)
    assert listed == sorted(wanted), "Run `LC_ALL=C sort -u -o shipped.txt shipped.txt`."


def test_a_recipe_exports_no_stray_file_and_refuses_unlisted_code(tmp_path):
    checkout = copy_checkout(tmp_path / "checkout")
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
    assert "Add these lines to shipped.txt" in done.log
    assert "recipes/mkl/glue/new.c" in done.log


def test_conan_config_install_is_given_each_template_by_name():
    listed = (ROOT / "shipped.txt").read_text().splitlines()
    wanted = [f"!{name}" for name in listed if name.startswith("templates/")]
    assert (ROOT / ".conanignore").read_text().splitlines()[2:] == ["*", *wanted]


def test_no_stray_file_or_recipe_reaches_the_conan_home(tmp_path):
    checkout = scatter(copy_checkout(tmp_path / "checkout"))
    shutil.copytree(checkout / "recipes/intel-tbb", checkout / "recipes/private")
    home = Home(tmp_path / "home", index=False, root=checkout)
    report = home.mxstack("setup").stdout
    assert not leaked(home.folder)
    assert "private/*" not in (home.folder / "remotes.json").read_text()
    assert f"Left out {checkout / 'profiles/from-linux/team.key'}" in report


def test_no_stray_file_reaches_the_wheel_or_the_source_archive(tmp_path):
    checkout = scatter(copy_checkout(tmp_path / "checkout"))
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
    for name in (ROOT / "shipped.txt").read_text().splitlines():
        assert (source / name).is_file()
        if name.startswith(("common/", "profiles/", "recipes/")):
            carried = tmp_path / "out/wheel/mxstack/carried" / name
            assert carried.read_bytes() == (ROOT / name).read_bytes()
