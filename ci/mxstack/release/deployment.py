"""What a deployed folder holds."""

import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from mxstack.errors import Failure
from mxstack.graph import Graph, Package
from mxstack.release import package_files, sbom, system_needs
from mxstack.release.folder import Content, Link, content_of
from mxstack.release.stages import build, check

OPENCL_DRIVER = "lib/libintelocl.so"
# The device code and configuration files that the SYCL runtime and the OpenCL driver load from
# their own folder.
READ_BY_SYCL = r"lib/([^/]+\.(spv|rtl)|cllibrary\w+\.o|cl\.cfg)"


def places(package: Package, *, mxnet_layout: bool) -> Iterator[tuple[str, Content]]:
    """Where a package's files go. All libraries share a folder, where MKL looks for its kernels."""
    for file in sorted(package.folder.glob("*/**/*")):
        if file.is_dir():
            continue
        top, _, rest = file.relative_to(package.folder).as_posix().partition("/")
        folder = f"licenses/{package.name}" if top == "licenses" else top
        yield f"{folder}/{rest}", content_of(file)
        if mxnet_layout and (package.name, top) == ("onednn", "include"):
            yield f"include/mkldnn/{rest}", file


def of_packages(graph: Graph, *, mxnet_layout: bool) -> dict[str, Content]:
    files: dict[str, Content] = {}
    for package in graph.packages:
        for name, content in places(package, mxnet_layout=mxnet_layout):
            if files.setdefault(name, content) != content:
                raise Failure(f"{package.item.reference} and another package both have {name}.")
    return files


def needed_to_run(name: str, content: Content) -> bool:
    if isinstance(content, Link):
        # Keep versioned links: the dynamic loader looks for those names.
        versioned = re.fullmatch(r"lib/[^/]+\.(so\.[\d.]+|\d+\.dylib)", name)
        return bool(versioned) or name == OPENCL_DRIVER
    kept = name.startswith("licenses/") or re.fullmatch(READ_BY_SYCL, name)
    return bool(kept) or system_needs.is_shared_library(name, content)


def for_developers(built: build.Built) -> dict[str, Content]:
    """The SBOM, the lockfile, and the files for CMake and pkg-config."""
    files: dict[str, Content] = {
        check.SBOM: sbom.of(built.graph, built.resolved.host, built.resolved.lockfile),
        check.LOCKFILE: built.resolved.lockfile,
    }
    with TemporaryDirectory() as name:
        scratch, deployer = Path(name).resolve(), f"--deployer={package_files.__file__}"
        build.install_cached(built.resolved, scratch, deployer)
        written = (file for file in scratch.rglob("*") if file.is_file())
        return files | {f.relative_to(scratch).as_posix(): f.read_bytes() for f in written}
