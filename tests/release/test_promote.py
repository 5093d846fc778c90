import hashlib
import time

import pytest

from release.rig.artifactory import COMMUNITY, PRO, Artifactory
from release.rig.proxy import altered
from release.rig.site import TBB
from support.home import copy_checkout

PROMOTE = ("promote", "--from=staging", "--to=release")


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
    ("change", "message"),
    [
        (altered, "is corrupt"),
        pytest.param(
            lambda data: data[:-9999], "Error while extracting", marks=pytest.mark.full("release")
        ),
    ],
    ids=["altered", "cut"],
)
def test_a_corrupt_download(site, stocked, second_server, proxy, change, message):
    for signature in list(stocked.data.rglob("sign/*")):
        signature.unlink()
    proxy.spoil(
        "GET .*conan_package", lambda e: e.forward(proxy.upstream + e.path, change), times=1
    )
    manager = site(staging=proxy.url, release=second_server.url)
    assert message in manager.fails(*PROMOTE)
    assert not second_server.files()
    manager.mxstack(*PROMOTE)
    assert second_server.content() == stocked.content()


@pytest.mark.parametrize("licence", [COMMUNITY, PRO], ids=["download", "copy"])
@pytest.mark.parametrize(
    "file", ["conan_package.tgz", pytest.param("sbom.*", marks=pytest.mark.full("release"))]
)
def test_a_change_after_signing_stops_it(site, stocked, second_server, keys, licence, file):
    with stocked.file(file).open("ab") as stream:
        stream.write(b"\0")
    with Artifactory(licence, staging=stocked, release=second_server) as server:
        manager = site(staging=server.url("staging"), release=server.url("release"))
        assert "changed after it was signed" in manager.fails(*PROMOTE, "--trust", keys.public)
    assert not second_server.files()


def test_pro_copies_on_the_server_and_resumes(site, stocked, second_server, keys):
    with Artifactory(PRO, staging=stocked, release=second_server) as server:
        manager = site(staging=server.url("staging"), release=server.url("release"))
        server.spoil("POST .*copy.*conaninfo", lambda exchange: exchange.answer(503), times=2)
        assert "answered 503" in manager.fails(*PROMOTE)
        assert not list(second_server.data.rglob("package/*/*/conanmanifest.txt"))
        manager.mxstack(*PROMOTE, "--trust", keys.public)
    assert second_server.content() == stocked.content()
    assert server.count("GET .*/files/conan_package|PUT") == 0


@pytest.mark.parametrize(
    "announced", [True, pytest.param(False, marks=pytest.mark.full("release"))]
)
def test_community_edition_downloads_and_uploads(site, stocked, second_server, announced):
    with Artifactory(COMMUNITY, staging=stocked, release=second_server) as server:
        if not announced:
            server.spoil("system/version", lambda e: e.answer(200, {"license": "Another edition"}))
        site(staging=server.url("staging"), release=server.url("release")).mxstack(*PROMOTE)
    assert second_server.content() == stocked.content()
    assert server.count("POST") == (0 if announced else 1)


@pytest.mark.parametrize(
    "licence",
    [PRO, pytest.param(COMMUNITY, marks=pytest.mark.full("release"))],
    ids=["pro", "community"],
)
def test_publish_records_build_info_once(site, built, server, licence):
    name = "night/ly, a=b; c&d#é"
    publish = ("publish", TBB, "--to=team", f"--build-name={name}")
    with Artifactory(licence, team=server) as artifactory:
        publisher = site(built, team=artifactory.url("team"))
        artifactory.spoil("PUT .*api/build", lambda exchange: exchange.answer(403), times=1)
        assert "could not record the build info" in publisher.fails(*publish)
        publisher.mxstack(*publish)
        sent = artifactory.count("PUT")
        publisher.mxstack(*publish)
        assert artifactory.count("PUT") == sent
    [build] = artifactory.builds.values()
    artifacts = [each for module in build["modules"] for each in module["artifacts"]]
    assert build["name"] == name and len(artifacts) == len(server.files())
    for artifact in artifacts:
        data = artifactory.stored(f"team/{artifact['path']}").read_bytes()
        assert artifact["sha1"] == hashlib.sha1(data).hexdigest()
    labels = [{"build.name": [name], "build.number": [build["number"]]}] * 2
    assert list(artifactory.properties.values()) == (labels if licence == PRO else [])


@pytest.mark.full("release")
@pytest.mark.parametrize("text", ["", "[1]", '{"requires": [1]}', '{"requires": ["mkl/1"]}'])
def test_a_bad_lockfile(site, stocked, second_server, tmp_path, text):
    (tmp_path / "conan.lock").write_text(text)
    manager = site(staging=stocked.url, release=second_server.url)
    assert "conan.lock" in manager.fails(*PROMOTE, "--lockfile", tmp_path / "conan.lock")


@pytest.mark.full("release")
def test_on_gitea_a_binary_would_revive_an_older_recipe(site, built, stocked, gitea, tmp_path):
    url = gitea.registry()
    root = copy_checkout(tmp_path / "newer")
    with (root / "recipes/intel-tbb/conanfile.py").open("a") as recipe:
        recipe.write("# A later revision.\n")
    old = site(built, staging=stocked.url, release=url)
    publish = ("publish", TBB, "--to=release", "--no-metadata")
    old.mxstack(*publish, "--recipes-only")
    # Gitea keeps time in whole seconds.
    time.sleep(1)
    site(root=root, release=url).mxstack(*publish, "--recipes-only")
    assert "as the latest again" in old.fails(*publish)
    assert "has a later revision" in old.fails(*PROMOTE, "--no-metadata")
    assert old.latest(TBB, "release") != old.latest(TBB, "staging")
    old.mxstack(*PROMOTE, "--no-metadata", "--allow-older")
    assert old.latest(TBB, "release") == old.latest(TBB, "staging")
