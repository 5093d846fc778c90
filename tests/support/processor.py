"""The core's instruction sets that this machine has, by what Linux says of the processor."""

import re
from pathlib import Path

FLAGS = set(re.search(r"^flags\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.M)[1].split())
AVX2 = {"avx2", "fma"}
AVX512 = AVX2 | {"avx512f", "avx512dq", "avx512bw", "avx512vl"}
# The ONEDNN_MAX_CPU_ISA that selects each, and the flags that it needs.
KNOWN = {
    "portable": ("SSE41", set()),
    "avx2": ("AVX2", AVX2),
    "avx2_vnni": ("AVX2_VNNI", AVX2 | {"avx_vnni"}),
    "avx512": ("AVX512_CORE", AVX512),
    "avx512_vnni": ("AVX512_CORE_VNNI", AVX512 | {"avx512_vnni"}),
    "avx512_bf16": ("AVX512_CORE_BF16", AVX512 | {"avx512_vnni", "avx512_bf16"}),
    "amx": ("ALL", AVX512 | {"avx512_vnni", "avx512_bf16", "amx_tile", "amx_int8"}),
}
ISAS = [isa for isa, (_, flags) in KNOWN.items() if flags <= FLAGS]


def limits_for(*isas):
    """Without those that this processor lacks, which would only run a lower one again."""
    return [KNOWN[isa][0] for isa in isas if isa in ISAS]
