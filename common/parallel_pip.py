"""A script for pip's own Python, which downloads several wheels at once, or one file of a wheel.

`pip download` can do neither. This script uses pip's finder and HTTP session, so every setting of
pip applies. Those are not a stable interface: if the script fails, the caller runs `pip download`.
The caller checks the hashes, too.
"""

from __future__ import annotations

import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import ZipFile


def extract(wheel: ZipFile, path: str, folder: Path) -> None:
    """Write the file whose path in the wheel ends with `path`."""
    for name in wheel.namelist():
        if name.endswith(f"/{path}"):
            (folder / PurePosixPath(path).name).write_bytes(wheel.read(name))


def download(finder: Any, session: Any, folder: Path, requirement: str, member: str) -> None:
    parsed = import_module("pip._vendor.packaging.requirements").Requirement(requirement)
    link = finder.find_best_candidate(parsed.name, parsed.specifier).best_candidate.link
    if member:
        # This reads with HTTP range requests, and raises if the index does not serve them.
        lazy = import_module("pip._internal.network.lazy_wheel").LazyZipOverHTTP
        with lazy(link.url_without_fragment, session, 1 << 16) as remote, ZipFile(remote) as wheel:
            extract(wheel, member, folder)
        return
    unencoded = {"Accept-Encoding": "identity"}
    with session.get(link.url_without_fragment, headers=unencoded, stream=True) as response:
        response.raise_for_status()
        with (folder / Path(link.filename).name).open("wb") as file:
            shutil.copyfileobj(response.raw, file, 1 << 20)


def main() -> None:
    request = json.load(sys.stdin)
    command = import_module("pip._internal.commands").create_command("download")
    options, _ = command.parse_args(request["arguments"])
    target = import_module("pip._internal.cli.cmdoptions").make_target_python(options)
    with command.main_context(), ThreadPoolExecutor(8) as threads:
        session = command.get_default_session(options)
        finder = command._build_package_finder(options, session, target)
        common = (finder, session, Path(request["folder"]))
        jobs = [threads.submit(download, *common, *each) for each in request["wanted"]]
        for job in jobs:
            job.result()


if __name__ == "__main__":
    main()
