"""How wheels are downloaded, with a recipe, wheels and an index that the tests make."""

import hashlib
import random
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from zipfile import ZipFile

import pytest
import yaml

from support.consumers import written
from support.home import ROOT, Home
from support.loopback import served

RECIPE = """
from pathlib import Path
from runpy import run_path
COMMON = next(up / "common" for up in Path(__file__).parents if (up / "common").is_dir())
with run_path(str(COMMON / "__init__.py"))["helpers"]():
    from common import wheels
class Sample(wheels.FromWheels):
    name, settings = "sample", ("os",)
    def package(self):
        whole = {name: self.wheels[name] for name in ("one", "two")}
        wheels.unpack(self, {**whole, **self.pinned["parts"]}, {"lib/*": "lib"})
"""
NOISE = random.Random(0).randbytes(4_000_000)
CONTENTS = {
    "one": {"one.so": b"1"},
    "two": {"two.so": b"2"},
    "big": {"before.a": NOISE, "part.a": b"part" * 1000, "after.a": NOISE},
}


class Index(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_HEAD(self):
        self.do_GET(send=False)

    def do_GET(self, send=True):
        server, name, status = self.server, self.path.strip("/").rpartition("/")[2], 200
        if name in CONTENTS:
            body, kind = f'<a href="/{name}-1.0-py3-none-any.whl">w</a>'.encode(), "text/html"
        else:
            body, kind = (server.folder / name).read_bytes(), "application/zip"
        if server.barrier and name.startswith(("one-", "two-")):
            server.barrier.wait(20)
        if server.ranges and (asked := re.findall(r"\d+", self.headers.get("Range", ""))):
            body, status = body[int(asked[0]) : int(asked[1]) + 1], 206
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Accept-Ranges", "bytes" if server.ranges else "none")
        self.end_headers()
        server.sent += self.wfile.write(body) if send else 0


@pytest.fixture
def index(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Index) as server:
        server.folder, server.sent, server.ranges, server.barrier = tmp_path, 0, True, None
        for name, files in CONTENTS.items():
            with ZipFile(tmp_path / f"{name}-1.0-py3-none-any.whl", "w") as wheel:
                for file, content in files.items():
                    wheel.writestr(f"{name}-1.0.data/data/lib/{file}", content)
                info = f"{name}-1.0.dist-info"
                wheel.writestr(
                    f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0"
                )
                wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def create(index, tmp_path):
    """Packages the sample in a new home, and returns Conan's log."""
    pins = {n: sha256(next(tmp_path.glob(f"{n}-*.whl")).read_bytes()) for n in CONTENTS}
    data = {"Linux": pins, "parts": {"big:lib/part.a": sha256(CONTENTS["big"]["part.a"])}}
    files = {"conanfile.py": RECIPE, "conandata.yml": yaml.dump({"sources": {"1.0": data}})}
    recipe = written(tmp_path / "checkout/recipe", files)
    shutil.copytree(ROOT / "common", tmp_path / "checkout/common")
    url = f"http://127.0.0.1:{index.server_port}/simple"

    def run(name, conf="", *, fails=False, **env):
        home = Home(tmp_path / name, index=False)
        (home.folder / "global.conf").write_text(conf)
        env = {"XDG_CACHE_HOME": str(home.folder / "cache"), "PIP_RETRIES": "0", **env}
        env |= {"PIP_INDEX_URL": url, "PIP_EXTRA_INDEX_URL": url}
        done = home.conan("create", recipe, env=env, check=not fails)
        made = {file.name: file.read_bytes() for file in home.folder.glob("p/b/*/p/lib/*")}
        assert fails or made == {"one.so": b"1", "two.so": b"2", "part.a": b"part" * 1000}
        return done.log

    return run


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def test_wheels_come_at_once_and_one_file_without_the_rest_of_its_wheel(create, index):
    index.barrier = threading.Barrier(2)
    create("home")
    assert not index.barrier.broken
    assert index.sent < len(NOISE) / 10


def test_without_ranges_the_file_comes_from_the_whole_wheel(create, index):
    index.ranges = False
    create("home")
    assert 2 * len(NOISE) < index.sent < 3 * len(NOISE)


def test_a_pip_without_a_python_beside_it_downloads_in_one_run(create, tmp_path):
    real = Home(tmp_path / "any", index=False).env["PATH"]
    script = f'#!/bin/sh\necho >> "$0.runs"\nexec "{shutil.which("pip", path=real)}" "$@"\n'
    (written(tmp_path / "bin", {"pip": script}) / "pip").chmod(0o755)
    create("home", PATH=f"{tmp_path / 'bin'}:{real}")
    assert (tmp_path / "bin/pip.runs").read_text() == "\n"


def test_one_file_of_a_wheel_is_pinned_too(create, tmp_path):
    wheel = next(tmp_path.glob("big-*.whl"))
    with ZipFile(wheel, "a") as archive, pytest.warns(UserWarning, match="Duplicate"):
        archive.writestr("big-1.0.data/data/lib/part.a", b"another")
    assert "lib/part.a of big==1.0 for Linux has the wrong sha256" in create("home", fails=True)


def test_conans_backup_of_sources_has_the_downloads_and_serves_them(create, index, tmp_path):
    shared = {"XDG_CACHE_HOME": str(tmp_path / "warm")}
    assert "WARN" not in create("without", **shared)
    conf = f"core.sources:download_cache={tmp_path / 'backup'}"
    create("first", conf, **shared)
    names = {file.name for file in (tmp_path / "backup/s").iterdir()}
    hashes = {entry.name for entry in (tmp_path / "warm/mxstack/downloads").iterdir()}
    assert len(hashes) == 3 and names == {*hashes, *(f"{each}.json" for each in hashes)}
    assert str(tmp_path) not in "".join(map(Path.read_text, tmp_path.glob("backup/s/*.json")))

    index.sent = 0
    create("second", conf)
    with served(tmp_path / "backup/s") as url:
        create("third", f"core.sources:download_urls=['{url}']")
    assert index.sent == 0


def test_an_unwritable_cache_names_the_setting(create, tmp_path):
    (tmp_path / "file").touch()
    log = create("home", fails=True, XDG_CACHE_HOME="", HOME=str(tmp_path / "file"))
    assert "user.mxstack:download_cache" in log and "Traceback" not in log
