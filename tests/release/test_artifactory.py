"""Our commands on the stand-in for Artifactory."""

import hashlib

import pytest
import requests

from release.rig.artifactory import COMMUNITY, EDITIONS, PRO, PRO_ONLY, Artifactory
from release.rig.servers import PASSWORD
from release.rig.site import PROMOTE, TBB

PUBLISH = ("publish", TBB, "--to=team")
editions = pytest.mark.parametrize("licence", EDITIONS.values(), ids=EDITIONS)


def manager_of(site, server, staging="staging", release="release"):
    return site(staging=server.url(staging), release=server.url(release))


def test_pro_copies_on_the_server_and_resumes(site, sample, second_server):
    with Artifactory(PRO, staging=sample.server, release=second_server) as server:
        manager = manager_of(site, server)
        server.spoil("POST .*copy.*conaninfo", lambda exchange: exchange.answer(503), times=2)
        assert "answered 503" in manager.fails(*PROMOTE)
        assert not list(second_server.data.rglob("package/*/*/conanmanifest.txt"))
        manager.call(*PROMOTE, "--trust", sample.key)
    assert second_server.content() == sample.server.content()
    assert server.count("GET .*/files/conan_package|PUT") == 0


@pytest.mark.parametrize(
    "announced", [True, pytest.param(False, marks=pytest.mark.full("release"))]
)
def test_community_edition_downloads_and_uploads(site, sample, second_server, announced):
    with Artifactory(COMMUNITY, staging=sample.server, release=second_server) as server:
        if not announced:
            server.spoil("system/version", lambda e: e.answer(200, {"license": "Another edition"}))
        manager_of(site, server).call(*PROMOTE)
    assert second_server.content() == sample.server.content()
    assert server.count("POST") == (0 if announced else 1)


@editions
def test_publish_records_build_info_once(site, built, stocked, licence):
    name = "night/ly, a=b; c&d#é"
    publish = (*PUBLISH, f"--build-name={name}")
    with Artifactory(licence, team=stocked) as artifactory:
        publisher = site(built, team=artifactory.url("team"))
        artifactory.spoil("PUT .*api/build", lambda exchange: exchange.answer(403), times=1)
        assert "could not record the build info" in publisher.refusal(*publish)
        publisher.call(*publish)
        sent = artifactory.count("PUT")
        publisher.call(*publish)
        assert artifactory.count("PUT") == sent
    [build] = artifactory.builds
    artifacts = [each for module in build["modules"] for each in module["artifacts"]]
    assert build["name"] == name and len(artifacts) == len(stocked.files())
    for artifact in artifacts:
        data = artifactory.stored(f"team/{artifact['path']}").read_bytes()
        assert artifact["sha1"] == hashlib.sha1(data).hexdigest()
    labels = [{"build.name": [name], "build.number": [build["number"]]}] * 2
    assert list(artifactory.properties.values()) == (labels if licence == PRO else [])


@pytest.mark.parametrize(
    ("announced", "refused", "said"),
    [
        (COMMUNITY, "api/build", "does not support build info"),
        ("Another edition", "properties", "Recorded the build info"),
    ],
)
@pytest.mark.full("release")
def test_a_licence_that_lacks_more_than_is_documented(
    site, built, stocked, announced, refused, said
):
    with Artifactory(COMMUNITY, team=stocked) as server:
        server.spoil("system/version", lambda e: e.answer(200, {"license": announced}))
        server.spoil(refused, lambda exchange: exchange.answer(*PRO_ONLY))
        assert said in site(built, team=server.url("team")).call(*PUBLISH)


def test_promote_logs_in_to_a_source_that_hides(site, sample, second_server):
    with Artifactory(PRO, hidden=True, staging=sample.server, release=second_server) as server:
        manager = manager_of(site, server)
        manager.env["CONAN_PASSWORD_STAGING"] = "wrong"
        assert "staging: could not log in" in manager.refusal(*PROMOTE)
        manager.env["CONAN_PASSWORD_RELEASE"] = manager.env.pop("CONAN_PASSWORD")
        del manager.env["CONAN_PASSWORD_STAGING"]
        assert "CONAN_PASSWORD_STAGING" in manager.refusal(*PROMOTE)
        manager.env["CONAN_PASSWORD_STAGING"] = manager.env["CONAN_PASSWORD_RELEASE"]
        manager.call(*PROMOTE)
    assert second_server.content() == sample.server.content()


def test_a_public_source_need_not_know_the_login(site, sample, proxy, second_server):
    """Its listing is given to anyone, and it has no user of that name."""
    manager = site(staging=proxy.url, release=second_server.url)
    token = requests.get(f"{proxy.url}/v2/users/authenticate", auth=("reader", PASSWORD)).text

    def as_a_reader(exchange):
        exchange.headers["Authorization"] = f"Bearer {token}"
        proxy.handle(exchange)

    proxy.spoil("authenticate", lambda exchange: exchange.answer(401))
    proxy.spoil("GET /v2/conans", as_a_reader)
    manager.call(*PROMOTE)
    assert second_server.content() == sample.server.content()


def test_matrix_logs_in_to_a_remote_that_hides(site, stocked, tmp_path):
    (tmp_path / "matrix.yml").write_text("builds: {package: intel-tbb, profiles: linux-gcc}")
    plan = ("matrix", tmp_path / "matrix.yml", "-r=team", "--dry-run")
    with Artifactory(PRO, hidden=True, team=stocked) as server:
        planner = site(team=server.url("team"))
        password = planner.env.pop("CONAN_PASSWORD")
        assert "CONAN_PASSWORD_TEAM" in planner.call(*plan)
        planner.env["CONAN_PASSWORD"] = password
        assert "Nothing to build" in planner.call(*plan)


@pytest.mark.full("release")
def test_publish_logs_in_to_the_remotes_that_it_takes_from(site, stocked, second_server):
    with Artifactory(PRO, hidden=True, other=stocked) as server:
        site(team=second_server.url, other=server.url("other")).call(*PUBLISH, "-r=other")
    assert server.count("GET .*conan_package.tgz") == 1


@pytest.mark.full("release")
def test_deploy_logs_in_to_the_remote_that_it_takes_from(site, stocked, tmp_path):
    with Artifactory(PRO, hidden=True, team=stocked) as server:
        site(team=server.url("team")).call("deploy", TBB, "-r=team", "--to", tmp_path / "stack")
    assert server.count("GET .*conan_package.tgz") == 1


def test_publish_to_a_virtual_repository(site, built, server, second_server):
    repositories = dict(staging=server, release=second_server, team=["staging", "release"])
    with Artifactory(PRO, **repositories) as artifactory:
        site(built, team=artifactory.url("team")).call(*PUBLISH)
    assert len(artifactory.builds) == 1 and server.file("conan_package.tgz")
    assert [path.partition("/")[0] for path in artifactory.properties] == ["staging"] * 2


def test_a_virtual_repository_that_takes_no_upload(site, sample, second_server):
    with Artifactory(PRO, local=second_server, team=[]) as server:
        manager = site(staging=sample.server.url, release=server.url("team"))
        message = manager.refusal(*PROMOTE)
    assert "default deployment repository" in message and "--no-metadata" not in message


@pytest.mark.parametrize(("source", "target"), [("first", "release"), ("staging", "second")])
def test_promote_from_and_to_a_virtual_repository(site, sample, second_server, source, target):
    local = dict(staging=sample.server, release=second_server)
    with Artifactory(PRO, **local, first=["staging"], second=["release"]) as server:
        manager_of(site, server, source, target).call(*PROMOTE, "--trust", sample.key)
    assert second_server.content() == sample.server.content()


def test_a_virtual_target_that_shows_the_source_is_not_taken_for_done(site, sample, second_server):
    local = dict(staging=sample.server, release=second_server)
    with Artifactory(COMMUNITY, **local, both=["release", "staging"]) as server:
        assert "virtual" in manager_of(site, server, release="both").refusal(*PROMOTE)
