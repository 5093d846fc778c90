import json
import os
import subprocess
import sys
import threading
import time

import pytest

from release.rig.proxy import Proxy
from release.rig.servers import PASSWORD
from release.rig.site import OPENMP, TBB
from support.home import copy_checkout, run

PUBLISH = ("publish", TBB, "--to=team")
ARCHIVE = r"PUT .*conan_package\.tgz"


@pytest.mark.full("release")
def test_a_dry_run_and_a_second_run_upload_nothing(site, built, proxy):
    publisher = site(built, team=proxy.url)
    assert f"Would upload {TBB}" in publisher.mxstack(*PUBLISH, "--dry-run").stdout
    assert proxy.count("PUT") == 0
    assert f"[2/2] Uploading {TBB}" in publisher.mxstack(*PUBLISH).stdout
    sent = proxy.count("PUT")
    assert "Nothing to upload" in publisher.mxstack(*PUBLISH).stdout
    assert proxy.count("PUT") == sent


def test_a_failed_smoke_test_publishes_nothing(site, server, tmp_path):
    root = copy_checkout(tmp_path / "checkout")
    [main] = root.glob("recipes/intel-tbb/test_package/main.*")
    main.write_text("int main(void) { return 1; }\n")
    log = site(root=root, team=server.url).fails(*PUBLISH, "-c=tools.build:skip_test=True")
    assert "failed its smoke test" in log
    assert not server.files()


def test_a_package_changed_in_the_cache_is_not_published(site, built, server):
    publisher = site(built, team=server.url)
    next(publisher.folder.glob("p/b/*/p/include/tbb/tbb.h")).write_text("// changed")
    assert "has changed in the cache" in publisher.fails(*PUBLISH)
    assert not server.files()


@pytest.mark.full("release")
def test_a_package_that_is_not_what_was_asked_is_not_published(site, server, tmp_path):
    root = copy_checkout(tmp_path / "checkout")
    recipe = root / "recipes/intel-tbb/conanfile.py"
    lax = recipe.read_text().replace("check.verify(self, facts_runtime.read)", "pass")
    assert lax != recipe.read_text()
    recipe.write_text(lax.replace("self.refuse(host.runtime_rule(self))", "pass"))
    arm = ("-s=arch=armv8", "--allow-untested")
    assert "not what was asked for" in site(root=root, team=server.url).fails(*PUBLISH, *arm)
    assert not server.files()


def test_what_cannot_run_here_needs_a_flag(site, server):
    publisher = site(team=server.url)
    cross = (*PUBLISH, "-pr=windows-msvc", "-c=tools.build.cross_building:can_run=False")
    assert "pass --allow-untested" in publisher.fails(*cross)
    assert not server.files()
    publisher.mxstack(*cross, "--allow-untested")
    assert json.loads(server.file("check.json").read_text())["smoke_test"] == "not run"


@pytest.mark.parametrize(
    "kind", ["conan_server", pytest.param("gitea", marks=pytest.mark.full("release"))]
)
def test_bad_credentials(site, built, server, kind, request):
    url = server.url if kind == "conan_server" else request.getfixturevalue(kind).registry()
    publisher = site(built, team=url)
    publish = (*PUBLISH, "--no-metadata")
    log = publisher.fails(*publish, env={"CONAN_PASSWORD": ""})
    assert "needs a login" in log and "CONAN_PASSWORD_TEAM" in log
    log = publisher.fails(*publish, env={"CONAN_PASSWORD": "wrong-secret"})
    assert "refused the user or the password" in log and "wrong-secret" not in log
    assert "no permission" in publisher.fails(*publish, env={"CONAN_LOGIN_USERNAME": "reader"})
    assert not server.files()
    # Conan kept the reader's token, and the credentials that are given now must win over it.
    assert "[2/2] Uploading" in publisher.mxstack(*publish).stdout


def test_no_secret_is_shown(site, proxy):
    in_url = proxy.url.replace("//", f"//writer:{PASSWORD}@")
    assert "holds credentials" in site(team=in_url).fails(*PUBLISH)
    proxy.spoil("authenticate", lambda exchange: exchange.answer(400, f"bad {PASSWORD}".encode()))
    assert "bad ***" in site(team=proxy.url).fails(*PUBLISH)


def test_busy_answers_are_retried(site, built, proxy):
    proxy.spoil("GET .*revisions$", lambda exchange: exchange.answer(429), times=1)
    proxy.spoil(ARCHIVE, lambda exchange: exchange.answer(503), times=1)
    proxy.spoil("PUT .*conaninfo", lambda e: e.answer(429, headers={"Retry-After": "1"}), times=1)
    site(built, team=proxy.url).mxstack(*PUBLISH)
    assert not proxy.faults
    site(team=proxy.url).consume(TBB)


def no_binary_is_served(colleague):
    assert "Missing prebuilt package" in colleague.consume(TBB, check=False).log


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda exchange: exchange.answer(502), "it answered 502"),
        pytest.param(
            lambda exchange: exchange.answer(429), "answered 429", marks=pytest.mark.full("release")
        ),
        pytest.param(
            lambda exchange: time.sleep(5), "timed out", marks=pytest.mark.full("release")
        ),
    ],
    ids=["502", "429", "timeout"],
)
def test_retries_have_a_limit(site, built, proxy, server, action, message):
    publisher = site(built, team=proxy.url).configure("core.net.http:timeout=1.5")
    proxy.spoil(ARCHIVE, action)
    log = publisher.fails(*PUBLISH)
    assert message in log and "Gave up after 2 tries" in log
    assert proxy.count(ARCHIVE) == 2
    assert proxy.count("PUT .*packages.*conanmanifest") == 0
    proxy.faults.clear()
    publisher.configure("core.net.http:timeout=60").mxstack(*PUBLISH)
    assert server.file("package/*/*/conanmanifest.txt")


def kill_during(publisher, proxy, pattern, *flags):
    arrived = threading.Event()

    def pass_on_half(exchange):
        half = exchange.body[: len(exchange.body) // 2]
        exchange.send_on(proxy.upstream + exchange.path, half).close()
        arrived.set()
        process.wait()

    proxy.spoil(pattern, pass_on_half, times=1)
    command = (sys.executable, "-P", "-m", "mxstack", *PUBLISH, *flags)
    with subprocess.Popen(command, env=publisher.env, stdin=subprocess.DEVNULL) as process:
        try:
            assert arrived.wait(120)
        finally:
            process.kill()


def test_an_upload_killed_half_way(site, built, proxy, keys):
    publisher, colleague = site(built, team=proxy.url), site(team=proxy.url).trusting(keys.public)
    kill_during(publisher, proxy, ARCHIVE, "--key", keys.private)
    no_binary_is_served(colleague)
    publisher.mxstack(*PUBLISH, "--key", keys.private)
    colleague.consume(TBB)


@pytest.mark.full("release")
@pytest.mark.parametrize("file", ["conan_package.tgz", "conaninfo.txt", "conanfile.py"])
def test_an_upload_to_gitea_killed_half_way(site, built, gitea, file):
    with Proxy(gitea.registry()) as proxy:
        publisher, colleague = site(built, team=proxy.url), site(team=proxy.url)
        kill_during(publisher, proxy, f"PUT .*{file}", "--no-metadata")
        refused = colleague.consume(TBB, check=False)
        assert refused.returncode
        print(refused.log.partition("ERROR: ")[2][:300])
        publisher.mxstack(*PUBLISH, "--no-metadata")
        colleague.consume(TBB)


@pytest.mark.full("release")
def test_a_failed_upload_is_withdrawn_from_gitea(site, built, gitea):
    with Proxy(gitea.registry()) as proxy:
        proxy.spoil("PUT .*conaninfo", lambda exchange: exchange.answer(500))
        assert "answered 500" in site(built, team=proxy.url).fails(*PUBLISH, "--no-metadata")
        no_binary_is_served(site(team=proxy.url))


@pytest.mark.full("release")
def test_a_key_is_checked_before_any_work(site, built, server, keys, tmp_path):
    locked = tmp_path / "locked.key"
    env = {**os.environ, "MXSTACK_SIGNING_PASSPHRASE": PASSWORD}
    encrypt = ("-aes256", "-passout", "env:MXSTACK_SIGNING_PASSPHRASE")
    run("openssl", "pkey", "-in", keys.private, *encrypt, "-out", locked, env=env)
    publisher = site(built, team=server.url)
    assert "MXSTACK_SIGNING_PASSPHRASE" in publisher.fails(*PUBLISH, "--key", locked)
    assert not server.files()
    publisher.mxstack(*PUBLISH, "--key", locked, env={"MXSTACK_SIGNING_PASSPHRASE": PASSWORD})
    assert server.file("package/*/*/metadata/sign/*.sig")


@pytest.mark.full("release")
def test_signatures_are_neither_stale_nor_silently_missing(
    site, built, server, second_server, keys
):
    publisher = site(built, team=server.url, other=second_server.url)
    publisher.mxstack("publish", TBB, "--to=other", "--key", keys.private)
    publisher.mxstack(*PUBLISH)
    assert not [name for name in server.files() if "/sign/" in name]
    assert "unsigned" in publisher.fails(*PUBLISH, "--key", keys.private)
    assert "not signed" in site(team=server.url).trusting(keys.public).consume(TBB, check=False).log


@pytest.mark.full("release")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("publish", "zlib/1.3", "--to=team"), "not one of our packages"),
        (("publish", "mkl/1", "--to=team"), "is not listed. mkl has 20"),
        (("publish", "--to=nowhere"), "no remote 'nowhere'"),
        (("publish", "mkl", "--to=team", "-o=sharde=True"), "Did you mean 'shared'?"),
        (("publish", OPENMP, "--to=team", "-s=arch=armv8"), "Intel has no build"),
        (("publish", "--to=team", "--matrix", "--job=0-mkl"), "has no job"),
        (("publish", "--to=team", "-pr=none"), "Profile not found"),
    ],
)
def test_a_bad_request_is_refused(site, server, arguments, message):
    assert message in site(team=server.url).fails(*arguments)


def test_a_recipe_that_came_without_its_sources_is_published_with_them(site, server, checkout):
    publisher = site(team=server.url)
    publisher.conan("remote", "add", "index", checkout, "--type=local-recipes-index")
    publisher.conan("graph", "info", "--requires=mxnet-headers/1.9.1", "-r=index")
    publisher.mxstack("publish", "mxnet-headers", "--to=team", "--recipes-only")
    assert server.file("conan_sources.tgz")
