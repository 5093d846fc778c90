"""Add the profiles, the project template and the recipe index to the Conan home."""

import argparse
import hashlib
from pathlib import Path

from mxstack import conan, toolchain
from mxstack.errors import Failure
from mxstack.project import ROOT, package_names

INDEX = "mxstack-recipes"
# The hash of every profile that we have written into the home, to tell them from the user's.
LEDGER = "mxstack-profiles.txt"


def arguments(parser: argparse.ArgumentParser) -> None:
    del parser


def shipped_files() -> list[Path]:
    """What `conan config install` takes too."""
    files = (file for top in ("profiles", "templates") for file in (ROOT / top).rglob("*"))
    return sorted(file for file in files if file.is_file() and file.suffix != ".pyc")


def install_profiles(home: Path) -> None:
    ledger = home / LEDGER
    written = set(ledger.read_text("ascii").split()) if ledger.is_file() else set()
    for source in shipped_files():
        target = home / source.relative_to(ROOT)
        ours = source.read_bytes()
        present = target.read_bytes() if target.exists() else None
        if present is None or hashlib.sha256(present).hexdigest() in written:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(ours)
            target.chmod(source.stat().st_mode)
        elif present != ours:
            kind = source.relative_to(ROOT).parts[0].removesuffix("s")
            print(f"Kept your own {kind} {target}; ours is {source}.")
            continue
        written.add(hashlib.sha256(ours).hexdigest())
    ledger.write_text("\n".join(sorted(written)), "ascii")


def add_index() -> None:
    remotes = conan.query("remote", "list")
    allowed = [f"{name}/*" for name in package_names()]
    present = next((remote for remote in remotes if remote["name"] == INDEX), None)
    if present:
        if "://" in present["url"]:
            raise Failure(
                f"the remote {INDEX} is a server of yours. Rename it, and run this again."
            )
        current = Path(present["url"]) == ROOT and present["allowed_packages"] == allowed
        if current and present is remotes[-1]:
            return
        conan.capture("remote", "remove", INDEX)
    patterns = [f"--allowed-packages={pattern}" for pattern in allowed]
    conan.capture("remote", "add", INDEX, ROOT, "--type=local-recipes-index", *patterns)


def set_up() -> Path:
    home = Path(conan.capture("config", "home").strip())
    if not (home / "profiles" / "default").exists():
        toolchain.require_any_compiler()
        conan.capture("profile", "detect")
    install_profiles(home)
    add_index()
    return home


def run(args: argparse.Namespace) -> None:
    del args
    print(f"{set_up()} has the profiles, and the recipes as the remote {INDEX}.")
