"""The files that a CMake or Meson project builds now. Its build folder may also have older ones."""

import json
from pathlib import Path

FILE_API = ".cmake/api/v1"


def ask_cmake(build_folder: Path) -> None:
    """Make CMake describe its targets each time that it configures."""
    query = build_folder / FILE_API / "query/client-mxstack"
    query.mkdir(parents=True, exist_ok=True)
    (query / "codemodel-v2").touch()


def files(build_folder: Path) -> set[Path]:
    names = []
    for reply in build_folder.glob(f"{FILE_API}/reply/target-*.json"):
        target = json.loads(reply.read_bytes())
        names += [
            each["path"] for each in target.get("artifacts", ()) if not target.get("imported")
        ]
    for listing in build_folder.glob("meson-info/intro-targets.json"):
        names += [
            name for target in json.loads(listing.read_bytes()) for name in target["filename"]
        ]
    return {(build_folder / name).resolve() for name in names}
