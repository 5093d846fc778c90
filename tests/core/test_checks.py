"""The child process that runs checks must not hide a failure, or lose a case."""

import os
import sys

import pytest

from core.checks import CheckProcess, checks_in, each_check

CHECKS = """
import atexit, os, pytest

@pytest.mark.parametrize("a", [1, 2])
@pytest.mark.parametrize(("b", "c"), [(3, 4), pytest.param(5, 6, id="named")])
def test_table(a, b, c):
    print(a, b, c)

def test_fixtures(tmp_path, monkeypatch, capfd):
    assert "LEFT_OVER" not in os.environ and not list(tmp_path.iterdir())
    monkeypatch.setenv("LEFT_OVER", "1")
    (tmp_path / "file").touch()
    os.write(2, b"from C")
    assert capfd.readouterr().err == "from C"

def test_wrong():
    value = 41
    assert value == 42

def test_raises_nothing():
    with pytest.raises(ValueError):
        pass

def test_crashes():
    os.abort()

def test_exits():
    raise SystemExit(0)

def test_fails_at_exit():
    atexit.register(os._exit, 3)
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "check_it.py").write_text(CHECKS)
    return tmp_path / "check_it.py"


@pytest.fixture
def process(file):
    started = CheckProcess(file, [sys.executable], os.environ)
    yield started
    started.close()


def test_every_case_runs_with_fixtures_of_its_own(file, process):
    assert [check.name for check in checks_in(file)][:2] == ["test_table", "test_fixtures"]
    labels = process.cases("test_table")
    assert labels == ["b=3, c=4, a=1", "b=3, c=4, a=2", "named, a=1", "named, a=2"]
    printed = [process.run("test_table", index) for index in range(4)]
    assert printed == ["1 3 4\n", "2 3 4\n", "1 5 6\n", "2 5 6\n"]
    assert [process.run("test_fixtures", 0) for _ in range(2)] == ["from C"] * 2


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("test_wrong", "assert 41 == 42"),
        ("test_raises_nothing", "DID NOT RAISE"),
        ("test_crashes", "(?s)ended with -6.* in test_crashes"),
        ("test_exits", "ended with 0"),
    ],
)
def test_a_failure_is_reported_and_the_next_case_runs(process, name, message):
    with pytest.raises(pytest.fail.Exception, match=message):
        process.run(name, 0)
    assert process.run("test_table", 0) == "1 3 4\n"


def test_a_failure_after_the_last_case_is_reported(process):
    process.run("test_fails_at_exit", 0)
    with pytest.raises(AssertionError, match="the process gave 3"):
        process.close()


def test_a_pattern_that_selects_nothing_is_refused():
    with pytest.raises(AssertionError, match="no check has 'renamed'"):
        each_check("backend", only="random|renamed")
