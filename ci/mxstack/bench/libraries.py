"""Our packages' speed: one program, run alternately on our library and on the vendor's build."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from mxstack.bench import upstream
from mxstack.bench.context import Context
from mxstack.bench.programs import THREADS, run
from mxstack.bench.results import Row
from mxstack.project import default_reference

SOURCE = Path(__file__).with_name("speed")
GOAL = 0.97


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


def milliseconds(program: Path, work: str, threads: int, prefix: Path, others: str) -> float:
    env = {"LD_LIBRARY_PATH": f"{prefix / 'lib'}:{others}", "OMP_NUM_THREADS": str(threads)}
    return float(run(program, work, env=env))


def measure(context: Context) -> Iterator[Row]:
    for package, peer, get_peer, known in LIBRARIES:
        works = [work for work in known if context.only.search(f"{package} {work}")]
        if not works:
            continue
        installed = context.install(default_reference(package))
        build = installed.generated / "build"
        toolchain = f"--toolchain={installed.generated / 'conan_toolchain.cmake'}"
        settings = ("-DCMAKE_BUILD_TYPE=Release", f"-DLIBRARY={package}")
        run("cmake", "-GNinja", "-S", SOURCE, "-B", build, toolchain, *settings)
        run("cmake", "--build", build)
        prefixes = (installed.packages[package], get_peer(context))
        others = installed.environment()["LD_LIBRARY_PATH"]
        for work in works:
            for threads in THREADS:
                row = Row(f"{package} {work}", threads, peer, "ms", [], [], GOAL)
                for _ in range(context.rounds):
                    for side, prefix in zip((row.ours, row.theirs), prefixes, strict=True):
                        side.append(milliseconds(build / "speed", work, threads, prefix, others))
                yield row
