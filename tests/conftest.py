import shutil

import pytest

from support.home import Home, kept_home

HALF = pytest.StashKey[int]()


def half(item):
    """Two fixed halves of about equal length. Each has a worker and a kept home to itself."""
    return int(item.nodeid.startswith(("tests/packages/", "tests/core/")))


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the tests marked full")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        item.add_marker(pytest.mark.xdist_group("ab"[half(item)]))
    if not config.getoption("--full"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("full")])
        items[:] = [item for item in items if not item.get_closest_marker("full")]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    # Which worker gets which half changes from run to run.
    item.config.stash[HALF] = half(item)


@pytest.fixture(scope="session")
def home(pytestconfig):
    """The Conan home that is kept between runs. Tests only ever add packages to it."""
    with kept_home(pytestconfig.stash[HALF]) as kept:
        yield kept


@pytest.fixture
def fresh_home(tmp_path):
    return Home(tmp_path / "home")


@pytest.fixture(scope="module")
def passing_home(tmp_path_factory):
    """For packages that are too many to keep."""
    folder = tmp_path_factory.mktemp("passing")
    yield Home(folder)
    shutil.rmtree(folder)
