"""The servers and linters that these tests run, pinned, and installed outside the checkout."""

import asyncio

import rattler

from mxstack.testing.tools import installed, pip_programs
from support.home import run

CONAN_SERVER = ("conan-server==2.33.0", "bottle==0.13.5", "PyJWT==2.15.1")
CONDA = ("gitea ==1.25.5", "actionlint ==1.7.12")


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
