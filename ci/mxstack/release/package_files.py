"""A Conan deployer that writes relocatable CMake and pkg-config files into a deployed folder."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from conan.tools.cmake import CMakeDeps
from conan.tools.files import chdir
from conan.tools.gnu import PkgConfigDeps

BUILD_TYPES = ("Debug", "MinSizeRel", "RelWithDebInfo", "Release")
# In another build type Conan's targets are empty. Fail in find_package, not later in the compiler.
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


def generated(consumer: Any, generator: Any) -> dict[str, str]:
    with TemporaryDirectory() as scratch:
        with chdir(consumer, scratch):
            generator.generate()
        return {file.name: file.read_text("utf-8") for file in Path(scratch).iterdir()}


def for_build_type(consumer: Any, build_type: str) -> dict[str, str]:
    generator = CMakeDeps(consumer)
    generator.configuration = build_type
    generator.set_property("mkl", "cmake_find_mode", "config")
    files = generated(consumer, generator)
    return {name: text for name, text in files.items() if name != "conandeps_legacy.cmake"}


def for_cmake(consumer: Any) -> dict[str, str]:
    deployed = str(consumer.settings.build_type)
    files = for_build_type(consumer, deployed)
    others = [for_build_type(consumer, each) for each in BUILD_TYPES if each != deployed]
    for package in consumer.dependencies.host.values():
        name = package.cpp_info.get_property("cmake_file_name") or package.ref.name
        if package.ref.name == "mkl":
            # MKL's own CMake files work with any build type.
            files = {file: text for file, text in files.items() if not owns(name, file)}
            for file in ("MKLConfig.cmake", "MKLConfigVersion.cmake"):
                files[file] = f'include("${{CMAKE_CURRENT_LIST_DIR}}/../lib/cmake/mkl/{file}")\n'
        elif built := package.info.settings.get_safe("build_type"):
            [config] = {f"{name}Config.cmake", f"{name}-config.cmake"} & set(files)
            files[config] += ONE_BUILD_TYPE.format(name=name, built=built, upper=built.upper())
        else:
            files = {f: t for each in others for f, t in each.items() if owns(name, f)} | files
    return files


def deploy(graph: Any, output_folder: str, **_: object) -> None:
    folder, consumer = Path(output_folder), graph.root.conanfile
    consumer.folders.generators = "cmake"
    for dependency in consumer.dependencies.host.values():
        # MKL has one such flag for Bazel.
        info, in_cache = dependency.cpp_info, f"-L{dependency.package_folder}/"
        info.sharedlinkflags = [f for f in info.sharedlinkflags if not f.startswith(in_cache)]
        dependency.set_deploy_folder(output_folder)
    files = {f"cmake/{name}": text for name, text in for_cmake(consumer).items()}
    for name, text in generated(consumer, PkgConfigDeps(consumer)).items():
        relative = text.replace(folder.as_posix(), "${pcfiledir}/../..")
        # pkgconf escapes the spaces in pcfiledir, and in quotes would keep the backslashes.
        files[f"lib/pkgconfig/{name}"] = re.sub(r'"(\$\{\w+\})"', r"\1", relative)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
