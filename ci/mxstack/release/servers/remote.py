"""Lists, downloads and uploads the revisions on a Conan server."""

import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from fnmatch import fnmatch
from pathlib import Path
from typing import Any
from urllib.parse import quote

from conan.api.model import RecipeReference

from mxstack import items, request
from mxstack.conan import Conan
from mxstack.items import Item
from mxstack.project import patterns
from mxstack.release import inputs
from mxstack.release.servers import logins, transfer, transport
from mxstack.release.servers.connection import Connection
from mxstack.release.servers.errors import BadAnswer, ServerError, WrongLogin

MAX_FILES = 1000


def path_of(item: Item) -> str:
    """The item's URL path, down to the most specific part that the item has."""
    parts = ["conans", *item.path]
    parts += ["revisions", item.revision] if item.revision else []
    parts += ["packages", item.package_id] if item.package_id else []
    parts += ["revisions", item.package_revision] if item.package_revision else []
    return "/".join(quote(part, safe="+") for part in parts)


def valid(text: str, form: re.Pattern[str] = items.HASH) -> str:
    """Validate a name from a server, since it will be used in file paths and URLs."""
    if not form.fullmatch(text):
        raise BadAnswer(f"it names {text[:100]!r}, which cannot be a reference or a revision.")
    return text


def dated(item: Item, entry: dict[str, str]) -> Item:
    revision, time = valid(entry["revision"]), datetime.fromisoformat(entry["time"]).timestamp()
    if item.is_package:
        return replace(item, package_revision=revision, time=time)
    return replace(item, revision=revision, time=time)


class Remote:
    def __init__(self, conan: Conan, name: str) -> None:
        self.connection = Connection(conan, name)
        self.name, self.url, self.doing = name, self.connection.url, self.connection.doing

    def _json(self, path: str, **query: str) -> dict[str, Any] | None:
        response = self.connection.request("GET", path, [404], params=query)
        text = transport.body(response)
        return inputs.json_object(text) if response.ok else None

    def log_in_if_given(self) -> bool:
        """Log in up front: Artifactory may show anonymous users an empty repository, not a 401."""
        if not self.connection.login:
            return False
        try:
            self.connection.log_in()
        except WrongLogin as error:
            # CONAN_PASSWORD applies to every remote, including public ones that lack this user.
            if not self._shows_ours():
                raise
            print(f"{error} Continuing without a login.", file=sys.stderr)
            return False
        return True

    def _shows_ours(self) -> bool:
        with suppress(ServerError):
            return any(self.select(pattern, "latest") for pattern in patterns())
        return False

    def hint_at_login(self) -> str:
        """A hint to append to a "not found" message if we are not logged in."""
        hint = f" It may hide packages from users who are not logged in. {self.connection.cure}"
        return "" if self.connection.token else hint

    def _references(self, pattern: str) -> list[str]:
        if items.REFERENCE.fullmatch(pattern):
            return [pattern]
        found = self._json("conans/search", q=f"{pattern.partition('/')[0]}/*") or {"results": []}
        names = (re.sub(r"(@_)?(/_)?(#.*)?$", "", text) for text in found["results"])
        references = {RecipeReference.loads(valid(name, items.REFERENCE)) for name in names}
        return [str(each) for each in sorted(references) if each.matches(pattern, False)]

    def select(self, pattern: str, revision: str) -> list[Item]:
        """The recipe revisions that a pattern of `conan list` matches."""
        found: list[Item] = []
        with self.doing(f"list {pattern}#{revision}"):
            for recipe in (Item(reference, "") for reference in self._references(pattern)):
                if revision == "latest":
                    latest = self._json(f"{path_of(recipe)}/latest")
                    found += [] if latest is None else [dated(recipe, latest)]
                elif revision in ("!latest", "~latest"):
                    found += self.revisions(recipe)[1:]
                else:
                    found += (r for r in self.revisions(recipe) if fnmatch(r.revision, revision))
        return found

    def package_ids(self, recipe: Item) -> list[str]:
        with self.doing(f"list the binaries of {recipe.label}"):
            return sorted(
                map(valid, self._json(f"{path_of(recipe)}/search", list_only="True") or ())
            )

    def revisions(self, item: Item) -> list[Item]:
        """Every revision of this recipe, or of this package id, the latest first."""
        bare = item.any_build if item.is_package else Item(item.reference, "")
        with self.doing(f"list {item.label}"):
            found = self._json(f"{path_of(bare)}/revisions")
            return [] if found is None else [dated(bare, entry) for entry in found["revisions"]]

    def files(self, item: Item) -> list[str]:
        with self.doing(f"list the files of {item.label}"):
            found = self._json(f"{path_of(item)}/files")
            names = [] if found is None else [name.replace("\\", "/") for name in found["files"]]
            if len(names) > MAX_FILES:
                raise BadAnswer(f"it has more than the limit of {MAX_FILES} files.")
            if odd := [n for n in names if not (items.is_inside(n) and n.isprintable())]:
                raise BadAnswer(f"{odd[0][:200]!r} is not a valid file name.")
        # These two are Artifactory's own bookkeeping files.
        return [name for name in names if name not in (".timestamp", "index.json")]

    def is_whole(self, item: Item) -> bool:
        """Whether all required files are there.

        Gitea lists a revision as soon as it has one file, and Conan would then never finish the
        upload.
        """
        names = self.files(item)
        needed = ("conaninfo.txt", "conan_package.") if item.is_package else ("conanfile.py",)
        return all(any(n.startswith(start) for n in names) for start in (items.MANIFEST, *needed))

    def has(self, item: Item) -> bool:
        return item in self.revisions(item) and self.is_whole(item)

    def is_superseded(self, recipe: Item) -> bool:
        return recipe in self.revisions(recipe)[1:] and self.is_whole(recipe)

    def latest_other(self, item: Item) -> Item | None:
        """The complete revision that uploading this one would supersede."""
        others = (each for each in self.revisions(item) if each != item)
        return next(filter(self.is_whole, others), None)

    def revives(self, item: Item) -> bool:
        """Whether uploading this binary would make an old recipe revision the latest again.

        Gitea dates a recipe revision by its newest file, including those of its binaries.
        """
        gitea = re.search(r"/api/packages/[^/]+/conan$", self.url)
        return bool(gitea) and item.is_package and self.is_superseded(item.recipe)

    def binary(self, package: Item) -> Item | None:
        """The latest revision of this package id, or None if it is missing or incomplete."""
        latest = self.revisions(package)[:1]
        return latest[0] if latest and self.is_whole(latest[0]) else None

    def fetch(self, item: Item, names: Iterable[str], folder: Path) -> dict[str, Path]:
        """Download these files unchanged. Conan's own download skips some and extracts others."""
        files = {name: folder / name for name in names}
        for name, file in files.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            with self.doing(f"download {name} of {item.label}"):
                transfer.download(self.connection, f"{path_of(item)}/files/{quote(name)}", file)
        return files

    def put(self, item: Item, name: str, file: Path) -> None:
        with self.doing(f"upload {name} of {item.label}"):
            transfer.upload(self.connection, f"{path_of(item)}/files/{quote(name)}", file)

    def withdraw_if_partial(self, item: Item) -> None:
        with suppress(ServerError), self.doing(f"remove {item.label}"):
            if item in self.revisions(item) and not self.is_whole(item):
                self.connection.request("DELETE", path_of(item)).close()


def sources(conan: Conan, names: Sequence[str]) -> list[str]:
    """The remotes to take binaries from. Also logs Conan in to those that the user named."""
    found = request.remote_names(conan, names)
    for each in map(conan.api.remotes.get, found if names else ()):
        if "://" in each.url and logins.given(conan, each):
            remote = Remote(conan, each.name)
            if remote.log_in_if_given():
                remote.connection.share_login()
    return found
