#!/usr/bin/env python3
"""Run mxstack from the mirror that holds this file, with no network: `offline.py build`."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

MIRROR = Path(__file__).resolve().parent
BUILDING = ("build", "deploy", "matrix", "publish")


def faults() -> list[str]:
    ledger = json.loads((MIRROR / "mxstack.json").read_bytes())
    if not ledger["complete"]:
        return ["it is incomplete"]
    found = []
    for name, hashes in ledger["files"].items():
        file = MIRROR / name
        if not file.is_file():
            found.append(f"{name} is missing")
        # Skip the downloads, which may be gigabytes. A recipe verifies each one that it uses.
        elif name.startswith("downloads/"):
            continue
        elif hashlib.sha256(file.read_bytes()).hexdigest() not in hashes:
            found.append(f"{name} has changed")
    return found


def main() -> "int | str":
    try:
        found = faults()
    except (OSError, ValueError, KeyError) as error:
        found = [f"mxstack.json cannot be read ({error})"]
    if found:
        return f"mxstack: this mirror is damaged: {'; '.join(found[:5])}. Copy or write it again."
    arguments = sys.argv[1:]
    if arguments and arguments[0] in BUILDING:
        arguments.append(f"--conf=user.mxstack:download_cache={(MIRROR / 'downloads').as_posix()}")
    # pip splits PIP_FIND_LINKS at spaces, so pass a URI, which has none.
    environment = {**os.environ, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": (MIRROR / "tools").as_uri()}
    command = [sys.executable, str(MIRROR / "source" / "mxstack"), *arguments]
    return subprocess.run(command, env=environment, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
