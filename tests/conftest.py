import os
import shutil

import pytest

from mxstack.commands.test import GROUPS
from support.home import Home, kept_home

HALF = pytest.StashKey[int]()


def half(item):
    """Two fixed halves of about equal length. Each has a worker and a kept home to itself."""
    # Two homes would each compile these platforms' oneDNN, side by side and so past ccache.
    if group(item) in ("arm", "mingw", "msvc-onednn"):
        return 0
    # Without MKL's tests the first half would end long before the second.
    if item.nodeid.startswith("tests/packages/test_mkl"):
        return 0
    return int(item.nodeid.startswith(("tests/packages/", "tests/core/")))


def group(item):
    """The group of slow tests that the item is in, or None."""
    mark = item.get_closest_marker("full")
    if mark is None:
        return None
    if len(mark.args) != 1 or mark.args[0] not in GROUPS:
        known = ", ".join(GROUPS)
        raise pytest.UsageError(f"{item.nodeid}: the mark `full` takes one of the groups {known}.")
    return mark.args[0]


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the tests marked full")
    parser.addoption("--group", action="append", choices=GROUPS, help="run only these slow tests")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    # A file that shares neither a kept home nor the servers goes to whichever worker ends first.
    tied = {item.path for item in items if {"home", "empty"} & set(item.fixturenames)}
    for item in items:
        name = "ab"[half(item)] if item.path in tied else item.path.stem
        item.add_marker(pytest.mark.xdist_group(name))
    wanted = config.getoption("--group") or [None, *GROUPS * config.getoption("--full")]
    config.hook.pytest_deselected(items=[item for item in items if group(item) not in wanted])
    items[:] = [item for item in items if group(item) in wanted]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    # Which worker gets which half changes from run to run.
    item.config.stash[HALF] = half(item)


@pytest.fixture(scope="session", autouse=True)
def _options_stay_with_this_run():
    """Several tests start a pytest of their own, which must not take our PYTEST_ADDOPTS."""
    os.environ.pop("PYTEST_ADDOPTS", None)


@pytest.fixture(scope="session")
def home(pytestconfig):
    """The Conan home that is kept between runs. Tests only ever add packages to it."""
    with kept_home(pytestconfig.stash[HALF]) as kept:
        yield kept


@pytest.fixture
def fresh_home(tmp_path):
    return Home(tmp_path / "home")


@pytest.fixture(scope="module")
def throwaway_home(tmp_path_factory):
    """For packages that are too many to keep."""
    folder = tmp_path_factory.mktemp("throwaway")
    yield Home(folder)
    shutil.rmtree(folder)
