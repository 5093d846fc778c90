"""Artifactory's record of which files belong to one build."""

import hashlib
from collections.abc import Sequence, Set
from datetime import datetime, timezone
from pathlib import PurePosixPath
from urllib.parse import quote, unquote

from conan import conan_version

from mxstack.items import Item
from mxstack.release.servers.artifactory import Artifactory, folder_of


def module(server: Artifactory, item: Item) -> dict[str, object]:
    artifacts = [
        {
            "name": name,
            "type": PurePosixPath(name).suffix.lstrip("."),
            "path": f"{folder_of(item)}/{name}",
            **server.checksums(item, name),
        }
        for name in sorted(server.remote.files(item))
    ]
    return {"id": str(item), "type": "conan", "artifacts": artifacts}


def is_recorded(server: Artifactory, name: str, number: str, ids: Set[str], *, same: bool) -> bool:
    """Whether the server already has this build info.

    Community Edition lists only build numbers, which is enough if `same` says that the number
    implies the content.
    """
    what, path = "read the build info", f"build/{quote(name, safe='')}"
    with server.remote.doing(what):
        if server.is_pro:
            earlier = server.call(what, "get", f"{path}/{quote(number, safe='')}", (400, 404)) or {}
            return ids <= {each["id"] for each in earlier.get("buildInfo", {}).get("modules", [])}
        runs = (server.call(what, "get", path, (400, 404)) or {}).get("buildsNumbers", [])
        return same and any(unquote(run["uri"]) == f"/{number}" for run in runs)


def record(
    server: Artifactory,
    present: Sequence[Item],
    sent: Sequence[Item],
    name: str,
    given_number: str | None,
) -> None:
    published = [*present, *sent]
    ids = sorted(str(item) for item in published)
    # The default number is a hash of the content, so that a second run finds the first's record.
    number = given_number or hashlib.sha256("\n".join(ids).encode()).hexdigest()[:12]
    if is_recorded(server, name, number, set(ids), same=not (given_number and sent)):
        print(f"{server.remote.name} already has the build info {name}/{number}.")
        return
    for item in published if server.is_pro else ():
        if not server.add_properties(item, {"build.name": name, "build.number": number}):
            print(f"{server.remote.name} does not accept properties on {item.label}.")
    now = datetime.now(timezone.utc)
    info = {
        "version": "1.0.1",
        "name": name,
        "number": number,
        "started": f"{now:%Y-%m-%dT%H:%M:%S}.{now.microsecond // 1000:03}+0000",
        "buildAgent": {"name": "conan", "version": str(conan_version)},
        "modules": [module(server, item) for item in published],
    }
    if server.call("record the build info", "put", "build", json=info) is None:
        print(
            f"The licence of {server.remote.name} does not support build info, so none was "
            "recorded."
        )
    else:
        print(f"Recorded the build info {name}/{number}.")
