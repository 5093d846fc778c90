"""Which libraries a program loads, by the loader's own log, so that it needs no edit."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from support.home import run

SYSTEM_OPENBLAS = Path("/usr/lib/x86_64-linux-gnu/libopenblas.so")
OTHER_BLAS = re.compile(r"lib(open|c|flexi)?blas|liblapack|libscalapack|libblis|libatlas")
# A network namespace that has only loopback.
ISOLATED = (
    "unshare",
    "--map-root-user",
    "--net",
    "sh",
    "-c",
    'ip link set lo up && exec "$@"',
    "-",
)


def traced(runner, *command, env=None, **kwargs):
    """Call `Installed.run` or `bare`. The result has `loaded`, of the program and its children."""
    with TemporaryDirectory() as folder:
        log = {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": f"{folder}/log"}
        done = runner(*command, env={**(env or {}), **log}, **kwargs)
        text = "".join(file.read_text(errors="replace") for file in Path(folder).iterdir())
    done.loaded = {Path(name).resolve() for name in re.findall(r"calling init: (.+)", text)}
    done.names = {file.name.partition(".so")[0] for file in done.loaded}
    return done


def bare(*command, env=None, **kwargs):
    """Run with nothing from Conan in the environment."""
    return run(*command, env={"PATH": "/usr/bin:/bin", **(env or {})}, **kwargs)


def assert_only_our_mkl(done, prefix):
    assert SYSTEM_OPENBLAS.exists()
    assert {file.parent for file in done.loaded if "libmkl_" in file.name} == {prefix / "lib"}
    assert "libmkl_core" in done.names
    assert not [name for name in done.names if OTHER_BLAS.match(name)]
