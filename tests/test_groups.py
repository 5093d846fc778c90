"""Which tests `./mxstack test` runs, and how its workers share them."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from mxstack.__main__ import parser
from mxstack.commands import test as command
from mxstack.testing.groups import FILES_ON_THE_OLDEST, GROUPS
from support.home import ROOT
from support.kept_home import KeptHome
from support.selection import group_of, is_wanted, schedule

FILE = "tests/platforms/test_support_table.py"
EVERYTHING = [*command.IN_PARALLEL, "--durations=10"]


def parsed(*arguments):
    return parser().parse_args(["test", *arguments])


def item(nodeid, *marks, fixtures=()):
    """As much of a collected test as the selection reads."""
    by_name = {mark.name: mark for mark in marks}
    return SimpleNamespace(
        nodeid=nodeid,
        path=Path(nodeid.partition("::")[0]),
        fixturenames=fixtures,
        get_closest_marker=by_name.get,
        add_marker=lambda mark: by_name.update({mark.name: mark}),
    )


@pytest.mark.parametrize(
    ("arguments", "here", "on_oldest"),
    [
        ([], EVERYTHING, None),
        ([FILE], [FILE], None),
        (["--full"], ["--full", *EVERYTHING], ["--group=conans", *EVERYTHING]),
        (["--full", FILE], ["--full", FILE], None),
        (["--full=arm", "--full=mkl", FILE], ["--group=arm", "--group=mkl", FILE], None),
        (["--full=conans"], None, ["--group=conans", *EVERYTHING]),
        (
            ["--full=conans", "--full=arm", "--", "-x"],
            ["--group=arm", "-x"],
            ["--group=conans", "-x"],
        ),
    ],
)
def test_what_pytest_is_given(arguments, here, on_oldest):
    assert command.pytest_runs(parsed(*arguments)) == (here, on_oldest)


@pytest.mark.parametrize(
    ("groups", "full", "expected"),
    [
        (None, False, "quick repeated"),
        (None, True, "quick repeated arm mkl"),
        (["arm"], False, "arm"),
        (["arm", "mkl"], False, "arm mkl"),
        (["conans"], False, "repeated conans"),
    ],
)
def test_a_group_runs_alone_and_full_adds_to_the_quick_tests(groups, full, expected):
    items = {
        "quick": item(f"{FILE}::test"),
        "repeated": item("tests/command/test_list.py::test"),
        **{
            group: item("tests/command/test_list.py::test", pytest.mark.full(group))
            for group in ("arm", "mkl", "conans")
        },
    }
    assert [name for name in items if is_wanted(items[name], groups, full)] == expected.split()


def test_the_files_for_the_oldest_conan_exist():
    assert {name for name in FILES_ON_THE_OLDEST if (ROOT / name).is_file()} == FILES_ON_THE_OLDEST


@pytest.mark.parametrize("name", ["amr", ""])
def test_an_unknown_group_is_refused(name, capsys):
    with pytest.raises(SystemExit, match="2"):
        parsed(f"--full={name}")
    assert ", ".join(GROUPS) in capsys.readouterr().err


@pytest.mark.parametrize("mark", [pytest.mark.full, pytest.mark.full("amr")])
def test_a_mark_needs_a_known_group(mark):
    with pytest.raises(pytest.UsageError, match="::test: the mark `full` takes one of the groups"):
        group_of(item("test_it.py::test", mark))


def test_tests_on_the_kept_home_start_first_and_stay_on_one_worker():
    items = [
        item("test_a.py::free"),
        item("test_a.py::first", fixtures=["home"]),
        item("test_b.py::batched", pytest.mark.xdist_group("batch")),
        item("test_b.py::second", fixtures=["home"]),
    ]
    assert [
        (one.nodeid, *one.get_closest_marker("xdist_group").args) for one in schedule(items)
    ] == [
        ("test_a.py::first", "home"),
        ("test_b.py::second", "home"),
        ("test_a.py::free", "test_a"),
        ("test_b.py::batched", "batch"),
    ]


def test_the_workers_of_a_run_share_a_home_until_the_last_has_left(tmp_path):
    homes = [KeptHome(tmp_path, run) for run in ("a", "a", "b", "c", "d")]
    assert [home.folder.name[-1] for home in homes[:3]] == ["0", "0", "1"]
    homes[0].close()
    assert homes[3].folder.name == "test-home-2"
    homes[1].close()
    assert homes[4].folder.name == "test-home-0"
    for home in homes[2:]:
        home.close()
