"""Reads the settings and options of an mxnet-core package from its library, for check.py."""

from __future__ import annotations

import re
from pathlib import Path

from . import binaries, check, compiled


def read(folder: Path) -> dict[str, str]:
    shared = ("lib/libmxnet_core.so*", "lib/libmxnet_core*.dylib", "bin/*mxnet_core.dll")
    has_shared = any(any(folder.glob(pattern)) for pattern in shared)
    static = ("lib/libmxnet_core.a", "lib/mxnet_core.lib")
    library = check.only(folder, *(shared if has_shared else static))
    code = library.read_bytes()
    facts = {
        **binaries.target(library),
        "shared": str(has_shared),
        "fPIC": compiled.position_independent(library),
        "threading": binaries.threading(library),
        **compiled.vcomp(library),
        # The MKL and oneDNN back ends each export a marker symbol, which survives in a DLL.
        # Packages from earlier recipe revisions are recognised by a function that they import.
        "with_mkl": str(b"compiled_for_mkl" in code or b"vmsErf" in code),
        "with_onednn": str(b"compiled_for_onednn" in code or b"dnnl_primitive_execute" in code),
        "stand_in": check.stand_in(folder, code),
        "extension": str(any(folder.glob("lib/libmxnet_core_ext.so"))),
        "python": str(any(folder.glob("python/mxnet_core/lib/libmxnet_core_python.*"))),
    }
    version = re.search(rb"compiled_for_onednn_(\d+)_(\d+)_(\d+)", code)
    if facts["with_onednn"] == "False":
        facts["onednn_version"] = check.UNSEEN
    # Packages from earlier recipe revisions lack this marker, which only `inspect` accepts.
    elif version:
        facts["onednn_version"] = b".".join(version.groups()).decode()
    return facts
