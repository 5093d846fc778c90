import os
import re
import sys
from functools import cache

import pytest

from core.checks import IN_MXNET, CheckProcess
from mxstack.testing.tools import installed
from support.home import ROOT, run

PROCESS = pytest.StashKey[CheckProcess]()
# GluonCV and GluonTS, with what they import. NumPy and MXNet are the tests' own.
GLUONCV = (
    *("gluoncv==0.10.5.post0", "autocfg==0.0.8", "yacs==0.1.8", "portalocker==2.10.1"),
    *("scipy==1.11.4", "pandas==2.1.4", "pytz==2024.2", "opencv-python-headless==4.10.0.84"),
    *("gluonts==0.15.1", "pydantic==1.10.18", "toolz==0.12.1"),
)


class Core:
    """An installed mxnet-core, and child processes that have its extension loaded."""

    def __init__(self, installed):
        self.installed = installed
        self.extension = installed.package("mxnet-core") / "lib/libmxnet_core_ext.so"

    def variables(self, **env):
        folders = ROOT / "ci", self.installed.package("mxnet-core") / "python", env.pop("more", "")
        env = {
            "PYTHONPATH": os.pathsep.join(map(str, folders)),
            "MXNET_CORE_EXTENSION": str(self.extension),
            "PYTHONDONTWRITEBYTECODE": "1",
            # Spinning threads make each small operator slow on a busy machine.
            "OMP_WAIT_POLICY": "passive",
            **env,
        }
        return {name: value for name, value in env.items() if value is not None}

    def python(self, *arguments, **env):
        env = self.variables(**env)
        return self.installed.run(sys.executable, *arguments, env=env, cwd=IN_MXNET)

    def process_for(self, file, **env):
        python = self.installed.command(sys.executable)
        return CheckProcess(file, python, self.installed.env | self.variables(**env))


def batch(item):
    """A name for the tests that run one file's checks in one environment, or None."""
    if not hasattr(item, "callspec") or "check" not in item.callspec.params:
        return None
    check = item.callspec.params["check"]
    return re.sub(r"\W+", "-", item.name.replace(str(check), check.file.stem)).strip("-")


def pytest_itemcollected(item):
    if name := batch(item):
        item.add_marker(pytest.mark.xdist_group(name))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item, nextitem):
    """A batch has a process of its own, and so imports MXNet once."""
    try:
        return (yield)
    finally:
        if batch(item) != batch(nextitem) and (process := item.config.stash.get(PROCESS, None)):
            del item.config.stash[PROCESS]
            process.close()


@pytest.fixture
def check(request, subtests):
    """Under `each_check`, runs the check on a core, with variables. Returns what it printed."""
    file, name = request.param

    def run_cases(core, **env):
        process = request.config.stash.setdefault(PROCESS, core.process_for(file, **env))
        printed = ""
        for index, label in enumerate(process.cases(name)):
            with subtests.test(label or name):
                printed += process.run(name, index)
        return printed

    return run_cases


@pytest.fixture(scope="session")
def core_with(kept_home, tmp_path_factory):
    """Locks the home only to install, so that any worker can run tests on the result."""

    @cache
    def install(*arguments):
        with kept_home.locked():
            folder = tmp_path_factory.mktemp("core")
            asked = "-o=mxnet-core/*:python=True", *arguments
            return Core(kept_home.home.install("mxnet-core/0.1.0", folder, *asked))

    return install


@pytest.fixture(scope="session")
def core(core_with):
    return core_with()


@pytest.fixture(scope="session")
def gluoncv():
    """What to give Core.python, for GluonCV and GluonTS to be importable."""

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
