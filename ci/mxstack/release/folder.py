"""Writes to an output folder without overwriting or deleting the user's files.

A ledger in the folder records the hash of each file that we wrote. A file counts as ours only while
it still has that hash.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from mxstack.errors import Failure
from mxstack.files import locked
from mxstack.helpers import downloads

FORMAT = 1
LEDGER = "mxstack.json"
STAGE = ".mxstack-partial"
LOCK = ".mxstack-lock"


@dataclass(frozen=True)
class Link:
    target: str


Content = Path | bytes | Link


def fingerprint(content: Content) -> str:
    if isinstance(content, Link):
        return f"link to {content.target}"
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()
    return downloads.sha256_of(content)


def content_of(file: Path) -> Content:
    return Link(str(file.readlink())) if file.is_symlink() else file


def create(file: Path, content: Content, mode: int) -> None:
    if isinstance(content, Link):
        file.symlink_to(content.target)
    elif isinstance(content, bytes):
        file.write_bytes(content)
    else:
        file.touch(mode)
        shutil.copyfile(content, file)


def full_mode(content: Content) -> int:
    """Only the executable bit is copied; the umask decides the other bits."""
    return 0o777 if isinstance(content, Path) and content.stat().st_mode & 0o111 else 0o666


class Folder:
    def __init__(self, path: Path, kind: str) -> None:
        """Fail early if the folder has content that this `kind` of command did not write."""
        self.path, self.kind = path.expanduser().resolve(), kind
        if self.path.is_file():
            raise Failure(f"{self.path} is a file. Name a folder.")
        self._survey()

    def _survey(self) -> None:
        # During an update, a file has both its old hash and its new one.
        self.ours: dict[str, list[str]] = {}
        present = self.path.iterdir() if self.path.exists() else ()
        names = sorted(file.name for file in present if file.name not in (STAGE, LOCK))
        # Check after listing: a concurrent command writes its ledger before any other file.
        if (self.path / LEDGER).exists():
            self._read_ledger()
        elif names:
            raise self._refusal(f"holds files that `mxstack {self.kind}` did not write", names)

    def _refusal(self, reason: str, names: list[str]) -> Failure:
        shown = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")
        return Failure(
            f"{self.path} {reason}: {shown}. Nothing was changed. Move them, or name a new folder."
        )

    def _read_ledger(self) -> None:
        try:
            ledger = json.loads((self.path / LEDGER).read_bytes())
            if ledger["format"] > FORMAT:
                raise Failure(
                    f"{self.path} was written by a later mxstack. Upgrade mxstack to update it."
                )
            self.ours = {name: list(hashes) for name, hashes in ledger["files"].items()}
            known = ledger["kind"] == self.kind
        except (ValueError, KeyError, TypeError, AttributeError):
            known = False
        if not known:
            raise self._refusal(f"holds files that `mxstack {self.kind}` did not write", [LEDGER])

    def _write_ledger(self, files: Mapping[str, list[str]], *, complete: bool) -> None:
        ledger = {"format": FORMAT, "kind": self.kind, "complete": complete, "files": files}
        staged = self.path / STAGE / LEDGER
        staged.write_text(json.dumps(ledger, indent=1, sort_keys=True), "ascii")
        staged.replace(self.path / LEDGER)

    def _found(self, name: str) -> str | None:
        """The fingerprint of the file: None if it is absent, and "" if it cannot be ours."""
        file = self.path / name
        # A symbolic link or a `..` would lead outside the folder.
        if file.parent.resolve() != file.parent or self.path not in file.parents:
            return ""
        if any((self.path / up).is_file() for up in PurePosixPath(name).parents):
            return ""
        if not os.path.lexists(file):
            return None
        return fingerprint(content_of(file)) if file.is_symlink() or file.is_file() else ""

    def write(self, files: Mapping[str, Content], limits: Mapping[str, int] | None = None) -> None:
        """Write `files`, and delete any other file that we wrote earlier.

        `limits` has the widest permissions that some of the files may get.
        """
        limits = limits or {}
        modes = {name: full_mode(each) & limits.get(name, 0o777) for name, each in files.items()}
        self.path.mkdir(parents=True, exist_ok=True)
        with locked(self.path / LOCK, self.path, keep=False):
            self._survey()
            self._update(files, modes)

    def _has_mode(self, name: str, content: Content, wanted: int) -> bool:
        return isinstance(content, Link) or (self.path / name).stat().st_mode & 0o777 == wanted

    def _update(self, files: Mapping[str, Content], modes: Mapping[str, int]) -> None:
        wanted = {name: fingerprint(content) for name, content in files.items()}
        found = {name: self._found(name) for name in {*wanted, *self.ours}}
        ours = {name for name in found if found[name] and found[name] in self.ours.get(name, ())}
        if theirs := sorted(n for n in wanted if found[n] is not None and n not in ours):
            raise self._refusal("has files that someone else wrote or changed", theirs)

        stage = self.path / STAGE
        if stage.exists():
            shutil.rmtree(stage)
        stage.mkdir()
        try:
            # A new folder's mode shows which permissions the umask or a default ACL allows here.
            allowed = stage.stat().st_mode
            changed = [
                name
                for name, content in files.items()
                if found[name] != wanted[name]
                or not self._has_mode(name, content, modes[name] & allowed)
            ]
            for number, name in enumerate(changed):
                create(stage / str(number), files[name], modes[name])
            either = {name: [str(found[name])] for name in ours}
            for name in changed:
                either.setdefault(name, []).append(wanted[name])
            self._write_ledger(either, complete=False)
            for number, name in enumerate(changed):
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                (stage / str(number)).replace(self.path / name)
            for name in ours - set(wanted):
                self._remove(self.path / name)
            self._write_ledger({name: [each] for name, each in wanted.items()}, complete=True)
        finally:
            shutil.rmtree(stage)

    def _remove(self, file: Path) -> None:
        file.unlink()
        for folder in file.parents:
            if folder == self.path or any(folder.iterdir()):
                return
            folder.rmdir()
