"""Source builds of oneDNN that tests can afford, and a run of every primitive."""

import re

from support.consumers import project
from support.home import options, run

# Unoptimised, which compiles several times as fast and keeps oneDNN's assertions.
_FLAGS = {"CMAKE_CXX_FLAGS_DEBUG": {"value": "-O0", "cache": True, "type": "STRING"}}
QUICK = [
    "-s=onednn/*:build_type=Debug",
    f"-c=onednn/*:tools.cmake.cmaketoolchain:extra_variables={_FLAGS}",
]
FOR_THE_CORE = [*QUICK, *options("onednn", primitives="convolution,inner_product,reorder")]
FOR_THE_CORE_ON_X86 = [*FOR_THE_CORE, *options("onednn", isa="avx2")]


def outcomes(installed, folder):
    """Run every primitive; return the output, and the names under right, wrong and absent."""
    program = installed.cmake(project("onednn", folder)).build / "program"
    assert re.search(r"GNU_STACK.* RW ", run("readelf", "--segments", "--wide", program).stdout)
    output = installed.run(program, env={"ONEDNN_VERBOSE": "1", "OMP_NUM_THREADS": "2"}).stdout
    kinds = ("right", "wrong", "absent")
    return output, *(set(re.findall(rf"(?m)^{kind}: (\w+)$", output)) for kind in kinds)
