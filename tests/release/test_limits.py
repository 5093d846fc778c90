"""What publish, promote and matrix read from a user or a server has a limit, and a shape."""

import codecs
import gzip
import os
import shutil
import tarfile
from pathlib import Path

import pytest

from release.rig.artifactory import PRO, Artifactory
from release.rig.site import PROMOTE, TBB

DEEP = b"[" * 100_000
READERS = [
    pytest.param((*PROMOTE, "--lockfile"), id="lockfile"),
    pytest.param((*PROMOTE, "--trust"), id="trust"),
    pytest.param(("publish", TBB, "--to=release", "--key"), id="key"),
    pytest.param(("matrix",), id="matrix", marks=pytest.mark.full("release")),
]


@pytest.fixture
def manager(site, sample, proxy, second_server):
    return site(staging=proxy.url, release=second_server.url)


def huge(file):
    with file.open("wb") as stream:
        stream.truncate(1 << 40)
    return file


@pytest.mark.parametrize("command", READERS)
def test_a_file_that_is_endless_or_no_file(manager, tmp_path, command):
    (tmp_path / "deep").write_bytes(DEEP)
    for file in (Path("/dev/zero"), huge(tmp_path / "huge"), tmp_path, tmp_path / "deep"):
        message = manager.refusal(*command, file)
        assert str(file) in message or message.startswith("Cannot sign")
        assert "limit" in message or file.name not in ("zero", "huge")


@pytest.mark.full("release")
def test_a_huge_profile(manager, tmp_path):
    profile = huge(tmp_path / "profile")
    assert "limit" in manager.refusal("publish", TBB, "--to=release", "-pr", profile)


def test_a_pipe_is_read_within_limits(manager, sample, monkeypatch, tmp_path):
    promote = (*PROMOTE, "--dry-run", "--lockfile")
    reading, writing = os.pipe()
    os.write(writing, sample.lockfile.read_bytes())
    os.close(writing)
    assert "Would promote mkl/0.1" in manager.call(*promote, f"/dev/fd/{reading}")
    os.close(reading)
    monkeypatch.setattr("mxstack.release.inputs.PIPE_SECONDS", 0.1)
    os.mkfifo(tmp_path / "silent")
    assert "did not end" in manager.refusal(*promote, tmp_path / "silent")
    (tmp_path / "silent").write_bytes(b"")


@pytest.mark.parametrize(
    "requires",
    ["1", "[1]", "[[]]", '"mkl"', '["mkl"]', '["mkl/1.0"]', '["../x/1#ab"]', '["mkl/1.0#a/b"]'],
)
def test_a_bad_lockfile(manager, tmp_path, requires):
    (tmp_path / "bad.lock").write_text(f'{{"requires": {requires}}}')
    assert "bad.lock" in manager.refusal(*PROMOTE, "--lockfile", tmp_path / "bad.lock")


@pytest.mark.full("release")
def test_files_as_windows_saves_them(site, built, server, second_server, keys, tmp_path):
    def resaved(file):
        copy = tmp_path / file.name
        copy.write_bytes(codecs.BOM_UTF8 + file.read_bytes().replace(b"\n", b"\r\n"))
        return copy

    publisher = site(built, staging=server.url, release=second_server.url)
    publisher.call("publish", TBB, "--to=staging", "--key", resaved(keys.private))
    lockfile = resaved(server.file("conan.lock"))
    publisher.call(*PROMOTE, "--lockfile", lockfile, "--trust", resaved(keys.public))
    assert second_server.content() == server.content()


def long_answer(exchange):
    """With no length given. It is finite only so that a reader with no limit ends too."""
    exchange.send_response(200)
    exchange.send_header("Content-Type", "application/json")
    exchange.end_headers()
    for _ in range(64):
        exchange.wfile.write(b" " * (1 << 20))


def announced_as_huge(exchange):
    exchange.send_response(200)
    exchange.send_header("Content-Length", str(1 << 40))
    exchange.end_headers()


def inflating(exchange):
    headers = {"Content-Type": "application/json", "Content-Encoding": "gzip"}
    exchange.answer(200, gzip.compress(b" " * (1 << 20)) * 64, headers)


@pytest.mark.parametrize(
    ("pattern", "action"),
    [
        ("authenticate", long_answer),
        ("revisions$", inflating),
        ("files$", long_answer),
        ("statement.json$", inflating),
        ("sbom", long_answer),
        ("conan_package", announced_as_huge),
    ],
)
def test_an_answer_past_the_limit(manager, proxy, second_server, pattern, action):
    proxy.spoil(pattern, action)
    assert "limit" in manager.refusal(*PROMOTE)
    assert not second_server.files()


def test_a_busy_answer_is_not_read_to_its_end(manager, proxy):
    sent = []

    def busy(exchange):
        exchange.send_response(503)
        exchange.end_headers()
        for _ in range(256):
            sent.append(exchange.wfile.write(b" " * (1 << 20)))

    proxy.spoil("revisions$", busy, times=1)
    assert "Would promote" in manager.call(*PROMOTE, "--dry-run")
    assert len(sent) < 64


def json_answer(body):
    return lambda exchange: exchange.answer(200, body, {"Content-Type": "application/json"})


@pytest.mark.parametrize(
    ("pattern", "body"),
    [
        ("files$", DEEP),
        ("files$", b"[]"),
        ("files$", b'{"files": 1}'),
        ("files$", b'{"files": {"metadata/../../../x": {}}}'),
        ("files$", b'{"files": {%s}}' % b",".join(b'"%d": {}' % n for n in range(2000))),
        ("revisions$", DEEP),
        ("revisions$", b'{"revisions": [{"time": "2026-01-01T00:00:00.000+0000"}]}'),
        ("latest$", b'{"time": "2026-01-01T00:00:00.000+0000"}'),
        ("statement.json$", DEEP),
        ("statement.json$", b'{"format": 1, "reference": [], "files": 1}'),
        ("pkgsign-manifest.json$", DEEP),
        ("system/version", DEEP),
        ("system/version", b'{"license": 1}'),
        ("api/storage", b"[1]"),
    ],
    ids=lambda value: value[:20],
)
@pytest.mark.full("release")
def test_an_answer_of_the_wrong_shape(site, sample, second_server, pattern, body):
    with Artifactory(PRO, staging=sample.server, release=second_server) as server:
        server.spoil(pattern, json_answer(body))
        manager = site(staging=server.url("staging"), release=server.url("release"))
        assert len(manager.refusal(*PROMOTE)) < 1000
    assert not second_server.files()


@pytest.mark.parametrize("fault", ["huge", "header", "device", "outside", "none"])
def test_an_archive_is_checked_and_never_unpacked(manager, sample, tmp_path, fault):
    shutil.rmtree(sample.package / "metadata")
    archive = sample.package / "conan_package.tgz"
    member = tarfile.TarInfo(str(tmp_path / "outside") if fault == "outside" else "extra")
    member.size = 1 << 40 if fault in ("huge", "header") else 0
    kinds = {"header": tarfile.GNUTYPE_LONGNAME, "device": tarfile.CHRTYPE, "none": tarfile.DIRTYPE}
    member.type = kinds.get(fault, tarfile.REGTYPE)
    archive.write_bytes(
        gzip.compress(member.tobuf(tarfile.GNU_FORMAT) + gzip.decompress(archive.read_bytes()))
    )
    if fault == "none":
        assert "Promoted 2 of 2" in manager.call(*PROMOTE)
    else:
        assert ("limit" if member.size else "corrupt") in manager.refusal(*PROMOTE)
    assert not (tmp_path / "outside").exists()


@pytest.mark.parametrize("content", [DEEP, b"[]", None], ids=["deep", "list", "huge"])
@pytest.mark.full("release")
def test_a_damaged_receipt_is_made_again(site, built, server, content):
    publisher = site(built, team=server.url)
    [receipt] = publisher.folder.glob("p/b/*/d/metadata/mxstack/check.json")
    receipt.write_bytes(content) if content else huge(receipt)
    cannot_run = ("-c=tools.build.cross_building:can_run=False", "--allow-untested")
    publisher.call("publish", TBB, "--to=team", *cannot_run)
    assert b'"not run"' in server.file("check.json").read_bytes()
