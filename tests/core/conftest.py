import os
import re
import sys
from pathlib import Path

import pytest

from release.rig.tools import installed
from support.home import ROOT, run

IN_MXNET = Path(__file__).parent / "in_mxnet"
# With what it imports. NumPy and MXNet are the tests' own.
GLUONCV = (
    *("gluoncv==0.10.5.post0", "autocfg==0.0.8", "yacs==0.1.8", "portalocker==2.10.1"),
    *("scipy==1.11.4", "pandas==2.1.4", "pytz==2024.2", "opencv-python-headless==4.10.0.84"),
)


class Core:
    """An installed mxnet-core, and child processes that have its extension loaded."""

    def __init__(self, installed):
        self.installed = installed
        self.extension = installed.package("mxnet-core") / "lib/libmxnet_core_ext.so"

    def python(self, *arguments, **env):
        folders = ROOT / "ci", self.installed.package("mxnet-core") / "python", env.pop("more", "")
        env = {
            "PYTHONPATH": os.pathsep.join(map(str, folders)),
            "MXNET_CORE_EXTENSION": str(self.extension),
            "PYTHONDONTWRITEBYTECODE": "1",
            # Spinning threads make each small operator slow on a busy machine.
            "OMP_WAIT_POLICY": "passive",
            **env,
        }
        env = {name: value for name, value in env.items() if value is not None}
        return self.installed.run(sys.executable, *arguments, env=env, cwd=IN_MXNET)

    def check(self, *arguments, **env):
        """Run files of in_mxnet/."""
        isolated = (
            "--noconftest",
            f"--config-file={os.devnull}",
            "--rootdir=.",
            "-pno:cacheprovider",
        )
        quiet = ("-q", "--disable-warnings", "--tb=short")
        done = self.python("-m", "pytest", *isolated, *quiet, *arguments, **env)
        assert re.search(r"^\d+ passed", done.stdout, re.MULTILINE), done.log
        return done.stdout


@pytest.fixture(scope="session")
def core_with(home, tmp_path_factory):
    def install(*arguments):
        asked = "-o=mxnet-core/*:python=True", *arguments
        return Core(home.install("mxnet-core/0.1.0", tmp_path_factory.mktemp("core"), *asked))

    return install


@pytest.fixture(scope="session")
def core(core_with):
    return core_with()


@pytest.fixture(scope="session")
def gluoncv():
    """What to give Core.python, for GluonCV to be importable."""

    def install(folder):
        run(
            sys.executable,
            "-m",
            "pip",
            "install",
            "--quiet",
            "--no-deps",
            "--target",
            folder,
            *GLUONCV,
        )

    return {"more": installed(GLUONCV, install).parent}


def with_sanitizer(kinds):
    """Conan's arguments for a core that has it, and an id of its own."""
    flags = [f"-fsanitize={kinds}", "-fno-sanitize-recover=all"]
    confs = ("cxxflags", "sharedlinkflags", "exelinkflags")
    asked = [f"-c=mxnet-core/*:tools.build:{conf}={flags}" for conf in confs]
    return [*asked, '-c=mxnet-core/*:tools.info.package_id:confs=["tools.build:cxxflags"]']


@pytest.fixture(scope="session")
def sanitized(core_with):
    core = core_with(*with_sanitizer("address,undefined"), "-s=mxnet-core/*:build_type=Debug")
    assert "__asan_report_store4" in run("nm", "--dynamic", core.extension).stdout
    # ASan wraps __cxa_throw, so the C++ library must be there before Python starts.
    runtimes = (
        run("c++", f"-print-file-name=lib{n}.so").stdout.strip() for n in ("asan", "stdc++")
    )
    # Python and MXNet leak. test_threads.py looks for our own leaks, without them.
    return core, {"LD_PRELOAD": " ".join(runtimes), "ASAN_OPTIONS": "detect_leaks=0"}


@pytest.fixture(scope="session")
def thread_sanitized(home, tmp_path_factory):
    asked = (*with_sanitizer("thread"), "-o=mxnet-core/*:extension=False")
    return home.install("mxnet-core/0.1.0", tmp_path_factory.mktemp("tsan"), *asked)
