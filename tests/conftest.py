import os
import shutil
from contextlib import nullcontext
from uuid import uuid4

import pytest

from mxstack.project import CACHE
from mxstack.testing.groups import FILES_ON_THE_OLDEST, GROUPS, OLDEST
from support.home import ROOT, Home
from support.kept_home import KeptHome
from support.selection import is_wanted, needs_home, schedule

KEPT_HOME = pytest.StashKey[KeptHome]()


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the tests marked full")
    parser.addoption("--group", action="append", choices=GROUPS, help="run only these slow tests")


def is_worker(config):
    return hasattr(config, "workerinput")


def is_on_the_oldest(config):
    return config.getoption("--group") == [OLDEST]


def pytest_configure(config):
    run_id = config.workerinput["testrunuid"] if is_worker(config) else uuid4().hex
    # Conan migrates a home to its own version, so the oldest gets another.
    cache = CACHE / "oldest" if is_on_the_oldest(config) else CACHE
    config.stash[KEPT_HOME] = KeptHome(cache, run_id)


def pytest_ignore_collect(collection_path, config):
    """The Python with the oldest dependencies lacks what the other files import."""
    if is_on_the_oldest(config) and collection_path.match("test_*.py"):
        return collection_path not in {ROOT / name for name in FILES_ON_THE_OLDEST} or None
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    asked = config.getoption("--group"), config.getoption("--full")
    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item, *asked)])
    items[:] = [item for item in items if is_wanted(item, *asked)]
    if is_worker(config):
        items[:] = schedule(items)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    with item.config.stash[KEPT_HOME].locked() if needs_home(item) else nullcontext():
        return (yield)


@pytest.fixture(scope="session", autouse=True)
def _options_stay_with_this_run():
    """Other projects' own suites must not take our PYTEST_ADDOPTS."""
    os.environ.pop("PYTEST_ADDOPTS", None)


@pytest.fixture(scope="session")
def kept_home(pytestconfig):
    """For a fixture that locks the home itself. A test takes `home`."""
    yield pytestconfig.stash[KEPT_HOME]
    pytestconfig.stash[KEPT_HOME].close()


@pytest.fixture(scope="session")
def home(kept_home):
    """The Conan home that is kept between runs, locked for each test that takes it. Tests only ever
    add packages to it, since another worker may be running them."""
    return kept_home.home


@pytest.fixture
def fresh_home(tmp_path):
    return Home(tmp_path / "home")


@pytest.fixture(scope="module")
def throwaway_home(tmp_path_factory):
    """For packages that are too many to keep."""
    folder = tmp_path_factory.mktemp("throwaway")
    yield Home(folder)
    shutil.rmtree(folder)
