import os
import re
import sys
from pathlib import Path

import pytest

IN_MXNET = Path(__file__).parent / "in_mxnet"


class Core:
    """An installed mxnet-core, and child processes that have its extension loaded."""

    def __init__(self, installed):
        self.installed = installed
        self.extension = installed.package("mxnet-core") / "lib/libmxnet_core_ext.so"

    def python(self, *arguments, **env):
        env = {
            "MXNET_CORE_EXTENSION": str(self.extension),
            "PYTHONDONTWRITEBYTECODE": "1",
            # Spinning threads make each small operator slow on a busy machine.
            "OMP_WAIT_POLICY": "passive",
            **env,
        }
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
        return Core(home.install("mxnet-core/0.1.0", tmp_path_factory.mktemp("core"), *arguments))

    return install


@pytest.fixture(scope="session")
def core(core_with):
    return core_with()
