"""One file to or from a server."""

import hashlib
import io
import re
import sys
import time
from pathlib import Path
from urllib.parse import unquote

from requests import ConnectionError as Broken
from requests.exceptions import ChunkedEncodingError

from mxstack.release import inputs
from mxstack.release.servers import transport
from mxstack.release.servers.connection import Connection
from mxstack.table import megabytes

MAX_FILE_BYTES = 4 * inputs.GIB
# Files that are streamed to disk and so get the larger limit: archives, and third-party metadata.
BULK = re.compile(r"/files/(conan_\w+\.t\w+$|metadata/(?!sign/|mxstack/))")
SECONDS_BETWEEN_NEWS = 10


class Metered(io.FileIO):
    """A file that periodically prints the progress of a slow transfer."""

    told = 0.0

    def report(self) -> None:
        self.told = self.told or time.monotonic()
        if time.monotonic() - self.told > SECONDS_BETWEEN_NEWS:
            self.told = time.monotonic()
            print(f"  {Path(str(self.name)).name}: {megabytes(self.tell())}", file=sys.stderr)

    def read(self, size: int | None = -1, /) -> bytes:
        self.report()
        return super().read(size)


def download(connection: Connection, path: str, file: Path) -> None:
    limit = MAX_FILE_BYTES if BULK.search(unquote(path)) else inputs.MAX_TEXT_BYTES
    # The transport does not retry once the body of a response has started.
    for left in reversed(range(connection.transport.tries)):
        response = connection.request("GET", path)
        try:
            with Metered(file, "w") as raw, io.BufferedWriter(raw) as stream:
                for chunk in transport.chunks(response, limit):
                    stream.write(chunk)
                    raw.report()
            return
        except (Broken, ChunkedEncodingError):
            if not left:
                raise


def upload(connection: Connection, path: str, file: Path) -> None:
    with file.open("rb") as stream:
        headers = {"X-Checksum-Sha1": hashlib.file_digest(stream, "sha1").hexdigest()}
    if "checksum_deploy" in connection.capabilities:
        # Checksum deploy: skip the upload if Artifactory already stores this content.
        known = {**headers, "X-Checksum-Deploy": "true"}
        with connection.request("PUT", path, [404], headers=known, data=b"") as response:
            if response.status_code == 201:
                return
    with Metered(file) as metered:
        connection.request("PUT", path, headers=headers, data=metered).close()
