"""A program that builds a consumer's project as `conan build` does, and also a conanfile.txt.

    driver.py RESULT PACKAGE_FOLDER ARGUMENTS_OF_CONAN_INSTALL...

It writes the graph and the build folder to RESULT. With a PACKAGE_FOLDER, it also packages the
project there, which no command of Conan's does outside the cache.
"""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from conan.api.conan_api import ConanAPI
from conan.cli.cli import Cli
from conan.errors import ConanException
from conan.tools.cmake import CMake
from conan.tools.meson import Meson

from mxstack.consumer import targets

# Each row: Conan's helper, the project's file, and a pattern for the file that a generator writes.
BUILD_SYSTEMS = (
    (CMake, "CMakeLists.txt", "CMakePresets.json"),
    (Meson, "meson.build", "conan_meson_*.ini"),
)


def build_system(consumer: Any) -> Any:
    for helper, own, generated in BUILD_SYSTEMS:
        has_own = Path(consumer.source_folder, own).is_file()
        if has_own and any(Path(consumer.generators_folder).glob(generated)):
            return helper(consumer)
    return None


@contextmanager
def confined_to(prefix: str) -> Iterator[None]:
    """Catch an install rule with an absolute destination, which would write to this machine."""
    with TemporaryDirectory() as root:
        # On Windows, a symbolic link needs privileges.
        if os.name != "nt":
            link = Path(root + prefix)
            link.parent.mkdir(parents=True)
            link.symlink_to(prefix)
            os.environ["DESTDIR"] = root
        yield
        for file in filter(Path.is_file, Path(root).rglob("*")):
            raise ConanException(
                f"The project installs /{file.relative_to(root)}, which cannot be part of a "
                "deployed folder. Give that rule a relative destination."
            )


def run(result: Path, package_folder: str, arguments: list[str]) -> None:
    api = ConanAPI()
    Cli(api).add_commands()
    graph = api.command.run(["install", *arguments])["graph"]
    consumer = graph.root.conanfile
    if package_folder and Path(consumer.source_folder, "CMakeLists.txt").is_file():
        targets.ask_cmake(Path(consumer.build_folder))
    api.local.build(consumer)
    has_method = hasattr(consumer, "build")
    tool = None if has_method else build_system(consumer)
    with chdir(consumer.build_folder):
        if tool:
            tool.configure()
            tool.build()
        if package_folder:
            consumer.folders.set_base_package(package_folder)
            with confined_to(package_folder):
                if hasattr(consumer, "package"):
                    consumer.package()
                elif tool:
                    tool.install()
    folder = consumer.build_folder if has_method or tool else None
    result.write_text(json.dumps({"graph": graph.serialize(), "build_folder": folder}), "ascii")


if __name__ == "__main__":
    try:
        run(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
    except ConanException as error:
        sys.exit(f"ERROR: {error}")
