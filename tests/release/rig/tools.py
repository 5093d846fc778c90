"""The servers and linters that these tests run, pinned, and installed outside the checkout."""

import asyncio
import fcntl
import hashlib
import shutil
import sys

import rattler

from support.home import CACHE, run

CONAN_SERVER = ("conan-server==2.33.0", "bottle==0.13.5", "PyJWT==2.15.1")
CONDA = ("gitea ==1.25.5", "actionlint ==1.7.12")


def installed(pins, install):
    folder = CACHE / "tools" / hashlib.sha256(repr((pins, sys.version)).encode()).hexdigest()[:12]
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "installed").exists():
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            (folder / "installed").touch()
    return folder / "bin"


def pip_programs(*pins):
    def install(folder):
        run(sys.executable, "-m", "venv", folder)
        run(folder / "bin/python", "-m", "pip", "install", "--quiet", *pins)

    return installed(pins, install)


def conan_server_python():
    """conan-server brings its own copy of Conan's modules, so it needs its own venv."""
    return pip_programs(*CONAN_SERVER) / "python"


def conda_prefix(*specs, platform="linux-64", pip=()):
    linux = {"__unix": "0", "__linux": "5.10", "__glibc": "2.36"}
    machine = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in ({"__win": "10"} if platform == "win-64" else linux).items()
    ]

    async def create(prefix):
        records = await rattler.solve(
            ["conda-forge"], specs, platforms=[platform, "noarch"], virtual_packages=machine
        )
        await rattler.install(
            records, prefix, platform=rattler.Subdir(platform), show_progress=False
        )
        if pip:
            run(prefix / "bin/python", "-m", "pip", "install", "--quiet", *pip)

    return installed((platform, specs, pip), lambda prefix: asyncio.run(create(prefix))).parent


def conda_program(name):
    return conda_prefix(*CONDA) / "bin" / name
