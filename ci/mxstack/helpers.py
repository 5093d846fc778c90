"""The helpers of common/, loaded as the recipes load them: from the checkout, or the wheel."""

from pathlib import Path
from runpy import run_path

CARRIED = Path(__file__).resolve().with_name("carried")
ROOT = CARRIED if CARRIED.is_dir() else CARRIED.parents[2]

with run_path(str(ROOT / "common/__init__.py"))["helpers"]():
    from common import binaries as binaries
    from common import check as check
    from common import compiled as compiled
    from common import downloads as downloads
    from common import facts_compiler as facts_compiler
    from common import facts_core as facts_core
    from common import facts_headers as facts_headers
    from common import facts_mkl as facts_mkl
    from common import facts_replacement as facts_replacement
    from common import facts_runtime as facts_runtime
    from common import index as index
    from common import onednn as onednn
    from common import onednn_source as onednn_source
    from common import recipe as recipe
    from common import replacement as replacement
    from common import shipped as shipped
    from common import stand_in as stand_in
    from common import store as store
    from common import wheels as wheels
