from pathlib import Path
from runpy import run_path
from typing import Any

COMMON = next(up / "common" for up in Path(__file__).parents if (up / "common").is_dir())
SmokeTest: Any = run_path(str(COMMON / "smoke.py"))["SmokeTest"]


class IntelMpiTest(SmokeTest):
    pass
