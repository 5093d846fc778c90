"""Upstream's default build of oneDNN, without its tests and examples."""

import json
import time
from pathlib import Path

from mxstack import files
from mxstack.bench.context import Context
from mxstack.bench.programs import CORES, run
from mxstack.project import CACHE, default_reference

OPTIONS = (
    "-DDNNL_BUILD_TESTS=OFF",
    "-DDNNL_BUILD_EXAMPLES=OFF",
    "-DCMAKE_POLICY_VERSION_MINIMUM=3.5",
    # Replaces the -fPIC that our recipe removes from the source.
    "-DCMAKE_POSITION_INDEPENDENT_CODE=ON",
)


def build(context: Context) -> tuple[Path, float]:
    """Return the install prefix and the build time in seconds.

    The result is cached, because the build takes most of an hour on 2 cores.
    """
    reference = default_reference("onednn")
    compiler = run("c++", "-dumpfullversion", "-dumpversion").strip()
    kept = CACHE / "upstream" / f"{reference}-{compiler}-{CORES}"
    record = kept / "build.json"
    if not record.is_file():
        resolved = context.install(reference, conf=("tools.build:download_source=True",)).resolved
        recipe = resolved.graph.top.item.recipe
        source = Path(resolved.conan.run("cache", "path", recipe, "--folder=source"), "src")
        folder = context.scratch / "upstream"
        print(f"Building {reference} as upstream does")
        start = time.monotonic()
        run("cmake", "-GNinja", "-S", source, "-B", folder, *OPTIONS)
        run("cmake", "--build", folder, f"-j{CORES}")
        run("cmake", "--install", folder, "--prefix", kept)
        timed = {"seconds": time.monotonic() - start, "date": time.strftime("%F")}
        files.write(record, json.dumps(timed).encode())
    found = json.loads(record.read_bytes())
    context.notes["upstream's build"] = f"of {found['date']}; delete {kept} to time it again"
    return kept, found["seconds"]
