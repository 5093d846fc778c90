"""The base class of the packages that provide MKL under the names of OpenBLAS or FFTW."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from conan.tools.files import copy, save

from . import check, facts_replacement
from .recipe import Recipe

LABEL = "-mkl"
# None leaves the choice to MKL's own option.
OPTIONS = {"shared": [None, True, False], "fPIC": [True, False]}
DESCRIPTIONS = {
    "shared": "Whether MKL must be shared",
    "fPIC": "Any value is accepted: MKL is always position-independent",
}


class Replacement(Recipe):
    """A drop-in replacement. Its version is that of the release which it imitates.

    Recipes refer to a dependency by name in their components, options and `set_property`, and
    [replace_requires] does not translate those names. So the recipe is also published under the
    original's name, with LABEL after the version.
    """

    replaces = ""
    package_type = "library"
    license = "Apache-2.0"
    settings: Any = ("os", "arch", "compiler", "build_type")
    build_policy = "missing"
    carries = ("default_mkl",)

    def set_name(self) -> None:
        self.name: str = self.name or f"mkl-{self.replaces}"

    def configure(self) -> None:
        if self.name != self.replaces:
            self.provides = self.replaces

    def export_sources(self) -> None:
        self.export_tracked_sources()
        copy(self, "LICENSE", str(Path(__file__).parents[1]), self.export_sources_folder)

    def require_mkl(self, **options: object) -> None:
        if self.options.shared.value is not None:
            options["shared"] = bool(self.options.shared)
        self.require(
            self.any_mkl,
            options=options,
            transitive_headers=True,
            transitive_libs=True,
        )

    @property
    def mkl_options(self) -> Any:
        return self.dependencies["mkl"].options

    def common_rules(self) -> list[tuple[bool, str]]:
        shared = self.options.shared.value
        return [
            (
                self.mkl_options.domains != "all",
                f"{self.name} needs more than MKL's vector maths. Set -o 'mkl/*:domains=all'.",
            ),
            (
                shared is not None and self.mkl_options.shared != shared,
                f"{self.name} has shared={shared}, so the MKL that it wraps must match. Set -o "
                f"'mkl/*:shared={shared}'.",
            ),
        ]

    def finish_package(self, names: Iterable[str], own: str = "") -> None:
        """Add the headers, and the names for projects that look for the library themselves."""
        package = Path(self.package_folder)
        copy(self, "include/*", self.export_sources_folder, str(package))
        copy(self, "LICENSE", self.export_sources_folder, str(package / "licenses"))
        if self.settings.os == "Linux":
            beneath = [each.cpp_info for each in self.dependencies.host.values()]
            libs = [lib for info in beneath for lib in (*info.libs, *info.system_libs)]
            script = f"INPUT({own} {' '.join(f'-l{lib}' for lib in libs)})\n"
            for name in names:
                suffix = ".so" if self.mkl_options.shared else ".a"
                save(self, str(package / "lib" / f"lib{name}{suffix}"), script)
        check.verify(self, facts_replacement.read)

    def show_the_linker_mkl(self) -> None:
        """Put MKL on LIBRARY_PATH, since our linker scripts cannot hold another package's path."""
        if self.settings.os != "Linux":
            return
        for dependency in self.dependencies.host.values():
            for folder in dependency.cpp_info.libdirs:
                self.buildenv_info.prepend_path("LIBRARY_PATH", folder)
                # CMake would treat it as a system folder, and leave it out of the RPATH.
                for language in ("C", "CXX", "Fortran"):
                    variable = f"CMAKE_{language}_IMPLICIT_LINK_DIRECTORIES_EXCLUDE"
                    self.buildenv_info.append(variable, folder, separator=";")
