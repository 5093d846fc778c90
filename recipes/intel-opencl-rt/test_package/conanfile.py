from pathlib import Path
from runpy import run_path

COMMON = next(up / "common" for up in Path(__file__).parents if (up / "common").is_dir())
with run_path(str(COMMON / "__init__.py"))["helpers"]():
    from common.smoke import SmokeTest


class OpenClTest(SmokeTest):
    pass
