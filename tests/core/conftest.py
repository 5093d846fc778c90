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
