"""Requirements and rules for Intel's SYCL runtime, whose ABI changes every year."""

from __future__ import annotations

from conan import ConanFile
from conan.tools.scm import Version


def of_year(name: str, release: str) -> str:
    """A range: this release of a runtime, such as 2025.3, or a later one of its year."""
    return f"{name}/[>={release} <{Version(release).major.value + 1}]"


def release_of(version: object) -> str:
    return ".".join(str(version).split(".")[:2])


def has_compiler(recipe: ConanFile) -> bool:
    """Whether the compiler is Intel's. Others can call a SYCL library, but not compile kernels."""
    return bool(recipe.settings.compiler == "intel-cc")


def require(recipe: ConanFile, release: str) -> None:
    recipe.require(of_year("intel-sycl-rt", release), transitive_headers=True, transitive_libs=True)


def compiler_rule(recipe: ConanFile, release: str, cure: str) -> tuple[bool, str]:
    """`release` is that of the runtime which the library was built for."""
    if not has_compiler(recipe):
        return False, ""
    compiler, library = Version(recipe.settings.compiler.version), Version(release)
    return (
        compiler.major != library.major or compiler < library,
        f"{recipe.name}/{recipe.version} is for the SYCL runtime of {release}, but icpx "
        f"{compiler} uses a different one. Use icpx {release} or a later one of {library.major} "
        f"(-s compiler.version=...), or {cure}.",
    )
