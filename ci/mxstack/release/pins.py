"""What a request says about revisions: REF#revision, @user/channel and --lockfile."""

import argparse
import json
import re
from dataclasses import dataclass
from pathlib import Path

from mxstack import items
from mxstack.errors import Failure
from mxstack.items import Item
from mxstack.project import is_ours
from mxstack.release import inputs

MAX_LOCKFILE_BYTES = inputs.MIB
TYPED = re.compile(r"(?P<plain>[^@#]*?)/*(?P<namespace>@[^#]*)?(#(?P<revision>.*))?", re.DOTALL)


@dataclass(frozen=True)
class Pins:
    # "@user/channel", or empty. All our packages in a graph have the same.
    namespace: str = ""
    # A reference without a version is a bare name, and an empty revision is the latest.
    recipes: tuple[Item, ...] = ()
    lockfile: bytes = b""


NONE = Pins()


def plain(text: str) -> str:
    """NAME or NAME/VERSION, from a reference that may have more."""
    return re.split("[@#]", text)[0].rstrip("/")


def namespace_of(reference: str) -> str:
    return "".join(reference.partition("@")[1:])


def read_lockfile(file: Path) -> bytes:
    """As UTF-8 without a BOM, which is all that Conan reads."""
    data = inputs.read(file, MAX_LOCKFILE_BYTES)
    try:
        return data.decode(json.detect_encoding(data)).encode()
    except UnicodeError as error:
        raise Failure(f"{file} is not a Conan lockfile: {error}") from error


def locked(file: Path, data: bytes, *sections: str) -> list[Item]:
    """The recipes in a lockfile's `requires`, and in these further sections."""
    try:
        parsed = inputs.json_object(data)
        listed = [*parsed["requires"], *(e for name in sections for e in parsed.get(name, ()))]
        # An entry that locks packages too is a list, with the recipe first.
        entries = (e if isinstance(e, str) else e[0] for e in listed)
        recipes = [Item(*entry.partition("%")[0].partition("#")[::2]) for entry in entries]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise Failure(f"{file} is not a Conan lockfile: {str(error)[:200]}") from error
    for recipe in recipes:
        if not items.REFERENCE.fullmatch(recipe.reference):
            raise Failure(f"{file} is not a Conan lockfile: it has {recipe.reference[:200]!r}.")
        if recipe.revision and not items.HASH.fullmatch(recipe.revision):
            raise Failure(f"{file} locks no revision of {recipe.reference}.")
    return recipes


def of_reference(text: str) -> Item:
    found = TYPED.fullmatch(text)
    assert found
    namespace, revision = found["namespace"] or "", found["revision"]
    if namespace and not items.REFERENCE.fullmatch(f"name/1{namespace}"):
        raise Failure(f"'{text}' has no valid user and channel. Write it as in mkl@acme/stable.")
    if revision in (None, "latest"):
        return Item(found["plain"] + namespace, "")
    if not (re.fullmatch("[0-9a-f]{32,64}", revision) and "/" in found["plain"]):
        raise Failure(
            f"'{text}' has no valid revision. Give the version and the whole revision, as "
            "`conan list 'NAME/*#*'` shows them."
        )
    return Item(found["plain"] + namespace, revision)


def of(args: argparse.Namespace) -> Pins:
    file = getattr(args, "lockfile", None)
    lockfile = read_lockfile(Path(file)) if file else b""
    in_lockfile = locked(Path(file), lockfile, "build_requires") if file else []
    typed = list(map(of_reference, args.references))
    if len({namespace_of(each.reference) for each in typed}) > 1:
        raise Failure("name the same user and channel for every package, or none.")
    ours = (each for each in in_lockfile if is_ours(each.reference))
    namespaces = (namespace_of(each.reference) for each in (*typed, *ours))
    namespace = next(filter(None, namespaces), "")
    named = (
        each for each in typed if each.revision or (namespace and "/" in plain(each.reference))
    )
    return Pins(namespace, (*named, *in_lockfile), lockfile)
