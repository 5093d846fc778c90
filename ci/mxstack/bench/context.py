"""The arguments and shared state of `mxstack bench`, which every suite receives."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import mkdtemp

from mxstack import graph
from mxstack.bench.programs import run
from mxstack.release.configuration import Configuration
from mxstack.release.stages import build, resolve
from mxstack.steps import Steps


@dataclass
class Installed:
    generated: Path
    packages: dict[str, Path]
    resolved: resolve.Resolved

    def environment(self) -> dict[str, str]:
        return {"LD_LIBRARY_PATH": ":".join(str(p / "lib") for p in self.packages.values())}

    def built(self, *definitions: str) -> Path:
        """Build the programs in speed/ on these packages, and return their folder."""
        build, source = self.generated / "build", Path(__file__).with_name("speed")
        toolchain = f"--toolchain={self.generated / 'conan_toolchain.cmake'}"
        settings = (f"-D{each}" for each in ("CMAKE_BUILD_TYPE=Release", *definitions))
        run("cmake", "-GNinja", "-S", source, "-B", build, toolchain, *settings)
        run("cmake", "--build", build)
        return build


@dataclass
class Context:
    resolver: resolve.Resolver
    asked: Configuration
    steps: Steps
    only: re.Pattern[str]
    rounds: int
    scratch: Path
    # The user's own models: each symbol file, with the shape of a sample for each input.
    models: dict[str, dict[str, list[int]]]
    # Facts about the machine that the suites report, such as the code path that MKL chose.
    notes: dict[str, str] = field(default_factory=dict)

    def install(self, reference: str, *options: str, conf: tuple[str, ...] = ()) -> Installed:
        options, conf = (*self.asked.options, *options), (*self.asked.conf, *conf)
        wanted = replace(self.asked, reference=reference, options=options, conf=conf)
        resolved = self.resolver.accepted(wanted, resolve.MISSING)
        build.run(self.resolver, resolved, self.steps)
        folder = Path(mkdtemp(dir=self.scratch))
        generators = ("--generator=CMakeToolchain", "--generator=CMakeDeps")
        packages = graph.read(build.install_cached(resolved, folder, *generators)).packages
        return Installed(folder, {each.name: each.folder for each in packages}, resolved)
