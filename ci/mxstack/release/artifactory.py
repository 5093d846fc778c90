"""Artifactory's own REST API, for what the Conan protocol lacks."""

import re
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import quote, unquote, urlencode

from conan.errors import ConanException

from mxstack.release import inputs, items
from mxstack.release.items import Item
from mxstack.release.remote import Remote
from mxstack.release.session import Forbidden, Unauthorized

ADDRESS = re.compile(r"(?P<base>.+)/api/conan/(?P<repository>[^/]+)")
# A paid licence is reported as a hash, and a free edition by its name.
FREE_EDITIONS = re.compile(r"community|\boss\b|\bjcr\b|container registry", re.IGNORECASE)
UNLICENSED = "available only in Artifactory Pro"


def folder_of(item: Item) -> str:
    ref = items.recipe_of(item)
    root = f"{ref.user or '_'}/{ref.name}/{ref.version}/{ref.channel or '_'}/{ref.revision}"
    if items.is_package(item):
        return f"{root}/package/{item.package_id}/{item.revision}"
    return f"{root}/export"


class Artifactory:
    def __init__(self, remote: Remote, base: str, repository: str) -> None:
        self.remote, self.base, self.repository = remote, base, unquote(repository)
        self._password = remote.session.password(remote.conan)

    @staticmethod
    def behind(remote: Remote) -> "Artifactory | None":
        address = ADDRESS.fullmatch(remote.url)
        return Artifactory(remote, **address.groupdict()) if address else None

    def call(
        self, what: str, method: str, path: str, absent: Collection[int] = (), **options: Any
    ) -> dict[str, Any] | None:
        """The answer's JSON. None for a status in `absent`, or a call that the licence lacks."""
        session, remote = self.remote.session, self.remote.conan
        if self._password:
            options["auth"] = tuple(text.encode() for text in self._password)
        elif token := session.token(remote):
            options["headers"] = {"Authorization": f"Bearer {token}"}
        with self.remote.doing(what):
            send = getattr(session.http, method)
            response = send(f"{self.base}/api/{path}", verify=remote.verify_ssl, **options)
            status = response.status_code
            if status in absent or (status == 400 and UNLICENSED in response.text):
                return None
            if not response.ok:
                kind = {401: Unauthorized, 403: Forbidden}.get(status, ConanException)
                raise kind(f"Error {status}: {response.text}")
            return inputs.json_object(response.content) if response.content else {}

    def _path(self, item: Item, name: str) -> str:
        return f"{self.repository}/{folder_of(item)}/{name}"

    @cached_property
    def is_pro(self) -> bool:
        with self.remote.doing(what := "read its licence"):
            # A user who may not read the version can still download and upload.
            licence = (self.call(what, "get", "system/version", [403]) or {}).get("license")
            return bool(licence and not FREE_EDITIONS.search(licence))

    def checksums(self, item: Item, name: str) -> dict[str, str]:
        """Empty if there is no such file."""
        with self.remote.doing(what := f"read the checksums of {name} of {items.label(item)}"):
            info = self.call(what, "get", f"storage/{quote(self._path(item, name))}", [404])
            return {kind: str(text) for kind, text in (info or {}).get("checksums", {}).items()}

    def holder(self, item: Item) -> str:
        """The repository that stores the item: this one, or a member if this one is virtual."""
        path = f"storage/{quote(self._path(item, items.MANIFEST))}"
        info = self.call(f"find {items.label(item)}", "get", path, [401, 403, 404]) or {}
        return str(info.get("repo", self.repository))

    def copy_from(self, source: "Artifactory", item: Item, name: str) -> bool:
        """Copy one file, as a folder would nest in an existing one. False if it does not copy."""
        query = urlencode(
            {"to": f"/{self._path(item, name)}", "suppressLayouts": 1}, quote_via=quote
        )
        path = f"copy/{quote(source._path(item, name))}?{query}"
        return self.call(f"copy {name} of {items.label(item)}", "post", path, [400]) is not None

    def add_properties(self, item: Item, added: Mapping[str, str]) -> bool:
        """False if the server takes none there. Only a local repository does."""
        holder = self.holder(item)
        path = f"storage/{quote(holder, safe='')}/{quote(folder_of(item))}?properties"
        with self.remote.doing(what := f"label {items.label(item)}"):
            # Setting a property replaces its values, and several builds may share one package.
            present = (self.call(what, "get", path, [400, 404]) or {}).get("properties", {})

            def escaped(key: str) -> str:
                values = dict.fromkeys([*present.get(key, []), added[key]])
                return ",".join(quote(re.sub(r"([,\\|=;])", r"\\\1", v), safe="") for v in values)

            path += f"={';'.join(f'{key}={escaped(key)}' for key in added)}"
        # A virtual repository also shows members that the publisher may only read.
        refusals = [400] if holder == self.repository else [400, 403]
        return self.call(what, "put", path, refusals) is not None
