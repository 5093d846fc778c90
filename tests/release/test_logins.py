"""Each place that Conan takes a login from serves our own requests too."""

import json

import pytest

from release.rig.servers import PASSWORD
from release.rig.site import PROMOTE

PLUGIN = f"""
def auth_remote_plugin(remote, user=None, **kwargs):
    return ("writer", "{PASSWORD}") if remote.name in ("staging", "release") else (None, None)
"""


@pytest.fixture
def manager(site, sample, proxy, second_server):
    return site(staging=proxy.url, release=second_server.url)


@pytest.mark.parametrize("place", ["file", "plugin", "earlier login"])
def test_a_login_that_is_not_in_the_variables(manager, sample, second_server, place):
    names = ("staging", "release")
    if place == "earlier login":
        manager.conan("remote", "login", "*")
    manager.env["SECRET"] = manager.env.pop("CONAN_PASSWORD")
    if place == "file":
        login = {"user": "writer", "password": "{{ os.getenv('SECRET') }}"}
        listed = {"credentials": [{"remote": name, **login} for name in names]}
        (manager.folder / "credentials.json").write_text(json.dumps(listed), "utf-8-sig")
    if place == "plugin":
        (manager.folder / "extensions/plugins/auth_remote.py").write_text(PLUGIN)
    manager.call(*PROMOTE)
    assert second_server.content() == sample.server.content()


def test_a_broken_credentials_file_is_named_and_not_quoted(manager):
    (manager.folder / "credentials.json").write_text(f'{{"password": {{{{ {PASSWORD}')
    message = manager.refusal(*PROMOTE)
    assert "credentials.json" in message and "s3cret" not in message


def test_a_token_that_expires_is_renewed(manager, proxy):
    proxy.spoil("GET .*conan_package", lambda exchange: exchange.answer(401), times=1)
    assert "Promoted 2 of 2" in manager.call(*PROMOTE)
    assert proxy.count("authenticate") == 2


def test_an_address_that_is_no_conan_server_is_not_taken_for_an_empty_one(manager, proxy):
    del manager.env["CONAN_PASSWORD"]
    manager.env["CONAN_PASSWORD_RELEASE"] = PASSWORD
    proxy.spoil("", lambda exchange: exchange.answer(404))
    assert "Check the remote's URL" in manager.refusal(*PROMOTE)


def test_a_download_that_breaks_off_is_tried_again(manager, proxy, sample, second_server):
    def break_off(exchange):
        exchange.send_response(200)
        exchange.send_header("Content-Length", "100")
        exchange.end_headers()
        exchange.wfile.write(b"half")

    proxy.spoil("GET .*conan_package", break_off, times=1)
    manager.call(*PROMOTE)
    assert second_server.content() == sample.server.content()


def test_a_redirect_is_followed(manager, proxy, sample, second_server):
    def redirect(exchange):
        exchange.answer(302, b"elsewhere", {"Location": exchange.path})

    proxy.spoil("GET .*conan_package", redirect, times=1)
    manager.call(*PROMOTE)
    assert second_server.content() == sample.server.content()


def test_the_proxy_confs(site, sample, proxy, second_server):
    manager = site(staging=sample.server.url, release=second_server.url)
    manager.configure(f"core.net.http:proxies={{'http': '{proxy.address}'}}")
    manager.configure(f"core.net.http:no_proxy_match=['{second_server.url}/*']")
    proxy.spoil("", lambda exchange: exchange.forward(exchange.path))
    manager.call(*PROMOTE, "--dry-run")
    assert proxy.count(f"{sample.server.url}/") == len(proxy.seen) > 0
