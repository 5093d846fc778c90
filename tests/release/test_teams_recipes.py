"""No command changes which revision of a team's recipe plain Conan takes."""

import json
import os
import time

import pytest

from release.rig.site import TBB
from support.home import copy_checkout, run

THEIRS = "// The team's own\n"
EDIT = f"""
    def package(self) -> None:
        Path(self.package_folder, "include").mkdir()
        Path(self.package_folder, "include/team.h").write_text({THEIRS!r})
"""


@pytest.fixture(scope="module")
def fork(tmp_path_factory):
    root = copy_checkout(tmp_path_factory.mktemp("fork"))
    recipe = root / "recipes/intel-tbb/conanfile.py"
    recipe.write_text(recipe.read_text().replace("\n    def package(self) -> None:\n", EDIT))
    return root


def cached(machine):
    return json.loads(machine.conan("list", "*#*", "--format=json").stdout)["Local Cache"]


def taken(machine):
    graph = machine.conan("graph", "info", f"--requires={TBB}", "--format=json").stdout
    return json.loads(graph)["graph"]["nodes"]["1"]["rrev"]


def test_a_command_that_only_reads_leaves_the_cache_as_it_is(site, fork, server, tmp_path):
    machine = site(team=server.url)
    machine.conan("export", fork / "recipes/intel-tbb")
    before, matrix = cached(machine), tmp_path / "matrix.yml"
    matrix.write_text("builds: {package: mkl, profiles: linux-gcc, options: {threading: tbb}}")
    machine.mxstack("list", "intel-tbb")
    machine.mxstack("matrix", matrix, "--dry-run")
    machine.mxstack("publish", TBB, "--to=team", "--dry-run")
    assert cached(machine) == before


def test_a_build_adds_only_its_own_recipes_and_replaces_its_earlier_ones(site, tmp_path):
    root = copy_checkout(tmp_path / "checkout")
    machine, revisions = site(root=root), []
    for _ in range(2):
        with (root / "recipes/intel-tbb/conanfile.py").open("a") as recipe:
            recipe.write("# Edited\n")
        assert "separate cache" not in machine.mxstack("deploy", TBB, "--to", tmp_path / "out").log
        revisions.append(taken(machine))
    assert list(cached(machine)) == [TBB] and len(set(revisions)) == 2


@pytest.mark.parametrize("where", ["the cache", "team"])
def test_their_revision_stays_the_latest(site, fork, server, tmp_path, where):
    author = site(team=server.url)
    author.conan("export", fork / "recipes/intel-tbb")
    author.conan("upload", TBB, "--remote=team")
    theirs, machine = taken(author), author if where == "the cache" else site(team=server.url)
    log = machine.mxstack("build", TBB).log
    assert f"#{theirs[:8]} from {where}, so {TBB}#" in log and "Asked = built" in log
    assert TBB in machine.mxstack("inspect", TBB).stdout
    machine.mxstack("deploy", TBB, "--to", tmp_path / "ours")
    assert not (tmp_path / "ours/include/team.h").exists()
    assert taken(machine) == theirs
    machine.mxstack("deploy", TBB, "--remote=team", "--to", tmp_path / "theirs")
    assert (tmp_path / "theirs/include/team.h").read_text() == THEIRS


def test_a_profiles_tool_from_the_cache_serves(site, fork, tmp_path):
    machine = site()
    machine.conan("export", fork / "recipes/intel-tbb")
    recipe = "from conan import ConanFile\nclass Tool(ConanFile):\n    package_type = 'application'"
    (tmp_path / "conanfile.py").write_text(recipe)
    machine.conan("create", tmp_path, "--name=tool", "--version=1.0")
    (tmp_path / "profile").write_text("include(default)\n[tool_requires]\ntool/[>=1]\n")
    assert "(" not in machine.mxstack("list", TBB, "-pr", tmp_path / "profile").stdout.split("*")[0]
    machine.mxstack("deploy", TBB, "-pr", tmp_path / "profile", "--to", tmp_path / "out")


def test_publishing_with_their_revision_of_a_tool(site, fork, server, tmp_path):
    machine, profile = site(team=server.url), tmp_path / "profile"
    machine.conan("export", fork / "recipes/intel-tbb")
    theirs = taken(machine)
    profile.write_text(f"include(default)\n[tool_requires]\nintel-compiler-rt/*: {TBB}\n")
    machine.mxstack("publish", "intel-compiler-rt", "-pr", profile, "--to=team")
    listed = machine.conan("list", "intel-compiler-rt/*:*", "--remote=team", "--format=json").stdout
    assert '"packages": {}' not in listed and '"packages"' in listed
    assert taken(machine) == theirs


@pytest.mark.parametrize("metadata", [[], ["--no-metadata"]])
def test_an_older_commit_is_published_only_on_request(site, server, tmp_path, metadata):
    root, now = copy_checkout(tmp_path / "checkout"), int(time.time())

    def git(*arguments, age=0):
        dates = {f"GIT_{role}_DATE": f"{now - age} +0000" for role in ("AUTHOR", "COMMITTER")}
        who = ("-c", "user.name=CI", "-c", "user.email=ci@example.com")
        run("git", *who, *arguments, cwd=root, env=os.environ | dates)

    git("init")
    for name, age in ("old", 7200), ("new", 3600), ("newer", 1800):
        with (root / "recipes/intel-tbb/conanfile.py").open("a") as recipe:
            recipe.write(f"# {name}\n")
        git("add", ".")
        git("commit", "-m", name, age=age)
        git("tag", name)
    machine = site(root=root, team=server.url)
    publish = ("publish", TBB, "--to=team", "--recipes-only", *metadata)
    git("checkout", "new")
    machine.mxstack(*publish)
    new = machine.latest(TBB, "team")
    git("checkout", "old")
    assert "pass --allow-older" in machine.fails(*publish)
    assert machine.latest(TBB, "team") == new
    assert f"in place of {TBB}#{new[:8]}" in machine.mxstack(*publish, "--allow-older").stdout
    assert (old := machine.latest(TBB, "team")) != new
    if not metadata:
        # It was committed before those were uploaded.
        git("checkout", "newer")
        machine.mxstack(*publish)
        assert machine.latest(TBB, "team") not in (old, new)
