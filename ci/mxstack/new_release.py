"""Tests a new release of a library in a separate Conan cache, and adds it to its recipe."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

import yaml

from mxstack import files
from mxstack.conan import storage_argument
from mxstack.errors import Failure
from mxstack.project import RECIPES, ROOT, shipped

TRIALS = "mxstack-trials"


def with_entry(file: Path, key: str, version: str, entry: object) -> bytes:
    """The file's content with the release added. Editing it as text keeps its comments."""
    text = file.read_text("utf-8-sig")
    if f"{key}:\n" not in text:
        raise Failure(f"{file} has no line '{key}:' to add the release under.")
    try:
        present = (yaml.safe_load(text)[key] or {}).get(version)
    except yaml.YAMLError as error:
        raise Failure(f"{file} is not valid YAML: {error}") from None
    if present not in (None, entry):
        raise Failure(f"{file} has another entry for {version}. Remove it, and run this again.")
    lines = yaml.safe_dump(entry).splitlines()
    block = f'  "{version}":\n' + "".join(f"    {line}\n" for line in lines)
    return text.replace(f"{key}:\n", f"{key}:\n{'' if present else block}", 1).encode()


def add(recipe: Path, version: str, entry: object) -> None:
    data, config = recipe / "conandata.yml", recipe / "config.yml"
    with files.locked(recipe / ".mxstack-lock", recipe, keep=False):
        files.sweep(recipe)
        # config.yml is replaced last, so a run that is killed between the two can be run again.
        with files.replacing(config) as new_config:
            new_config.write_bytes(with_entry(config, "versions", version, {"folder": "."}))
            files.write(data, with_entry(data, "sources", version, entry))


@contextmanager
def trial(home: Path) -> Iterator[Path]:
    """A temporary folder in the Conan home, for large packages.

    Leftovers from a killed run are removed too.
    """
    trials = home / TRIALS
    shutil.rmtree(trials, ignore_errors=True)
    trials.mkdir(exist_ok=True)
    try:
        yield Path(mkdtemp(dir=trials))
    finally:
        shutil.rmtree(trials, ignore_errors=True)


def copy_with(scratch: Path, name: str, version: str, entry: object) -> Path:
    """Copy the checkout, add the release to the copy, and return the copy's recipes folder."""
    for file in shipped():
        copy = scratch / "source" / file.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    recipes = scratch / "source" / RECIPES.relative_to(ROOT)
    add(recipes / name, version, entry)
    return recipes


def storage(scratch: Path) -> str:
    return storage_argument(scratch / "p")


def apart(scratch: Path) -> list[str]:
    """Conan's arguments for an empty cache, so that the user's builds never see the trial."""
    return [storage(scratch), f"--conf=tools.cmake.cmake_layout:test_folder={scratch}/tests"]


def report(recipe: Path, version: str) -> str:
    edited = f"{recipe / 'conandata.yml'} and {recipe / 'config.yml'}"
    return f"Added {recipe.name}/{version}. Commit {edited}."
