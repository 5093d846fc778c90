import time

import pytest

from release.rig.proxy import altered
from release.rig.site import PROMOTE, TBB
from support.home import copy_checkout

LINKS = """\
import os
from conan import ConanFile

class Links(ConanFile):
    name, version = "links", "1.0"

    def package(self):
        os.chdir(self.package_folder)
        os.makedirs("folder/empty")
        open("folder/é", "w").write("text")
        os.link("folder/é", "hard")
        for name, target in (("file", "folder/é"), ("to folder", "folder"), ("broken", "none")):
            os.symlink(target, name)
"""


def test_every_byte_arrives_and_only_once(site, stocked, second_server, keys):
    manager = site(staging=stocked.url, release=second_server.url)
    assert f"Would promote {TBB}" in manager.mxstack(*PROMOTE, "--dry-run").stdout
    assert not second_server.files()
    manager.mxstack(*PROMOTE, "--trust", keys.public)
    assert second_server.content() == stocked.content()
    assert second_server.file("sbom.cdx.json") and second_server.file("package/**/*.sig")
    assert "Nothing to promote" in manager.mxstack(*PROMOTE).stdout


@pytest.mark.full("release")
def test_to_gitea_and_back(site, stocked, second_server, gitea):
    url = gitea.registry()
    manager = site(staging=stocked.url, release=url, back=second_server.url)
    assert "pass --no-metadata" in manager.fails(*PROMOTE)
    manager.mxstack(*PROMOTE, "--no-metadata")
    manager.mxstack("promote", "--from=release", "--to=back")
    bare = {name: data for name, data in stocked.content().items() if "/metadata/" not in name}
    assert second_server.content() == bare


def test_an_older_revision_never_becomes_the_latest(site, stocked, second_server, tmp_path):
    root = copy_checkout(tmp_path / "newer")
    with (root / "recipes/intel-tbb/conanfile.py").open("a") as recipe:
        recipe.write("# A later revision.\n")
    manager = site(root=root, staging=stocked.url, release=second_server.url)
    lockfile = stocked.file("conan.lock")
    older = lockfile.relative_to(stocked.data).parts[4]
    manager.mxstack("publish", TBB, "--to=staging", "--recipes-only")
    manager.mxstack(*PROMOTE)
    before = second_server.content()
    assert "has a later revision" in manager.fails(*PROMOTE, "--lockfile", lockfile)
    assert second_server.content() == before
    manager.mxstack(*PROMOTE, f"{TBB}#{older}", "--allow-older")
    assert manager.latest(TBB, "release") == older


@pytest.mark.full("release")
def test_several_revisions_keep_their_order(site, stocked, second_server, tmp_path):
    root = copy_checkout(tmp_path / "newer")
    manager = site(root=root, staging=stocked.url, release=second_server.url)
    for number in range(3):
        with (root / "recipes/intel-tbb/conanfile.py").open("a") as recipe:
            recipe.write(f"# Revision {number}.\n")
        manager.mxstack("publish", TBB, "--to=staging", "--recipes-only")
    manager.mxstack(*PROMOTE, f"{TBB}#*")
    assert manager.latest(TBB, "release") == manager.latest(TBB, "staging")


@pytest.mark.parametrize(
    "change",
    [altered, pytest.param(lambda data: data[:-9999], marks=pytest.mark.full("release"))],
    ids=["altered", "cut"],
)
def test_a_corrupt_download(site, stocked, second_server, proxy, change):
    for signature in list(stocked.data.rglob("sign/*")):
        signature.unlink()
    proxy.spoil(
        "GET .*conan_package", lambda e: e.forward(proxy.upstream + e.path, change), times=1
    )
    manager = site(staging=proxy.url, release=second_server.url)
    assert "is corrupt" in manager.fails(*PROMOTE)
    assert not second_server.files()
    manager.mxstack(*PROMOTE)
    assert second_server.content() == stocked.content()


@pytest.mark.full("release")
def test_on_gitea_a_binary_would_revive_an_older_recipe(site, built, stocked, gitea, tmp_path):
    url = gitea.registry()
    root = copy_checkout(tmp_path / "newer")
    old = site(built, staging=stocked.url, release=url)
    publish = ("publish", TBB, "--to=release", "--no-metadata")
    old.mxstack(*publish, "--recipes-only")
    # Gitea keeps time in whole seconds.
    time.sleep(1)
    with (root / "recipes/intel-tbb/conanfile.py").open("a") as recipe:
        recipe.write("# A later revision.\n")
    site(root=root, release=url).mxstack(*publish, "--recipes-only")
    assert "the latest again" in old.fails(*publish)
    assert "has a later revision" in old.fails(*PROMOTE, "--no-metadata")
    assert old.latest(TBB, "release") != old.latest(TBB, "staging")
    old.mxstack(*PROMOTE, "--no-metadata", "--allow-older")
    assert old.latest(TBB, "release") == old.latest(TBB, "staging")


def test_links_in_a_package_are_promoted(site, server, second_server, tmp_path):
    (tmp_path / "conanfile.py").write_text(LINKS)
    manager = site(staging=server.url, release=second_server.url)
    manager.conan("create", tmp_path)
    manager.conan("upload", "links/1.0", "-r=staging")
    manager.call(*PROMOTE, "links")
    assert second_server.content() == server.content() and server.file("conan_package.tgz")
