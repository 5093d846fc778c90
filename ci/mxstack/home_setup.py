"""Installs our profiles, project template and recipe index into a Conan home."""

import hashlib
import sys
from pathlib import Path
from typing import TextIO

from mxstack import files, toolchain
from mxstack.conan import Conan, quietly
from mxstack.errors import Failure
from mxstack.project import PROFILES, ROOT, patterns, shipped

INDEX = "mxstack-recipes"
FOLDERS = ("profiles", "templates")
# The hash of every profile that we have written into the home, to tell them from the user's.
LEDGER = "mxstack-profiles.txt"


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def install_profiles(home: Path, notes: TextIO | None = None) -> None:
    """Notes go to standard error, unless `notes` names another stream."""
    notes = notes or sys.stderr
    sources = {file: file.read_bytes() for top in FOLDERS for file in shipped(ROOT / top)}
    for folder in {home, *(home / file.parent.relative_to(ROOT) for file in sources)}:
        folder.mkdir(parents=True, exist_ok=True)
        files.sweep(folder)
    ledger = home / LEDGER
    written = set(ledger.read_text("ascii", "replace").split()) if ledger.is_file() else set()
    # Write the ledger first, so that it lists every profile of ours even after an interruption.
    if new := set(map(digest, sources.values())) - written:
        files.write(ledger, "\n".join(sorted(written | new)).encode())
    for source, ours in sources.items():
        target = home / source.relative_to(ROOT)
        present = target.read_bytes() if target.is_file() else None
        if present == ours:
            continue
        if files.is_blank(target) or (present and digest(present) in written):
            files.write(target, ours)
        else:
            kind = source.relative_to(ROOT).parts[0].removesuffix("s")
            print(f"Kept your own {kind} {target}; ours is {source}.", file=notes)
    for file in sorted(PROFILES.rglob("[!.]*")):
        if file.is_file() and file not in sources:
            print(f"Left out {file}, which is not tracked by git.", file=notes)


def add_index(conan: Conan) -> None:
    with quietly():
        remotes = conan.api.remotes.list(only_enabled=False)
    allowed = patterns()
    present = next((remote for remote in remotes if remote.name == INDEX), None)
    if present:
        if "://" in present.url:
            raise Failure(
                f"the remote name {INDEX} is already used for a server of yours. Rename it, and "
                "run this again."
            )
        current = Path(present.url) == ROOT and present.allowed_packages == allowed
        if current and present is remotes[-1]:
            return
        conan.run("remote", "remove", INDEX)
    only = [f"--allowed-packages={pattern}" for pattern in allowed]
    conan.run("remote", "add", INDEX, ROOT, "--type=local-recipes-index", *only)


def set_up(notes: TextIO | None = None) -> Conan:
    conan = Conan()
    default = conan.home / "profiles" / "default"
    if files.is_blank(default):
        toolchain.require_any_compiler()
        with files.replacing(default) as partial:
            conan.run("profile", "detect", f"--name={partial}")
    install_profiles(conan.home, notes)
    add_index(conan)
    return conan


def with_profiles() -> Conan:
    """Install only the profiles, unless the home is new.

    This is for commands that export the recipes themselves, and so need no change to the user's
    remotes.
    """
    conan = Conan()
    if files.is_blank(conan.home / "profiles" / "default"):
        return set_up()
    install_profiles(conan.home)
    return conan
