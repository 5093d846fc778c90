"""What the user asked of `mxstack bench`, as the suites need it."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp

from mxstack import conan


@dataclass
class Installed:
    generated: Path
    packages: dict[str, Path]

    def environment(self) -> dict[str, str]:
        return {"LD_LIBRARY_PATH": ":".join(str(p / "lib") for p in self.packages.values())}


@dataclass
class Context:
    request: list[str]
    remotes: list[str]
    only: re.Pattern[str]
    rounds: int
    scratch: Path
    # What the suites learn of the machine, such as the code path that MKL took.
    notes: dict[str, str] = field(default_factory=dict)

    def install(self, reference: str, *arguments: str) -> Installed:
        folder = Path(mkdtemp(dir=self.scratch))
        graph = folder / "graph.json"
        conan.stream(
            *("install", f"--requires={reference}", "--update", "--build=missing", "-vwarning"),
            *("--generator=CMakeToolchain", "--generator=CMakeDeps", f"--output-folder={folder}"),
            *("--format=json", f"--out-file={graph}", *self.request, *self.remotes, *arguments),
        )
        nodes = json.loads(graph.read_bytes())["graph"]["nodes"].values()
        built = (node for node in nodes if node["package_folder"])
        return Installed(folder, {node["name"]: Path(node["package_folder"]) for node in built})
