"""The version for Hatch. It has the commit's date, so that pip upgrades to any newer commit."""

from datetime import datetime, timezone
from pathlib import Path
from runpy import run_path


def version() -> str:
    root = Path(__file__).resolve().parents[1]
    release = run_path(str(root / "engine/python/mxnet_core/_version.py"))["__version__"]
    files = run_path(str(root / "common/shipped.py"))["files"](root)
    date = run_path(str(root / "ci/mxstack/source_date.py"))["of"](root, files)
    return f"{release}.post{datetime.fromtimestamp(date, timezone.utc):%Y%m%d%H%M%S}"
