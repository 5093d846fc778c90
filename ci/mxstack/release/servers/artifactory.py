"""Artifactory's own REST API, for what the Conan protocol lacks."""

import re
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import quote, unquote, urlencode

from mxstack import items
from mxstack.items import Item
from mxstack.release import inputs
from mxstack.release.servers import transport
from mxstack.release.servers.remote import Remote

ADDRESS = re.compile(r"(?P<base>.+)/api/conan/(?P<repository>[^/]+)")
# A paid licence is reported as a hash, and a free edition by its name.
FREE_EDITIONS = re.compile(r"community|\boss\b|\bjcr\b|container registry", re.IGNORECASE)
UNLICENSED = b"available only in Artifactory Pro"


def folder_of(item: Item) -> str:
    name, version, user, channel = item.path
    root = f"{user}/{name}/{version}/{channel}/{item.revision}"
    if item.is_package:
        return f"{root}/package/{item.package_id}/{item.package_revision}"
    return f"{root}/export"


class Artifactory:
    def __init__(self, remote: Remote, base: str, repository: str) -> None:
        self.remote, self.base, self.repository = remote, base, unquote(repository)

    @staticmethod
    def behind(remote: Remote) -> "Artifactory | None":
        address = ADDRESS.fullmatch(remote.url)
        return Artifactory(remote, **address.groupdict()) if address else None

    def call(
        self, what: str, method: str, path: str, absent: Collection[int] = (), **options: Any
    ) -> dict[str, Any] | None:
        """The response's JSON. None for a status in `absent`, or if the licence lacks the API."""
        connection = self.remote.connection
        auth = connection.login.for_requests() if connection.login else connection.bearer
        with self.remote.doing(what):
            url = f"{self.base}/api/{path}"
            response = connection.transport.send(method, url, auth=auth, **options)
            status, text = response.status_code, transport.body(response)
            if status in absent or (status == 400 and UNLICENSED in text):
                return None
            if not response.ok:
                raise connection.refusal(response, text)
            return inputs.json_object(text) if text else {}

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
        with self.remote.doing(what := f"read the checksums of {name} of {item.label}"):
            info = self.call(what, "get", f"storage/{quote(self._path(item, name))}", [404])
            return {kind: str(text) for kind, text in (info or {}).get("checksums", {}).items()}

    def holder(self, item: Item) -> str:
        """The repository that stores the item: this one, or a member if this one is virtual."""
        path = f"storage/{quote(self._path(item, items.MANIFEST))}"
        info = self.call(f"find {item.label}", "get", path, [401, 403, 404]) or {}
        return str(info.get("repo", self.repository))

    def copy_from(self, source: "Artifactory", item: Item, name: str) -> bool:
        """Copy one file on the server, and return False if the server refuses.

        Copying the folder instead would nest it inside an existing one.
        """
        query = urlencode(
            {"to": f"/{self._path(item, name)}", "suppressLayouts": 1}, quote_via=quote
        )
        path = f"copy/{quote(source._path(item, name))}?{query}"
        return self.call(f"copy {name} of {item.label}", "post", path, [400]) is not None

    def add_properties(self, item: Item, added: Mapping[str, str]) -> bool:
        """Add properties. Return False if that is refused: only local repositories allow it."""
        holder = self.holder(item)
        path = f"storage/{quote(holder, safe='')}/{quote(folder_of(item))}?properties"
        with self.remote.doing(what := f"label {item.label}"):
            # Setting a property replaces its values, and several builds may share one package.
            present = (self.call(what, "get", path, [400, 404]) or {}).get("properties", {})

            def escaped(key: str) -> str:
                values = dict.fromkeys([*present.get(key, []), added[key]])
                return ",".join(quote(re.sub(r"([,\\|=;])", r"\\\1", v), safe="") for v in values)

            path += f"={';'.join(f'{key}={escaped(key)}' for key in added)}"
        # A virtual repository also shows members that the publisher may only read.
        refusals = [400] if holder == self.repository else [400, 403]
        return self.call(what, "put", path, refusals) is not None
