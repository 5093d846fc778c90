"""What `deploy PATH` writes: a project's programs, with all that they load."""

import os
import re
import shutil
from collections.abc import Iterator
from functools import reduce
from operator import and_
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp

from mxstack import helpers, toolchain
from mxstack.consumer import project, results, targets
from mxstack.errors import Failure
from mxstack.graph import Package
from mxstack.inspection import process
from mxstack.inspection.elf import Elf
from mxstack.release import deployment
from mxstack.release.folder import LEDGER, Content, Link, content_of
from mxstack.release.stages.check import LOCKFILE

SHARED = re.compile(r".+\.(so(\.\d+)*|dll)", re.IGNORECASE)


def in_one_folder(file: Path) -> Content:
    """A link to a neighbour stays a link."""
    content = content_of(file)
    return file.resolve() if isinstance(content, Link) and "/" in content.target else content


def of_project(packaged: Path, build_folder: Path | None, source: Path) -> dict[str, Content]:
    """What the project packages or installs. If that has no binary, those that it builds."""
    every = [file for file in sorted(packaged.rglob("*")) if file.is_symlink() or file.is_file()]
    files = {file.relative_to(packaged).as_posix(): content_of(file) for file in every}
    if results.binaries(every):
        return files
    current = targets.files(build_folder) if build_folder else set()
    # A versioned library has links beside it.
    near = (file for folder in {each.parent for each in current} for file in folder.glob("*"))
    built = sorted(file for file in near if file.resolve() in current)
    made = {binary.path: binary for binary in results.binaries(built)}
    if not made:
        raise Failure(
            f"found no program or shared library of {source}. Give its recipe a package() method, "
            "or its build an install rule."
        )
    for file in built:
        if binary := made.get(file) or made.get(file.resolve()):
            name = f"{'bin' if binary.is_program or binary.format == 'PE' else 'lib'}/{file.name}"
            if files.setdefault(name, in_one_folder(file)) != in_one_folder(file):
                raise Failure(f"the build has two files named {file.name}. Give it install rules.")
    return files


def permissions(packaged: Path) -> dict[str, int]:
    """What the project installs as private, by itself or through its folder, stays private."""
    limits = {}
    for name in (file.relative_to(packaged) for file in packaged.rglob("*")):
        modes = ((packaged / each).lstat().st_mode for each in (name, *name.parents[:-1]))
        limits[name.as_posix()] = reduce(and_, modes, 0o777) | 0o700
    return limits


def add_empty_folders(packaged: Path, deployed: Path) -> None:
    for folder in sorted(packaged.rglob("*/")):
        copy = deployed / folder.relative_to(packaged)
        if not (folder.is_symlink() or os.path.lexists(copy)):
            copy.mkdir(folder.stat().st_mode | 0o700)


def of_package(package: Package) -> Iterator[tuple[str, Content]]:
    """Its shared libraries and licences."""
    if project.is_made_by_us(package):
        places = deployment.places(package, mxnet_layout=False)
        yield from (place for place in places if deployment.needed_to_run(*place))
        return
    for file in filter(Path.is_file, sorted(package.folder.glob("licenses/**/*"))):
        name = file.relative_to(package.folder / "licenses").as_posix()
        yield f"licenses/{package.name}/{name}", file
    folders = {*results.folders_of(package, "libdirs"), *results.folders_of(package, "bindirs")}
    for file in sorted(file for folder in folders for file in folder.iterdir()):
        if SHARED.fullmatch(file.name) and file.is_file() and process.opened(file):
            top = "bin" if file.suffix.lower() == ".dll" else "lib"
            yield f"{top}/{file.name}", in_one_folder(file)


def with_run_path(name: str, content: Content, scratch: Path) -> Content:
    """A copy of an ELF file that looks for its libraries in the folder's lib, and nowhere else."""
    binary = process.opened(content) if isinstance(content, Path) else None
    if not (isinstance(binary, Elf) and binary.needed):
        return content
    up = os.path.relpath("lib", PurePosixPath(name).parent)
    own = (path for path in (*binary.runpath, *binary.rpath) if re.match(r"\$\{?ORIGIN", path))
    paths = dict.fromkeys([*own, f"$ORIGIN/{up}".removesuffix("/.")])
    toolchain.require({"patchelf": f"{toolchain.PIP}patchelf"})
    copy = Path(mkdtemp(dir=scratch), binary.path.name)
    shutil.copyfile(binary.path, copy)
    copy.chmod(binary.path.stat().st_mode | 0o200)
    # Unlike a RUNPATH, an RPATH also serves the libraries beneath, which we may not change.
    helpers.binaries.run("patchelf", "--force-rpath", "--set-rpath", ":".join(paths), copy)
    return copy


def with_mingws_runtime(dlls: dict[str, Content], own: list[Path], folders: list[Path]) -> None:
    pending = [*own, *(each for each in dlls.values() if isinstance(each, Path))] if folders else []
    while pending:
        for name in (n for binary in results.binaries([pending.pop()]) for n in binary.needed):
            found = next(filter(Path.is_file, (folder / name for folder in folders)), None)
            if found and name not in dlls:
                dlls[name] = found
                pending.append(found)


def files(built: project.Built, own: dict[str, Content], scratch: Path) -> dict[str, Content]:
    """All of the folder. `own` has the project's files, and `scratch` gets the edited copies."""
    for name in own.keys() & {LEDGER, LOCKFILE}:
        raise Failure(f"the project installs {name}, which deploy writes. Move it to a subfolder.")
    others: dict[str, Content] = {}
    for package in built.packages:
        is_ours = project.is_made_by_us(package)
        for name, content in of_package(package):
            if name in others:
                raise Failure(f"{package.item.reference} and another package both have {name}.")
            others[name] = content if is_ours else with_run_path(name, content, scratch)
    # The project may have installed copies of Intel's libraries, which must stay unmodified.
    libraries = {PurePosixPath(name).name for name in others if not name.startswith("licenses/")}
    result = {
        name: each if PurePosixPath(name).name in libraries else with_run_path(name, each, scratch)
        for name, each in own.items()
    }
    # Windows looks for a DLL beside the program.
    made = {n: f for n, f in own.items() if isinstance(f, Path) and f.suffix in (".exe", ".dll")}
    dlls = {n.removeprefix("bin/"): others.pop(n) for n in list(others) if n.startswith("bin/")}
    with_mingws_runtime(dlls, list(made.values()), results.mingw_folders(built.host))
    programs = {PurePosixPath(name).parent for name in made if name.endswith(".exe")}
    for folder in programs or {PurePosixPath("bin")}:
        result |= {str(folder / name): content for name, content in dlls.items()}
    result |= {**others, LOCKFILE: built.lockfile}
    if notice := built.stand_in_notice:
        result[helpers.check.STAND_IN] = f"{notice}\n".encode()
    return result
