"""How long MKL takes to install with plain Conan, against uv, pip and micromamba."""

import os
import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from mxstack import conan, disk_use
from mxstack.bench.context import Context
from mxstack.bench.programs import CORES, run
from mxstack.bench.results import Row
from mxstack.project import ROOT, default_reference
from mxstack.testing.tools import pip_programs

UV = "uv==0.14.0"
FIRST, BYTES, AGAIN, SPACE, LAYER, LAYER_SPACE = WORKS = (
    "MKL from empty caches",
    "MKL, downloaded",
    "another configuration",
    "another configuration, on disk",
    "another threading layer",
    "another threading layer, on disk",
)
# Each row: the work, the peer, the unit, and the goal for the peer's figure divided by ours.
ROWS = (
    (FIRST, "uv", "s", 0.8),
    (FIRST, "pip", "s", 1),
    (FIRST, "micromamba", "s", 1),
    (BYTES, "uv", "MB", 1),
    (AGAIN, "a limit", "s", 1),
    (SPACE, "a limit", "MB", 1),
    (LAYER, "a limit", "s", 1),
    (LAYER_SPACE, "a limit", "MB", 1),
)
LIMITS = {"s": 2.0, "MB": 25.0}


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def received() -> int:
    """The bytes that this machine has received, on all interfaces."""
    lines = Path("/proc/net/dev").read_text("ascii").splitlines()[2:]
    return sum(int(line.partition(":")[2].split()[0]) for line in lines)


def cost(*command: object, env: dict[str, str] | None = None) -> Cost:
    # The previous side's files would otherwise be written to disk during this one's turn.
    os.sync()
    before, start = received(), time.monotonic()
    run(*command, env=env)
    return Cost(time.monotonic() - start, (received() - before) / 1e6)


def requirement() -> str:
    """What a user of pip or uv installs to build on MKL."""
    return default_reference("mkl").replace("mkl/", "mkl-devel==")


def with_conan(folder: Path) -> dict[str, float]:
    env = {"CONAN_HOME": str(folder / "home"), "XDG_CACHE_HOME": str(folder / "cache")}
    run(*conan.COMMAND, "profile", "detect", "-vquiet", env=env)
    run(*conan.COMMAND, "remote", "add", "recipes", ROOT, "--type=local-recipes-index", env=env)
    install = (*conan.COMMAND, "install", f"--requires={default_reference('mkl')}", "-vquiet")
    generators = ("--generator=CMakeDeps", "--generator=CMakeToolchain")
    arguments = ("--remote=recipes", f"--output-folder={folder / 'generated'}", *generators)
    first = cost(*install, *arguments, env=env)
    before = disk_use.size([folder])
    again = cost(*install, *arguments, "--options=mkl/*:sdl=True", env=env)
    space = (disk_use.size([folder]) - before) / 1e6
    # This one needs a library that the first did not unpack.
    other = cost(*install, *arguments, "--options=mkl/*:threading=sequential", env=env)
    more = (disk_use.size([folder]) - before) / 1e6 - space
    figures = (*first, again.seconds, space, other.seconds, more)
    return dict(zip(WORKS, figures, strict=True))


def with_uv(folder: Path) -> Cost:
    uv, env = pip_programs(UV) / "uv", {"UV_CACHE_DIR": str(folder / "cache")}
    run(uv, "venv", "--quiet", f"--python={sys.executable}", folder / "venv", env=env)
    return cost(uv, "pip", "install", "--quiet", f"--python={folder}/venv", requirement(), env=env)


def with_pip(folder: Path) -> Cost:
    pip = (sys.executable, "-m", "pip", "install", "--quiet", "--quiet", "--no-cache-dir")
    return cost(*pip, "--ignore-installed", f"--prefix={folder}", requirement())


def with_micromamba(folder: Path) -> Cost:
    """conda-forge has other releases than PyPI, so this takes its newest."""
    create = ("micromamba", "create", "--quiet", "--yes", f"--prefix={folder / 'prefix'}")
    env = {"MAMBA_ROOT_PREFIX": str(folder), "CONDA_PKGS_DIRS": str(folder / "pkgs")}
    env["XDG_CACHE_HOME"] = str(folder / "cache")
    only = ("--override-channels", "--channel=conda-forge")
    # It would list the prefix in ~/.conda/environments.txt.
    return cost(*create, *only, "mkl-devel", env={**env, "CONDA_REGISTER_ENVS": "false"})


def measure(context: Context) -> Iterator[Row]:
    rows = [row for row in ROWS if context.only.search(row[0])]
    if not shutil.which("micromamba"):
        context.notes["micromamba"] = "not on the PATH, so not measured"
        rows = [row for row in rows if row[1] != "micromamba"]
    peers: dict[str, Callable[[Path], Cost]] = {
        "uv": with_uv,
        "pip": with_pip,
        "micromamba": with_micromamba,
    }
    figures, folder = defaultdict(list), context.scratch / "install"
    for _ in range(context.rounds if rows else 0):
        for work, figure in with_conan(folder).items():
            figures[work, "ours"].append(figure)
        shutil.rmtree(folder)
        for peer in filter({row[1] for row in rows}.__contains__, peers):
            for work, figure in zip((FIRST, BYTES), peers[peer](folder), strict=True):
                figures[work, peer].append(figure)
            shutil.rmtree(folder)
    for work, peer, unit, goal in rows:
        theirs = figures[work, peer] or [LIMITS[unit]] * context.rounds
        yield Row(work, CORES, peer, unit, figures[work, "ours"], theirs, goal)
