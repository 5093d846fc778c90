"""How long oneDNN takes to build: our recipe against upstream's default build."""

import time
from collections.abc import Iterator
from tempfile import mkdtemp

from mxstack import conan, toolchain
from mxstack.bench import upstream
from mxstack.bench.context import Context
from mxstack.bench.programs import CORES, run
from mxstack.bench.results import Row
from mxstack.project import PROFILES, RECIPES

TRIMMED = (f"--profile={PROFILES / 'small/avx2'}", "--options=onednn/*:workload=inference")
# Each row: the benchmark's name, its ccache folder, Conan's arguments and the target speed-up.
BUILDS = (
    ("oneDNN build, default, cold", "default", (), 2),
    ("oneDNN build, default, warm ccache", "default", (), 20),
    ("oneDNN build, inference on AVX2, cold", "trimmed", TRIMMED, 4),
)


def create(context: Context, ccache: str, arguments: tuple[str, ...]) -> float:
    """Time `conan create` in a new Conan home, including its checks and test package."""
    home = mkdtemp(dir=context.scratch)
    env = {"CONAN_HOME": home, "CCACHE_DIR": str(context.scratch / f"ccache-{ccache}")}
    run(*conan.COMMAND, "profile", "detect", "-vquiet", env=env)
    start = time.monotonic()
    run(
        *(*conan.COMMAND, "create", RECIPES / "onednn", "--no-remote", "-vwarning"),
        *("--profile=default", *arguments),
        *(f"--conf={conf}" for conf in context.asked.conf),
        "--conf=user.mxstack:compiler_launcher=ccache",
        "--conf=tools.cmake.cmaketoolchain:generator=Ninja",
        f"--conf=tools.build:jobs={CORES}",
        f"--conf=tools.cmake.cmake_layout:test_folder={home}/test",
        env=env,
    )
    return time.monotonic() - start


def measure(context: Context) -> Iterator[Row]:
    toolchain.require({"ccache": "ccache"})
    for work, ccache, arguments, goal in BUILDS:
        if not context.only.search(work):
            continue
        if "warm" in work and not (context.scratch / f"ccache-{ccache}").exists():
            create(context, ccache, arguments)
        ours = create(context, ccache, arguments)
        yield Row(work, CORES, "upstream", "s", [ours], [upstream.build(context)[1]], goal)
