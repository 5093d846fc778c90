"""Our packages' speed: one program, run alternately on our library and on another build."""

import sys
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

from mxstack.bench import upstream
from mxstack.bench.context import Context
from mxstack.bench.programs import THREADS, run
from mxstack.bench.results import Row
from mxstack.project import default_reference
from mxstack.testing.tools import pip_programs

GOAL = 0.97
OPENBLAS = "scipy-openblas32==0.3.34.481.8"
PRODUCTS = [f"{name} {side}" for name in ("sgemm", "dgemm") for side in (64, 512, 2048)]


def intel_wheel(context: Context) -> Path:
    """The whole of Intel's wheel, as pip installs it."""
    prefix = context.scratch / "intel"
    pip = (sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--ignore-installed")
    run(*pip, f"--prefix={prefix}", default_reference("mkl").replace("/", "=="))
    return prefix


# Each row: the package, its peer, a function that installs the peer, and the workloads.
LIBRARIES: tuple[tuple[str, str, Callable[[Context], Path], tuple[str, ...]], ...] = (
    ("mkl", "Intel's wheel", intel_wheel, ("matmul", "fft")),
    ("onednn", "upstream", lambda context: upstream.build(context)[0], ("convolution", "matmul")),
)


def milliseconds(program: Path, work: str, threads: int, libraries: str) -> float:
    env = {"LD_LIBRARY_PATH": libraries, "OMP_NUM_THREADS": str(threads)}
    env |= {"OPENBLAS_NUM_THREADS": str(threads), "MKL_NUM_THREADS": str(threads)}
    return float(run(program, *work.split(), env=env))


def compared(
    context: Context, package: str, works: list[str], peer: str, *sides: tuple[Path, str]
) -> Iterator[Row]:
    """`sides` has our program and its library path, and then the peer's."""
    for work, threads in product(works, THREADS):
        row = Row(f"{package} {work}", threads, peer, "ms", [], [], GOAL)
        for _ in range(context.rounds):
            for figures, (program, path) in zip((row.ours, row.theirs), sides, strict=True):
                figures.append(milliseconds(program, work, threads, path))
        yield row


def against_openblas(context: Context) -> Iterator[Row]:
    """What the profile replace/openblas gains or loses on this processor."""
    if works := [work for work in PRODUCTS if context.only.search(f"mkl {work} OpenBLAS")]:
        [library] = pip_programs(OPENBLAS).parent.rglob("libscipy_openblas.so")
        installed = context.install(default_reference("mkl"), "mkl/*:interface=lp64")
        build = installed.built("LIBRARY=blas", f"OPENBLAS={library}")
        ours = (build / "speed", installed.environment()["LD_LIBRARY_PATH"])
        theirs = (build / "on_openblas", str(library.parent))
        yield from compared(context, "mkl", works, "OpenBLAS", ours, theirs)


def measure(context: Context) -> Iterator[Row]:
    yield from against_openblas(context)
    for package, peer, get_peer, known in LIBRARIES:
        if works := [work for work in known if context.only.search(f"{package} {work}")]:
            installed = context.install(default_reference(package))
            program = installed.built(f"LIBRARY={package}") / "speed"
            others = installed.environment()["LD_LIBRARY_PATH"]
            prefixes = (installed.packages[package], get_peer(context))
            sides = ((program, f"{prefix / 'lib'}:{others}") for prefix in prefixes)
            yield from compared(context, package, works, peer, *sides)
