"""--lockfile, REF#revision, @user/channel, and the build machine's profile."""

import codecs
import json
import shutil

import pytest

from release.rig.site import TBB
from support import versions
from support.home import copy_checkout

FULL = pytest.mark.full("release")
ACME = "@acme/stable"
EDIT = """
    def package(self) -> None:
        Path(self.package_folder, "include").mkdir()
        Path(self.package_folder, "include/team.h").touch()
"""


@pytest.fixture(scope="module")
def fork(tmp_path_factory):
    root = copy_checkout(tmp_path_factory.mktemp("fork"))
    recipe = root / "recipes/intel-tbb/conanfile.py"
    recipe.write_text(recipe.read_text().replace("\n    def package(self) -> None:\n", EDIT))
    return root


def deployed(machine, folder, *arguments):
    machine.mxstack("deploy", *arguments, "--to", folder)
    return json.loads((folder / "mxstack.json").read_text())["files"]


def test_a_locked_release_deploys_the_same_files_from_a_later_commit(site, stocked, fork, tmp_path):
    first = deployed(site(team=stocked.url), tmp_path / "first", "intel-tbb")
    lockfile = shutil.copy(tmp_path / "first/conan.lock", tmp_path)
    later = site(root=fork, team=stocked.url)
    assert "include/team.h" in deployed(later, tmp_path / "newest", "intel-tbb")
    assert deployed(later, tmp_path / "again", "intel-tbb", f"--lockfile={lockfile}") == first

    revision = json.loads((tmp_path / "conan.lock").read_text())["requires"][0].partition("%")[0]
    assert "include/team.h" not in deployed(later, tmp_path / "by revision", revision)
    alone = site(root=fork).fails("build", "intel-tbb", f"--lockfile={lockfile}")
    assert f"{revision} is in none of: this checkout, the Conan cache." in alone


@FULL
def test_a_lockfile_chooses_the_version_however_it_was_saved(site, tmp_path):
    machine, older = site(), f"onednn/{versions.INTELS_VERSION}"
    deployed(machine, tmp_path / "first", older)
    text = (tmp_path / "first/conan.lock").read_bytes().replace(b"\n", b"\r\n")
    (tmp_path / "saved.lock").write_bytes(codecs.BOM_UTF8 + text)
    said = machine.mxstack("build", "onednn", "--lockfile", tmp_path / "saved.lock").stdout
    assert f"Testing {older}: smoke test passed" in said
    assert "not in lockfile" in machine.fails("build", "mkl", "-l", tmp_path / "saved.lock")


def test_recipes_under_one_user_and_channel_require_each_other(fresh_home):
    recipes = ("mkl", "mkl-openblas", "onednn", "mxnet-headers", "mxnet-core", "intel-tbb")
    for recipe in recipes:
        path = fresh_home.root / "recipes" / recipe
        fresh_home.conan("export", path, "--user=acme", "--channel=stable")
    asked = ("-o=*:threading=tbb", "-o=*:onednn_version=source", "-o=onednn/*:blas=mkl")
    requires = (f"--requires={name}/[*]{ACME}" for name in ("mkl", "mkl-openblas", "mxnet-core"))
    graph = fresh_home.conan("graph", "info", *requires, *asked, "-f=json").stdout
    nodes = [node for node in json.loads(graph)["graph"]["nodes"].values() if node["name"]]
    assert sorted(node["name"] for node in nodes) == sorted(recipes)
    assert all(ACME in node["ref"] and node["binary"] != "Invalid" for node in nodes)


@FULL
def test_a_fork_is_published_promoted_and_deployed_under_its_channel(
    site, server, second_server, fork, tmp_path
):
    remotes = {"team": server.url, "release": second_server.url}
    maintainer = site(root=fork, **remotes)
    maintainer.mxstack("publish", f"intel-tbb{ACME}", "--to=team")
    maintainer.mxstack("promote", f"intel-tbb{ACME}", "--from=team", "--to=release")
    colleague = site(release=second_server.url)
    assert "include/team.h" in deployed(colleague, tmp_path / "theirs", TBB + ACME)
    assert "include/team.h" not in deployed(colleague, tmp_path / "ours", TBB)
    # What the team has not published comes from the checkout, under the same channel.
    said = colleague.mxstack("build", f"mkl{ACME}", "-o=threading=tbb").stdout
    assert f"Downloading {TBB}" not in said and f"{versions.MKL}{ACME}: smoke test passed" in said
    assert "intel-tbb: " in colleague.mxstack("list", f"intel-tbb{ACME}").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mkl@a/b/c"], "no valid user and channel"),
        (["mkl#"], "no valid revision"),
        ([f"{TBB}#0123abcd"], "the whole revision"),
        ([f"intel-tbb#{'0' * 32}"], "Give the version"),
        (["intel-tbb@acme/stabel"], "no recipe under @acme/stabel"),
        ([f"mkl{ACME}", "onednn"], "the same user and channel"),
        (["intel-tbb", "-pr:b=missing"], "Profile not found: missing"),
        (["intel-tbb", "-pr:a=missing"], "Profile not found: missing"),
        (["intel-tbb", "-s:b=os=Plan9"], "Plan9"),
    ],
)
def test_refusal(site, built, arguments, message):
    assert message in site(built).refusal("deploy", *arguments, "--to=unused")
