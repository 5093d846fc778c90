"""A published recipe carries the date of its source, so that an older one cannot replace it."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from mxstack import source_date
from mxstack.conan import Conan, quietly
from mxstack.errors import Failure
from mxstack.items import Item
from mxstack.project import ROOT, shipped
from mxstack.release import inputs
from mxstack.release.servers.remote import Remote
from mxstack.release.stages.check import RECEIPT

RECORD = "mxstack/source.json"


def record(conan: Conan, recipes: Sequence[Item]) -> None:
    text = json.dumps({"format": 1, "time": source_date.of(ROOT, shipped())})
    for recipe in recipes:
        with quietly():
            export = Path(conan.api.cache.export_path(recipe.for_conan()))
            # Conan names this folder only while it exists, and `conan cache clean` removes it.
            (export.parent / "d/metadata").mkdir(parents=True, exist_ok=True)
            file = Path(conan.api.cache.recipe_metadata_path(recipe.for_conan()), RECORD)
        file.parent.mkdir(exist_ok=True)
        file.write_text(text, "ascii")


def has_our_evidence(remote: Remote, recipe: Item) -> bool:
    """Whether `publish` uploaded its first binary, with metadata."""
    packages = (replace(recipe, package_id=each) for each in remote.package_ids(recipe))
    first = next(filter(None, map(remote.binary, packages)), None)
    return bool(first and f"metadata/mxstack/{RECEIPT}" in remote.files(first))


def date_of(remote: Remote, recipe: Item) -> float:
    """Without a record, its source is at most as new as its upload."""
    name = f"metadata/{RECORD}"
    if name not in remote.files(recipe):
        # Only a release from before the records would have left those files, and not this one.
        return 0 if has_our_evidence(remote, recipe) else recipe.time
    with TemporaryDirectory() as scratch:
        file = remote.fetch(recipe, [name], Path(scratch))[name]
        with remote.doing(f"read {name} of {recipe.label}"):
            return float(inputs.json_object(inputs.read(file))["time"])


def require_newest(remote: Remote, recipes: Sequence[Item], *, allow_older: bool) -> None:
    """It also says which revisions these would supersede."""
    own, later = source_date.of(ROOT, shipped()), []
    for recipe in recipes:
        latest = remote.latest_other(recipe)
        if latest and not allow_older and date_of(remote, latest) > own:
            later.append(latest.label)
        elif latest:
            print(
                f"{recipe.label} is to be the latest of {remote.name}, in place of {latest.label}."
            )
    if later:
        raise Failure(
            f"{remote.name} has {', '.join(later)} from a later source than this one, and serves "
            "as the latest whatever it got last. Nothing was published. Update this checkout, or "
            "to go back, pass --allow-older."
        )
