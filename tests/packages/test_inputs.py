"""Downloads are pinned, checked and cached, and an installed MKL is used only when named."""

import hashlib
import re
import shutil
import socket
import zlib
from zipfile import ZipFile

import pytest
import yaml

from support import mkl, versions
from support.home import ROOT, Home, copy_checkout, listed_versions

TBB = yaml.safe_load((ROOT / "recipes/intel-tbb/conandata.yml").read_text())["sources"]
((TBB_VERSION, TBB_PINS),) = TBB.items()
TBB_HASH = TBB_PINS["Linux"]["tbb"]


def create_tbb(home, downloads, **kwargs):
    conf = f"-c=user.mxstack:download_cache={downloads}"
    return home.create("intel-tbb", "--build=*", "--test-folder=", conf, **kwargs)


@pytest.fixture
def dead_index():
    """The environment of a pip whose index is a port of ours that nobody listens on."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{port.getsockname()[1]}/simple"
        yield {"PIP_INDEX_URL": url, "PIP_EXTRA_INDEX_URL": url, "PIP_RETRIES": "0"}


def test_the_index_lists_the_versions_that_the_recipes_pin():
    listed = {}
    for _, version, folder in listed_versions():
        listed.setdefault(folder, set()).add(version)
    for folder, numbers in listed.items():
        assert set(yaml.safe_load((folder / "conandata.yml").read_text())["sources"]) == numbers


@pytest.mark.full("backends")
def test_a_download_is_cached_and_a_damaged_one_is_fetched_again(fresh_home, tmp_path, dead_index):
    downloads = tmp_path / "downloads"
    failed = create_tbb(fresh_home, downloads, env=dead_index, check=False)
    assert failed.returncode
    assert "The download through pip failed" in failed.log
    assert "Traceback" not in failed.log
    assert not any(downloads.iterdir())

    assert f"Downloading tbb=={TBB_VERSION}" in create_tbb(fresh_home, downloads).log
    assert "Downloading" not in create_tbb(fresh_home, downloads, env=dead_index).log

    (wheel,) = (downloads / TBB_HASH).iterdir()
    wheel.write_bytes(wheel.read_bytes()[:1000])
    assert "does not match its pinned sha256" in create_tbb(fresh_home, downloads).log
    assert hashlib.sha256(wheel.read_bytes()).hexdigest() == TBB_HASH


def test_a_wrong_hash_fails_and_is_not_kept(tmp_path):
    pins = copy_checkout(tmp_path / "checkout") / "recipes/intel-tbb/conandata.yml"
    pins.write_text(pins.read_text().replace(TBB_HASH, "f" * 64))
    home = Home(tmp_path / "home", index=False, root=tmp_path / "checkout")
    done = create_tbb(home, tmp_path / "downloads", check=False)
    assert done.returncode
    assert f"wrong sha256: expected {'f' * 64}" in done.log
    kept = [file.parent.name for file in (tmp_path / "downloads").glob("*/*")]
    assert kept == [re.search(r"tbb-devel: (\w+)", pins.read_text())[1]]


def test_onednns_source_comes_from_debian(fresh_home, tmp_path):
    checkout = copy_checkout(tmp_path / "checkout")
    with (fresh_home.folder / "global.conf").open("a") as conf:
        conf.write(f"user.mxstack:download_cache={tmp_path / 'downloads'}\n")
    log = fresh_home.conan("source", checkout / "recipes/onednn").log
    assert "Downloading oneDNN's source (debian)" in log
    assert "upstream" not in log
    assert (
        f'"{versions.SOURCE_VERSION}"'
        in (checkout / "recipes/onednn/src/CMakeLists.txt").read_text()
    )


def test_intels_files_are_unmodified_and_come_with_their_licences(home, tmp_path):
    package = home.install(mkl.DEFAULT.reference, tmp_path).package("mkl")
    with ZipFile(mkl.wheel(mkl.VERSION, "mkl")) as archive:
        theirs = {member.filename.rpartition("/")[2]: member.CRC for member in archive.infolist()}
    ours = {file.name: zlib.crc32(file.read_bytes()) for file in package.glob("lib/*.so.*")}
    assert len(ours) > 10
    # Where the wheel lacks this layer, the recipe links it from Intel's archive.
    assert all(name.startswith("libmkl_gf_") for name in ours.keys() - theirs.keys())
    assert all(theirs.get(name, checksum) == checksum for name, checksum in ours.items())
    assert "Intel Simplified Software License" in (package / "licenses/LICENSE.txt").read_text()
    assert (package / "licenses/third-party-programs.txt").is_file()


@pytest.mark.full("mkl")
def test_an_installed_mkl_is_packaged_when_a_conf_names_it(home, tmp_path, dead_index):
    # The layout of Intel's installer, filled from our own package.
    package = home.install(mkl.DEFAULT.reference, tmp_path / "files").package("mkl")
    root = tmp_path / "Program Files (x86)/Intel/oneAPI/mkl/latest"
    shutil.copytree(package / "include", root / "include")
    shutil.copytree(package / "licenses", root / "share/doc/mkl/licensing")
    (root / "lib").mkdir()
    for file in package.glob("lib/*.so.*"):
        (root / "lib" / file.name).symlink_to(file)

    empty = Home(tmp_path / "home", index=False)
    nothing = f"-c=user.mxstack:download_cache={tmp_path / 'downloads'}"

    def create(*arguments, **env):
        return empty.create("mkl", nothing, *arguments, env={**dead_index, **env}, check=False).log

    named = f"-c=user.mxstack:mkl_root={root}"
    assert "The download through pip failed" in create(MKLROOT=str(root))
    assert f"holds MKL {mkl.VERSION[:6]}, not 2025.3.1" in create(named, "--version=2025.3.1")
    assert "has no include/mkl_version.h" in create(f"-c=user.mxstack:mkl_root={root.parent}")
    assert "mkl test passed" in create(named)
    # The cache's package does not stand in for that of another folder, or of the wheels.
    assert "has no include/mkl_version.h" in create(f"-c=user.mxstack:mkl_root={root.parent}")
    assert "The download through pip failed" in create()
