"""Limits on what a server answers, for Conan's requests as for ours."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from conan.errors import ConanException
from requests import Response
from urllib3 import Retry

from mxstack.release import inputs, items

MAX_FILE_BYTES = 4 * inputs.GIB
# Conan holds such a download in memory.
MAX_UNANNOUNCED_BYTES = inputs.GIB
# What goes to the disk unread: an archive, or metadata that is neither ours nor a signature.
BULK = re.compile(r"/files/(conan_\w+\.t\w+$|metadata/(?!sign/|mxstack/))")
PROTOCOL = re.compile(r"/v[12]/(ping$|users/|conans/)|/api/(system/version|build|storage/|copy/)")
LISTING = re.compile(
    r"/v2/conans/(?!.*/revisions/\w+/files/)(.*/)?(search|revisions|latest|files)$"
)


class Retries(Retry):
    def increment(self, *arguments: Any, **options: Any) -> Any:
        """urllib3 would read a refused answer to its end before it tries again."""
        remaining = super().increment(*arguments, **options)
        if options.get("response") is not None:
            options["response"].close()
        return remaining


def limit_of(path: str, response: Response) -> int:
    # Recipes fetch their sources through the same connection.
    if response.status_code < 300 and (BULK.search(path) or not PROTOCOL.search(path)):
        return MAX_FILE_BYTES if "Content-Length" in response.headers else MAX_UNANNOUNCED_BYTES
    return inputs.MAX_TEXT_BYTES


def require_revisions(kind: str, content: bytes) -> None:
    """Conan puts a revision into paths and addresses as it comes."""
    try:
        answer = inputs.json_object(content)
        entries = answer[kind] if kind == "revisions" else [answer] if kind == "latest" else []
        if not all(items.REVISION.fullmatch(entry["revision"]) for entry in entries):
            raise ValueError("it names a revision that cannot be one")
    except (ValueError, KeyError, TypeError) as error:
        raise ConanException(f"the answer is not a Conan server's: {error}.") from error


def bound(asked: str, response: Response, **_: object) -> None:
    """A hook for `requests`. The address that was `asked` decides, wherever it was redirected."""
    path = urlsplit(asked).path
    limit = limit_of(path, response)
    unbounded = response.iter_content

    def require_within(size: int) -> None:
        if size > limit:
            response.close()
            raise ConanException(f"the answer is larger than the limit of {inputs.amount(limit)}.")

    def chunks(*arguments: Any, **options: Any) -> Iterator[Any]:
        size = 0
        for chunk in unbounded(*arguments, **options):
            size += len(chunk)
            require_within(size)
            yield chunk

    announced = response.headers.get("Content-Length", "")
    require_within(int(announced[:30]) if announced.isdecimal() else 0)
    response.iter_content = chunks  # type: ignore[method-assign]
    if response.status_code == 200 and (listing := LISTING.search(path)):
        require_revisions(listing[2], response.content)
