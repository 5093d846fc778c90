"""Records the source date of each published recipe, so that an older one cannot supersede it."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from mxstack import source_date
from mxstack.conan import Conan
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
        file = conan.metadata_folder(recipe) / RECORD
        file.parent.mkdir(exist_ok=True)
        file.write_text(text, "ascii")


def has_our_evidence(remote: Remote, recipe: Item) -> bool:
    """Whether the recipe's first binary has the check record that `publish` uploads."""
    packages = (replace(recipe, package_id=each) for each in remote.package_ids(recipe))
    first = next(filter(None, map(remote.binary, packages)), None)
    return bool(first and f"metadata/mxstack/{RECEIPT}" in remote.files(first))


def date_of(remote: Remote, recipe: Item) -> float:
    """The recipe's source date. If none was recorded, the upload time is an upper bound."""
    name = f"metadata/{RECORD}"
    if name not in remote.files(recipe):
        # A check record without a date means an mxstack from before dates were recorded.
        return 0 if has_our_evidence(remote, recipe) else recipe.time
    with TemporaryDirectory() as scratch:
        file = remote.fetch(recipe, [name], Path(scratch))[name]
        with remote.doing(f"read {name} of {recipe.label}"):
            return float(inputs.json_object(inputs.read(file))["time"])


def require_newest(remote: Remote, recipes: Sequence[Item], *, allow_older: bool) -> None:
    """Refuse to supersede a revision from a newer source. Print those that are superseded."""
    own, later = source_date.of(ROOT, shipped()), []
    for recipe in recipes:
        latest = remote.latest_other(recipe)
        if latest and not allow_older and date_of(remote, latest) > own:
            later.append(latest.label)
        elif latest:
            print(
                f"{recipe.label} will become the latest revision on {remote.name}, in place of "
                f"{latest.label}."
            )
    if later:
        raise Failure(
            f"{remote.name} has {', '.join(later)} from a later source than this one, and this "
            "upload would replace that as the latest revision. Nothing was published. Update this "
            "checkout, or pass --allow-older to roll back."
        )
