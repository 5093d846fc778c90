"""The store that packages are linked to, and `mxstack clean`. TBB is the small real package."""

import os
import random
import signal
import subprocess
import tarfile
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from mxstack.project import CACHE
from support.consumers import written
from support.home import Home
from support.versions import MKL, TBB


class Machine:
    """Conan homes that share one store."""

    def __init__(self, folder):
        self.folder, self.store = folder, folder / "cache/mxstack/store"

    def home(self, name, *conf):
        home = Home(self.folder / name)
        home.env["XDG_CACHE_HOME"] = str(self.folder / "cache")
        with (home.folder / "global.conf").open("a") as file:
            print(f"user.mxstack:download_cache={CACHE / 'downloads'}", *conf, sep="\n", file=file)
        return home


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def library(home):
    return home.install(TBB, home.folder / "out").package("intel-tbb") / "lib/libtbb.so.12"


def overwrite(file):
    file.chmod(0o644)
    with file.open("r+b") as stream:
        stream.write(b"damage")


def test_a_change_through_one_package_stops_every_other_and_is_cured(machine):
    first, second = machine.home("first"), machine.home("second")
    one, other = library(first), library(second)
    right = one.read_bytes()
    assert one.samefile(other) and not one.stat().st_mode & 0o222

    overwrite(one)
    first.conan("remove", "*:*", "-c")
    assert "Replacing" in first.conan("install", f"--requires={TBB}").log
    assert library(first).read_bytes() == right
    # By now the second package is the only one that has the changed file.
    log = second.conan("install", f"--requires={TBB}", check=False).log
    assert f"{other} has changed since it was packaged" in log
    second.conan(*log.partition("Run `conan ")[2].partition("`")[0].split())
    assert library(second).samefile(library(first))


def test_damage_that_keeps_the_date_and_the_mode_is_found_in_the_store(machine):
    one = library(first := machine.home("first"))
    right, before = one.read_bytes(), one.stat()
    overwrite(one)
    one.chmod(before.st_mode)
    os.utime(one, (before.st_atime, before.st_mtime))
    assert library(machine.home("second")).read_bytes() == right

    project = written(machine.folder / "project", {"conanfile.txt": f"[requires]\n{TBB}\n"})
    done = first.mxstack("deploy", project, "--to", machine.folder / "out", check=False)
    assert done.returncode == 1 and "has changed in the cache" in done.stderr


def test_without_links_a_package_has_writable_copies(machine):
    with TemporaryDirectory(dir="/dev/shm") as another_disk:
        for name, store in ("off", False), ("elsewhere", another_disk):
            found = library(machine.home(name, f"user.mxstack:store={store}")).stat()
            assert found.st_nlink == 1 and found.st_mode & 0o200
        assert not [file for file in Path(another_disk).rglob("*") if file.is_file()]


def test_archives_and_deployed_folders_hold_real_files(machine, tmp_path):
    first, second = machine.home("first"), machine.home("second")
    right = library(first).read_bytes()
    first.conan("cache", "save", "*:*", "--file", tmp_path / "saved.tgz")
    with tarfile.open(tmp_path / "saved.tgz") as archive:
        assert not any(member.islnk() for member in archive)
    second.conan("cache", "restore", tmp_path / "saved.tgz")
    first.mxstack("deploy", TBB, "--to", tmp_path / "deployed")
    for copy in library(second), tmp_path / "deployed/lib/libtbb.so.12":
        assert copy.read_bytes() == right
        assert copy.stat().st_nlink == 1 and copy.stat().st_mode & 0o200


def test_clean_removes_only_what_no_package_uses(machine, tmp_path):
    downloads = tmp_path / "downloads"
    conf = f"user.mxstack:download_cache={downloads}"
    user, other = machine.home("user", conf), machine.home("other", conf)
    right = library(user).read_bytes()
    for name in ("0" * 64, "partial-old", "partial-running", "theirs"):
        (downloads / name).mkdir()
        (downloads / name / "file").write_bytes(bytes(1_000_000))
    os.utime(downloads / "partial-old", (0, 0))
    before = set(downloads.iterdir())
    assert "Would free 2.0 MB" in user.mxstack("clean", "--dry-run").stdout
    assert "Freed 2.0 MB" in user.mxstack("clean").stdout
    assert {each.name for each in before - set(downloads.iterdir())} == {"0" * 64, "partial-old"}
    assert library(user).stat().st_nlink == 2

    other.mxstack("clean")
    assert library(user).stat().st_nlink == 2
    other.mxstack("clean", "--all")
    assert library(user).read_bytes() == right and not any(machine.store.iterdir())
    user.conan("remove", "*", "-c")
    library(user)
    user.conan("remove", "*", "-c")
    user.mxstack("clean")
    assert {each.name for each in downloads.iterdir()} == {"partial-running", "theirs"}
    assert not any(machine.store.iterdir())


@pytest.mark.full("mkl")
def test_processes_at_once_and_kills_lose_nothing(machine):
    homes, draws = [machine.home(str(number)) for number in range(2)], random.Random(0)

    def start(home):
        command = ("conan", "install", f"--requires={MKL}", "--build=mkl/*", "-vquiet")
        return subprocess.Popen(command, env=home.env, cwd=home.folder, start_new_session=True)

    for _ in range(4):
        count, running = len(list(machine.store.rglob("*.so.*"))), list(map(start, homes))
        wanted = count + draws.randint(1, 3)
        while len(list(machine.store.rglob("*.so.*"))) < wanted and running[0].poll() is None:
            time.sleep(0.01)
        for process in running:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    assert [process.wait() for process in list(map(start, homes))] == [0, 0]
    packages = [home.install(MKL, home.folder / "out").nodes["mkl"] for home in homes]
    alone = machine.home("alone", "user.mxstack:store=False")
    assert {each["prev"] for each in packages} == {
        alone.install(MKL, alone.folder / "out").nodes["mkl"]["prev"]
    }
    for file in (file for each in packages for file in Path(each["package_folder"]).glob("lib/*")):
        assert file.stat().st_nlink > 2 or file.stat().st_size < 5e6 or file.is_symlink()

    for home in homes:
        home.conan("remove", "*", "-c")
        home.conan("cache", "clean")
    assert all(file.stat().st_nlink == 1 for file in machine.store.rglob("*.so.*"))
