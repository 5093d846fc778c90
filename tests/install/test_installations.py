"""mxstack without a checkout: from a wheel, from a git URL, and through Conan alone."""

import json
import os
import shutil
import sys

import pytest

from support import versions
from support.home import ROOT, Home, copy_checkout, listed_versions, run, tracked
from support.strays import leaked, scatter

AUTHOR = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = copy_checkout(tmp_path_factory.mktemp("repository"))
    run("git", "init", "--quiet", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", *AUTHOR, "commit", "--quiet", "--message=test", cwd=folder)
    return scatter(folder)


def revisions(home):
    """Of every recipe, as the home's index serves it."""
    listing = home.conan("list", "*#*", "-r=mxstack-recipes", "-f=json").stdout
    served = json.loads(listing)["mxstack-recipes"]
    references = (f"{name}/{version}" for name, version, _ in listed_versions())
    return {reference: list(served[reference]["revisions"]) for reference in references}


@pytest.fixture(scope="module")
def checkout_revisions(tmp_path_factory):
    return revisions(Home(tmp_path_factory.mktemp("checkout-home")))


@pytest.mark.full("command")
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_pip_install(repository, checkout_revisions, tmp_path, origin):
    pip = (sys.executable, "-m", "pip", "--quiet")
    source = f"git+{repository.as_uri()}"
    if origin == "wheel":
        run(*pip, "wheel", "--no-deps", f"--wheel-dir={tmp_path}", repository)
        [source] = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    run(tmp_path / "venv/bin/pip", "install", "--quiet", source)

    home = Home(tmp_path / "home", index=False)
    (tmp_path / "elsewhere").mkdir()
    # Neither the checkout nor any virtual environment is on a path.
    env = {**home.env, "PATH": os.defpath, "PYTHONPATH": ""}

    def mxstack(*arguments, check=True):
        command = tmp_path / "venv/bin/mxstack"
        return run(command, *arguments, env=env, cwd=tmp_path / "elsewhere", check=check)

    done = mxstack("build")
    print(done.stdout)
    assert "smoke test passed" in done.log
    assert "Asked = built" in done.stdout
    assert not any((tmp_path / "elsewhere").iterdir())
    assert str(tmp_path / "venv") in home.conan("remote", "list").stdout
    assert revisions(home) == checkout_revisions
    assert not leaked(tmp_path)
    assert "needs the repository" in mxstack("test", check=False).stderr
    shutil.rmtree(home.folder)


@pytest.mark.full("command")
def test_pip_upgrades_to_a_newer_commit(repository, tmp_path):
    run("git", "clone", "--quiet", repository, clone := tmp_path / "clone")
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    pip = (sys.executable, "-m", "pip", "--python", tmp_path / "venv/bin/python", "install")
    for year in 2098, 2099:
        (clone / "profiles/dated").write_text(str(year))
        run("git", "add", ".", cwd=clone)
        env = {**os.environ, "GIT_COMMITTER_DATE": f"{year}-01-01T00:00:00Z"}
        run("git", *AUTHOR, "commit", "--quiet", "--message=test", cwd=clone, env=env)
        run(*pip, "--no-deps", "--upgrade", f"git+{clone.as_uri()}")
        assert next(tmp_path.glob("venv/**/carried/profiles/dated")).read_text() == str(year)


@pytest.mark.parametrize("kind", ["dir", pytest.param("git", marks=pytest.mark.full("command"))])
def test_conan_config_install(repository, checkout_revisions, tmp_path, kind):
    home = Home(tmp_path / "home", index=False)
    before = set(home.folder.iterdir())
    (own := home.folder / "profiles/linux-gcc").write_text("# The team's own")
    home.conan("config", "install", repository, f"--type={kind}")
    assert own.read_text() == "# The team's own"
    assert {path.name for path in set(home.folder.iterdir()) - before} == {"templates"}
    for file in tracked("templates"):
        assert (home.folder / file.relative_to(ROOT)).exists()
    home.conan("remote", "add", "mxstack-recipes", repository, "--type=local-recipes-index")
    home.conan("new", "mxstack", "-d", "name=app", f"--output={tmp_path / 'app'}")
    profile = repository / "profiles/windows-msvc-debug"
    graph = home.conan("graph", "info", tmp_path / "app", "-pr", profile).log
    assert f"{versions.MKL}#" in graph
    assert "Invalid" not in graph
    assert revisions(home) == checkout_revisions
    home.conan("config", "install", repository / "ci/mxstack/release/sign", "-tf", "plugin")
    assert (home.folder / "plugin/sign.py").is_file()
    assert not leaked(home.folder)
