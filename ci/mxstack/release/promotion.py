"""Selects the revisions of a release, and promotes those that the target repository lacks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mxstack.errors import Failure
from mxstack.items import Item
from mxstack.project import package_names, pattern
from mxstack.release import pins, promotion_ways
from mxstack.release.servers.artifactory import Artifactory
from mxstack.release.servers.remote import Remote


@dataclass(frozen=True)
class Promotion:
    source: Remote
    target: Remote
    release: list[Item]
    lacking: list[Item]


def locked(file: Path) -> list[Item]:
    recipes = pins.locked(file, pins.read_lockfile(file))
    for recipe in recipes:
        if not recipe.revision:
            raise Failure(f"{file} locks no revision of {recipe.reference}.")
    return recipes


def chosen(source: Remote, references: Sequence[str], lockfile: Path | None) -> list[Item]:
    recipes = locked(lockfile) if lockfile else []
    source.log_in_if_given()
    for text in references or ([] if lockfile else package_names()):
        reference, _, revision = text.partition("#")
        if "/" not in (name := pins.plain(reference)):
            every = pattern(name) if name in package_names() else f"{name}/*"
            reference = every + pins.namespace_of(reference)
        found = source.select(reference, revision or "latest")
        if references and not found:
            raise Failure(f"{source.name} has no {text}.{source.hint_at_login()}")
        recipes += found
    if not recipes:
        raise Failure(f"{source.name} has nothing to promote.{source.hint_at_login()}")
    return recipes


def release(source: Remote, recipes: Sequence[Item]) -> list[Item]:
    """These recipe revisions, the oldest first, each followed by its binaries."""
    dated = []
    for recipe in dict.fromkeys(recipes):
        revisions = source.revisions(recipe)
        if recipe not in revisions or not source.is_whole(recipe):
            lack = f"{source.name} does not have {recipe}, or has only a part of it."
            raise Failure(lack + source.hint_at_login())
        position = revisions.index(recipe)
        dated.append((-position, revisions[position]))
    found = []
    # The core goes last, so that its dependencies are there as soon as it is visible.
    for _, recipe in sorted(dated, key=lambda d: (d[1].name == "mxnet-core", d[0], d[1].reference)):
        found.append(recipe)
        for package_id in source.package_ids(recipe):
            package = replace(recipe, package_id=package_id)
            binary = source.binary(package)
            if not binary:
                raise Failure(f"{source.name} has only a part of {package.label}.")
            found.append(binary)
    return found


def is_older(source: Remote, target: Remote, item: Item) -> bool:
    """Whether the item may be older than the target's latest, which it would replace."""
    if target.revives(item):
        return True
    latest = target.latest_other(item)
    if latest is None:
        return False
    history = source.revisions(item)
    if latest in history:
        return history.index(item) > history.index(latest)
    return item.time <= latest.time


def require_own(source: Artifactory, target: Artifactory, present: Sequence[Item]) -> None:
    for item in present:
        if target.holder(item) == source.repository:
            raise Failure(
                f"{target.remote.name} is a virtual repository, and has {item.label} only "
                f"because it includes {source.repository}. Promote to a local repository."
            )


def on_one_server(source: Remote, target: Remote) -> tuple[Artifactory, Artifactory] | None:
    here, there = Artifactory.behind(source), Artifactory.behind(target)
    return (here, there) if here and there and here.base == there.base else None


def plan(source: Remote, target: Remote, recipes: Sequence[Item], *, older: bool) -> Promotion:
    """With `older`, a revision may replace a later one as the target's latest."""
    whole = release(source, recipes)
    lacking = [item for item in whole if not target.has(item)]
    if pair := on_one_server(source, target):
        require_own(*pair, [item for item in whole if item not in lacking])
    behind = [item.label for item in lacking if is_older(source, target, item)]
    if behind and not older:
        raise Failure(
            f"{target.name} has a later revision than {', '.join(behind)}, and promoting would "
            "replace it as the latest. Nothing was promoted. To roll back, pass --allow-older."
        )
    for recipe in (item for item in whole if not item.is_package and not behind):
        if target.is_superseded(recipe):
            print(f"{target.name} has a later revision than {recipe.label}, and keeps it.")
    return Promotion(source, target, whole, lacking)


def carry_out(promotion: Promotion, trusted: Sequence[Path], *, bare: bool) -> None:
    """Copy the missing revisions. With `bare`, their metadata is not copied."""
    source, target, moved = promotion.source, promotion.target, promotion.lacking
    pair = None if bare else on_one_server(source, target)
    if not (pair and pair[1].is_pro and promotion_ways.on_server(*pair, moved, trusted)):
        promotion_ways.through_here(source, target, moved, trusted, bare=bare)
    if lost := [item.label for item in moved if not target.has(item)]:
        raise Failure(
            f"{target.name} accepted {', '.join(lost)}, but does not list it yet. Run this again; "
            "on Artifactory, recalculate the repository's index if that does not help."
        )
    # Check again: conan_server lists a revision's files only once the revision is complete.
    for item in moved if trusted else ():
        promotion_ways.require_no_stray(target, item, source.files(item))
    newest = {item.reference: item for item in moved if not item.is_package}.values()
    if behind := [recipe.label for recipe in newest if target.is_superseded(recipe)]:
        raise Failure(
            f"{target.name} has {', '.join(behind)}, but serves another revision as the latest. "
            "Remove the unwanted revision with `conan remove`."
        )
