"""The folders of engine/src include each other in one direction only."""

import re

from support.home import ROOT, tracked

KERNELS = "common layout eltwise random stage gemm conv pool norm attention layers rnn isa"
# A folder may include those before it.
ORDER = [
    *("simd", "base", "vendor"),
    *(f"kernels/{name}" for name in KERNELS.split()),
    *("operators", "graph", "formats", "runtime", "training"),
]


def place_of(path):
    places = [place for place, folder in enumerate(ORDER) if path.startswith(f"{folder}/")]
    assert places, f"{path} is in none of the known folders"
    return places[0]


def test_no_folder_includes_a_later_one():
    includes = [
        (file.relative_to(ROOT / "engine/src").as_posix(), included)
        for file in tracked("engine/src/*.cc", "engine/src/*.h")
        for included in re.findall(r'#include "(?!mxnet_core/)(.+)"', file.read_text())
    ]
    assert len(includes) > 300
    assert not [pair for pair in includes if place_of(pair[1]) > place_of(pair[0])]
