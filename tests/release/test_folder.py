"""A folder that the user names may hold someone else's files."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from mxstack.errors import Failure
from mxstack.release.folder import LEDGER, Folder, Link
from support.home import ROOT

SECOND = """
import pathlib, sys
from mxstack.release.folder import Folder
Folder(pathlib.Path(sys.argv[1]), "deploy").write({"b": b"second", "c": b"second"})
"""


def tree(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != LEDGER)
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


@pytest.mark.parametrize("command", ["deploy", "mirror"])
def test_a_folder_of_someone_elses_is_refused(site, tmp_path, command):
    (tmp_path / "to").mkdir()
    (tmp_path / "to/thesis.tex").write_text("mine")
    assert "did not write: thesis.tex" in site().fails(command, "--to", tmp_path / "to")
    assert tree(tmp_path / "to") == {"thesis.tex": b"mine"}


@pytest.mark.parametrize("seed", range(30))
def test_no_history_of_writes_loses_a_file_of_theirs(tmp_path, seed):
    chance = random.Random(seed)
    names = ["a", "b", "lib/a", "lib/b", "lib/deep/c"]
    theirs = {}
    for turn in range(12):
        wanted = {name: b"ours %d" % chance.randrange(3) for name in chance.sample(names, 2)}
        before = tree(tmp_path)
        if theirs.keys() & wanted.keys():
            with pytest.raises(Failure, match="someone else wrote or changed"):
                Folder(tmp_path, "deploy").write(wanted)
            assert tree(tmp_path) == before
        else:
            Folder(tmp_path, "deploy").write(wanted)
            assert tree(tmp_path) == wanted | theirs
        if chance.random() < 0.2:
            file = tmp_path / (name := chance.choice(names))
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(theirs.setdefault(name, b"theirs %d" % turn))


def test_nothing_outside_is_touched(tmp_path):
    to, outside = tmp_path / "to", tmp_path / "outside"
    Folder(to, "deploy").write({"lib/a": b"same", "link": Link("lib/a")})
    (to / "lib").rename(outside)
    (to / "lib").symlink_to(outside)
    with pytest.raises(Failure, match="lib/a"):
        Folder(to, "deploy").write({"lib/a": b"new"})
    ledger = json.loads((to / LEDGER).read_text())
    ledger["files"]["../outside/a"] = [*ledger["files"]["lib/a"], ""]
    (to / LEDGER).write_text(json.dumps(ledger))
    Folder(to, "deploy").write({})
    assert tree(outside) == {"a": b"same"}


def test_an_interrupted_update_is_completed_by_the_next(tmp_path, monkeypatch):
    Folder(tmp_path, "deploy").write({"a": b"1", "b": b"1"})
    replace = Path.replace

    def interrupted(file, target):
        if target.name == "b":
            raise KeyboardInterrupt
        return replace(file, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", interrupted)
        Folder(tmp_path, "deploy").write({"a": b"2", "b": b"2"})
    assert not json.loads((tmp_path / LEDGER).read_text())["complete"]
    Folder(tmp_path, "deploy").write({"a": b"3", "b": b"3"})
    assert tree(tmp_path) == {"a": b"3", "b": b"3"}


@pytest.mark.parametrize(
    ("ledger", "message"),
    [
        ('{"format": 1, "kind": "mirror", "files": {}}', "did not write"),
        ('{"format": 2}', "a later mxstack"),
        ("their own file", "did not write"),
    ],
)
def test_a_ledger_that_is_not_ours(tmp_path, ledger, message):
    (tmp_path / LEDGER).write_text(ledger)
    with pytest.raises(Failure, match=message):
        Folder(tmp_path, "deploy")


def test_a_second_writer_waits_for_the_first(tmp_path, monkeypatch):
    replace, seconds, said = Path.replace, [], []

    def joined_by_a_second(file, target):
        if not seconds:
            command = [sys.executable, "-c", SECOND, tmp_path]
            seconds.append(subprocess.Popen(command, cwd=ROOT / "ci", stderr=subprocess.PIPE))
            said.append(seconds[0].stderr.readline().decode())
        return replace(file, target)

    monkeypatch.setattr(Path, "replace", joined_by_a_second)
    Folder(tmp_path, "deploy").write({"a": b"first", "b": b"first"})
    assert seconds[0].communicate()[1] == b""
    assert said == [f"mxstack: waiting for another command that is using {tmp_path}\n"]
    assert tree(tmp_path) == {"b": b"second", "c": b"second"}
    ledger = json.loads((tmp_path / LEDGER).read_text())
    assert (ledger["complete"], set(ledger["files"])) == (True, {"b", "c"})


def test_files_that_appear_while_the_packages_are_built_are_noticed(tmp_path):
    late = Folder(tmp_path, "deploy")
    Folder(tmp_path, "deploy").write({"a": b"early", "b": b"early"})
    late.write({"b": b"late"})
    assert tree(tmp_path) == {"b": b"late"}
