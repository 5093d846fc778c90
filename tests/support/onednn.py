"""Source builds of oneDNN that tests can afford, and a run of every primitive."""

import hashlib
import re
import shutil

from support.consumers import project
from support.home import copy_checkout, options, run

# Unoptimised, which compiles several times as fast and keeps oneDNN's assertions.
_FLAGS = {"CMAKE_CXX_FLAGS_DEBUG": {"value": "-O0", "cache": True, "type": "STRING"}}
QUICK = [
    "-s=onednn/*:build_type=Debug",
    f"-c=onednn/*:tools.cmake.cmaketoolchain:extra_variables={_FLAGS}",
]
FOR_THE_CORE = [*QUICK, *options("onednn", primitives="convolution,inner_product,reorder")]
FOR_THE_CORE_ON_X86 = [*FOR_THE_CORE, *options("onednn", isa="avx2")]


def altered_source(home, folder):
    """The default source, to alter and serve as another."""
    scratch = copy_checkout(folder.with_name("scratch")) / "recipes/onednn"
    home.conan("source", scratch)
    return (scratch / "src").rename(folder)


def pack(source, kind):
    archive = source.parent / shutil.make_archive(source, kind, source.parent, source.name)
    return archive.name, hashlib.sha256(archive.read_bytes()).hexdigest()


def outcomes(installed, folder):
    """Run every primitive; return the output, and the names under right, wrong and absent."""
    program = installed.cmake(project("onednn", folder)).build / "program"
    assert re.search(r"GNU_STACK.* RW ", run("readelf", "--segments", "--wide", program).stdout)
    output = installed.run(program, env={"ONEDNN_VERBOSE": "1", "OMP_NUM_THREADS": "2"}).stdout
    kinds = ("right", "wrong", "absent")
    return output, *(set(re.findall(rf"(?m)^{kind}: (\w+)$", output)) for kind in kinds)
