"""The files by which CMake and pkg-config find the packages of a deployed folder."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from conan.tools.cmake import CMakeDeps

from mxstack.release.session import Session, quietly

BUILD_TYPES = ("Debug", "MinSizeRel", "RelWithDebInfo", "Release")
# Conan's targets would be empty in another build type, and the compiler would be first to say so.
ONE_BUILD_TYPE = """
string(TOUPPER "${{CMAKE_BUILD_TYPE}}" _mxstack_type)
if(_mxstack_type AND NOT _mxstack_type STREQUAL "{upper}" AND NOT CMAKE_MAP_IMPORTED_CONFIG_${{_mxstack_type}})
  set({name}_FOUND FALSE)
  set({name}_NOT_FOUND_MESSAGE "{name} was deployed for {built}. Set CMAKE_BUILD_TYPE to that, or deploy with -s build_type=${{CMAKE_BUILD_TYPE}}.")
endif()
"""  # noqa: E501


def owns(name: str, file: str) -> bool:
    """Whether CMakeDeps wrote the file for the CMake package of this name."""
    return file.startswith((f"{name}-", f"{name}Config", f"{name}Targets"))


def for_build_type(consumer: Any, build_type: str) -> dict[str, str]:
    generator = CMakeDeps(consumer)
    generator.configuration = build_type
    return dict(generator.content)


def for_cmake(consumer: Any) -> dict[str, str]:
    deployed = str(consumer.settings.build_type)
    files = for_build_type(consumer, deployed)
    others = [for_build_type(consumer, each) for each in BUILD_TYPES if each != deployed]
    for package in consumer.dependencies.host.values():
        name = package.cpp_info.get_property("cmake_file_name") or package.ref.name
        if package.ref.name == "mkl":
            # Its own files need no build type at all.
            files = {file: text for file, text in files.items() if not owns(name, file)}
            for file in ("MKLConfig.cmake", "MKLConfigVersion.cmake"):
                files[file] = f'include("${{CMAKE_CURRENT_LIST_DIR}}/../lib/cmake/mkl/{file}")\n'
        elif built := package.info.settings.get_safe("build_type"):
            [config] = {f"{name}Config.cmake", f"{name}-config.cmake"} & set(files)
            files[config] += ONE_BUILD_TYPE.format(name=name, built=built, upper=built.upper())
        else:
            files = {f: t for each in others for f, t in each.items() if owns(name, f)} | files
    return files


def of_graph(session: Session, graph: Any) -> dict[str, bytes]:
    """Conan's own files, with paths that are relative to the folder."""
    with TemporaryDirectory() as name, quietly():
        scratch = Path(name).resolve()
        consumer = graph.root.conanfile
        consumer.folders.generators = "cmake"
        for dependency in consumer.dependencies.host.values():
            dependency.set_deploy_folder(str(scratch))
        session.api.install.install_consumer(
            graph, ["PkgConfigDeps"], str(scratch), str(scratch), envs_generation="false"
        )
        files = {f"cmake/{file}": text for file, text in for_cmake(consumer).items()}
        for file in scratch.glob("cmake/*.pc"):
            text = file.read_text("utf-8").replace(scratch.as_posix(), "${pcfiledir}/../..")
            # pkgconf escapes the spaces in pcfiledir, and in quotes would keep the backslashes.
            files[f"lib/pkgconfig/{file.name}"] = re.sub(r'"(\$\{\w+\})"', r"\1", text)
        return {file: text.encode() for file, text in files.items()}
