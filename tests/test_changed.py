"""`./mxstack test --changed`: which files have changed, and which groups they can affect."""

import sys

import pytest

from mxstack.__main__ import parser
from mxstack.commands import test as command
from mxstack.errors import Failure
from mxstack.testing import affected, changes
from mxstack.testing.groups import GROUPS
from support.home import ROOT, run, track

FILES = {
    ".gitignore": "ignored\n",
    "ci/mxstack/commands/add_it.py": "from mxstack import deep\n",
    "ci/mxstack/deep.py": "",
    "docs/read.md": "Run `./mxstack add-it`.\n",
    "notes/unread.md": "",
    "profiles/board": "include(from-linux/emulator.cmake)\n",
    "profiles/from-linux/emulator.cmake": "",
    "tests/a/conftest.py": "",
    "tests/a/test_board.py": "pytest.mark.full('arm')\nASKED = '-pr=board'\n",
    "tests/a/test_program.py": "pytest.mark.full('mkl')\nSOURCE = 'tests/consumers/program'\n",
    "tests/b/test_page.py": "pytest.mark.full('manual')\nPAGE = 'docs/read.md'\n",
    "tests/b/test_quick.py": "",
    "tests/consumers/program/main.c": "",
}


def git(root, *arguments):
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    return run("git", *author, *arguments, cwd=root).stdout.strip()


def commit(root):
    git(root, "add", "--all")
    git(root, "commit", "--quiet", "--message=A commit")
    return git(root, "rev-parse", "HEAD")


@pytest.fixture
def project(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    commit(track(tmp_path))
    return tmp_path


def test_every_kind_of_change_counts(project):
    first = changes.base(project, "")
    (project / "docs/read.md").write_text("committed")
    commit(project)
    git(project, "mv", "profiles/board", "profiles/moved")
    (project / "ci/mxstack/deep.py").unlink()
    (project / "new é.txt").touch()
    (project / "ignored").touch()
    uncommitted = ["ci/mxstack/deep.py", "new é.txt", "profiles/board", "profiles/moved"]
    assert changes.since(project, "HEAD") == uncommitted
    assert changes.since(project, first) == sorted([*uncommitted, "docs/read.md"])


def test_the_default_is_the_merge_base_with_the_upstream_branch(project):
    first = git(project, "rev-parse", "HEAD")
    git(project, "branch", "trunk")
    (project / "new").touch()
    second = commit(project)
    assert changes.base(project, "") == second
    git(project, "branch", "--set-upstream-to=trunk")
    assert changes.base(project, "") == changes.base(project, "trunk") == first


@pytest.mark.parametrize("name", ["nowhere", "tests/a", "--all"])
def test_what_is_not_a_commit_is_refused(project, name):
    with pytest.raises(Failure, match=f"'{name}' is not a commit"):
        changes.base(project, name)


@pytest.mark.parametrize(
    ("changed", "groups"),
    [
        ("tests/a/test_board.py", ["arm"]),
        ("tests/b/test_quick.py", []),
        ("tests/b/test_deleted.py", []),
        ("tests/a/conftest.py", ["arm", "mkl"]),
        ("tests/consumers/program/main.c", ["mkl"]),
        ("profiles/from-linux/emulator.cmake", ["arm"]),
        ("notes/unread.md", []),
        # A subcommand imports it, a page names the subcommand, and a test reads the page.
        ("ci/mxstack/deep.py", ["manual"]),
        ("unknown.cfg", list(GROUPS)),
    ],
)
def test_a_file_affects_the_groups_of_its_users(project, changed, groups):
    assert affected.groups(project, [changed]) == {group: [changed] for group in groups}


def test_a_file_that_does_not_parse_is_named(project):
    (project / "ci/mxstack/deep.py").write_text("\ndef (")
    with pytest.raises(Failure, match=r"cannot read ci/mxstack/deep\.py, line 2"):
        affected.groups(project, [])


def test_on_this_project():
    checkout = affected.Checkout(ROOT)
    assert set().union(*affected.BUILT_BY.values()) == set(GROUPS)
    for changed, some, none in [
        ("engine/src/any/new.cc", {"core", "arm", "msvc", "wheel"}, {"numpy", "onednn"}),
        ("engine/tests/passes.cc", {"arm", "mingw", "msvc", "manual"}, {"fuzz", "release"}),
        ("recipes/mkl/conanfile.py", {"mkl", "numpy", "core"}, {"units"}),
        ("common/facts_core.py", {"core", "stack"}, {"numpy"}),
        ("ci/mxstack/release/promotion.py", {"release", "conans"}, {"core"}),
        ("tests/core/in_mxnet/check_tangles.py", {"differential", "backends"}, {"release"}),
        ("docs/models.md", {"manual"}, {"core"}),
        ("pyproject.toml", set(GROUPS), set()),
    ]:
        assert checkout.groups(changed) & (some | none) == some, changed


def test_the_command_runs_the_groups_that_it_lists(project, monkeypatch, capsys):
    started = []
    monkeypatch.setattr(command, "ROOT", project)
    monkeypatch.setattr(command, "install_system_packages", lambda: None)
    monkeypatch.setattr(command, "succeeds", lambda *program: started.append(program) or True)

    def printed(*arguments):
        command.run(parser().parse_args(["test", *arguments]))
        return capsys.readouterr().out

    assert f"can affect 0 of the {len(GROUPS)} groups" in printed("--changed")
    (project / "profiles/board").write_text("")
    assert printed("--changed", "HEAD", "--list").splitlines()[1:] == ["  arm: profiles/board"]
    assert not started
    printed("--changed", "--", "-x")
    assert started == [(sys.executable, "-m", "pytest", "--group=arm", "-x")]
    with pytest.raises(Failure, match="--list goes with --changed"):
        printed("--list")
