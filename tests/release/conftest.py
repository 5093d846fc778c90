import itertools
import json
import re
import shutil
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from release.rig import servers
from release.rig.proxy import Proxy
from release.rig.site import TBB, Site
from support.home import ROOT, Home, copy_checkout, run


@pytest.fixture(scope="package")
def checkout(tmp_path_factory):
    return copy_checkout(tmp_path_factory.mktemp("checkout"))


@pytest.fixture(scope="package")
def empty(tmp_path_factory):
    """A home that has the profiles and no package, to be copied."""
    return Home(tmp_path_factory.mktemp("empty"))


@pytest.fixture(scope="package")
def built(empty, checkout, tmp_path_factory):
    """A home in which TBB, a small real package, has been built and checked, to be copied."""
    folder = tmp_path_factory.mktemp("built")
    (folder / "matrix.yml").write_text("builds: {package: intel-tbb, profiles: linux-gcc}")
    home = Site(folder / "home", empty, checkout)
    home.mxstack("matrix", folder / "matrix.yml")
    return home


@pytest.fixture
def site(empty, checkout, tmp_path):
    """Makes a machine with the given remotes."""
    numbers = itertools.count()

    def make(template=empty, root=checkout, **remotes):
        return Site(tmp_path / f"home-{next(numbers)}", template, root, **remotes)

    return make


@pytest.fixture
def real_site(site, home, kept_home):
    """Makes a machine that has the real checkout, and the big packages of the kept home."""
    # A test that asks for this through `getfixturevalue` does not hold the lock yet.
    with kept_home.locked():
        yield lambda **remotes: site(root=ROOT, **remotes).sharing(home)


@pytest.fixture(scope="package")
def running(tmp_path_factory):
    with ExitStack() as stack:
        folders = [tmp_path_factory.mktemp("server") for _ in range(2)]
        yield [stack.enter_context(servers.conan_server(folder)) for folder in folders]


@pytest.fixture
def server(running):
    yield running[0].empty()
    running[0].empty()


@pytest.fixture
def second_server(running):
    return running[1].empty()


@pytest.fixture
def proxy(server):
    with Proxy(server.url) as started:
        yield started


@pytest.fixture(scope="package")
def gitea(tmp_path_factory):
    with servers.gitea(tmp_path_factory.mktemp("gitea")) as started:
        yield started


@pytest.fixture(scope="package")
def keys(tmp_path_factory):
    """The team's key pair, and a stranger's public key."""
    folder = tmp_path_factory.mktemp("keys")
    for name in ("team", "stranger"):
        curve = ("-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-256")
        run("openssl", "genpkey", *curve, "-out", folder / f"{name}.key")
        run(
            "openssl",
            "pkey",
            "-in",
            folder / f"{name}.key",
            "-pubout",
            "-out",
            folder / f"{name}.pem",
        )
    return SimpleNamespace(
        private=folder / "team.key", public=folder / "team.pem", stranger=folder / "stranger.pem"
    )


@pytest.fixture(scope="package")
def signed_release(running, built, checkout, keys, tmp_path_factory):
    folder = tmp_path_factory.mktemp("signed")
    server = running[0].empty()
    publisher = Site(folder / "home", built, checkout, team=server.url)
    publisher.mxstack("publish", TBB, "--to=team", "--key", keys.private)
    return shutil.copytree(server.data, folder / "data")


@pytest.fixture
def stocked(signed_release, server):
    """A server that has TBB, signed."""
    shutil.copytree(signed_release, server.data, dirs_exist_ok=True)
    return server


@pytest.fixture
def sample(server, tmp_path):
    """A server that has a tiny mkl/0.1, as the first release of `publish` signed it."""
    stored = yaml.safe_load(Path(__file__).with_name("format-1.yml").read_bytes())
    revision, package_id, package_revision = re.split("[#:]", stored["reference"])[1:]
    root = server.data / "mkl/0.1/_/_" / revision
    recipe, package = root / "export", root / "package" / package_id / package_revision
    files = {recipe / name: data for name, data in stored["recipe"].items()}
    files |= {package / name: data for name, data in stored["package"].items()}
    for folder in (root, package):
        index = {"revisions": [{"revision": folder.name, "time": 1}]}
        files[folder.with_name("revisions.txt")] = json.dumps(index)
    key, lockfile, matrix = (tmp_path / f"sample.{kind}" for kind in ("pem", "lock", "yml"))
    files |= {key: stored["key"], matrix: stored["matrix"]}
    files[lockfile] = stored["package"]["metadata/mxstack/conan.lock"]
    for file, data in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data if isinstance(data, bytes) else data.encode())
    return SimpleNamespace(
        server=server, recipe=recipe, package=package, key=key, lockfile=lockfile, matrix=matrix
    )
