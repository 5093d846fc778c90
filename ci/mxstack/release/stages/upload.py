"""Stage 6: upload packed items, in an order that never exposes an incomplete revision."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from mxstack import items
from mxstack.errors import Failure
from mxstack.items import Item
from mxstack.release.servers.errors import Rejected, ServerError
from mxstack.release.servers.remote import Remote
from mxstack.release.stages.pack import Packed
from mxstack.table import megabytes

NO_METADATA = "If the server rejects metadata files, as Gitea does, pass --no-metadata."


@dataclass(frozen=True)
class Uploaded:
    items: list[Item]
    size: int


def send(remote: Remote, packed: Packed) -> None:
    for position, name in enumerate(items.in_safe_order(packed.files)):
        try:
            remote.put(packed.item, name, packed.files[name])
        except ServerError as error:
            if position:
                remote.withdraw_if_partial(packed.item)
            if isinstance(error, Rejected) and name.startswith("metadata/"):
                raise Failure(f"{error}\n{NO_METADATA}") from error
            raise


def run(remote: Remote, every: Sequence[Packed]) -> Uploaded:
    start = time.monotonic()
    for number, packed in enumerate(every, 1):
        print(f"[{number}/{len(every)}] Uploading {packed.item.label} ({megabytes(packed.size)})")
        send(remote, packed)
    uploaded = Uploaded([packed.item for packed in every], sum(packed.size for packed in every))
    took = f"{megabytes(uploaded.size)} to {remote.name} in {time.monotonic() - start:.1f} s"
    print(f"Uploaded {took}." if every else f"Nothing to upload: {remote.name} has it all.")
    return uploaded
