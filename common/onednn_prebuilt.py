"""Prebuilt oneDNN from conda-forge or Intel: finds an exact match for a request and packages it.

recipes/onednn/conandata.yml lists the binaries and describes the keys.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from conan.tools.files import replace_in_file
from conan.tools.scm import Version

from . import conda, host, onednn, onednn_conda, onednn_hosts, runtimes, store, wheels


class Prebuilt(onednn.OneDnn):
    unlisted_version_hint = "recipes/onednn/config.yml names the folder of each version."
    carries: tuple[str, ...] = ("source_onednn", "newest_onednn_binary", "sycl_onednn")
    # The matching entry of `builds` in conandata.yml, if there is one. configure() sets it.
    binary: Any = None

    @property
    def has_source(self) -> bool:
        return "upstream" in self.pinned

    def inputs(self, systems: list[str]) -> Iterator[Path]:
        for build in self.pinned.get("builds", ()):
            if build["os"] not in systems:
                continue
            if self.pinned["maker"] == "conda-forge":
                yield from conda.fetch(self, build["files"])
            else:
                yield from wheels.fetch(self, build["files"], build["os"])

    @property
    def _builds(self) -> dict[str, Any]:
        """The prebuilt binaries for the host, by threading runtime."""
        fits = self.settings.arch == "x86_64" and not runtimes.mingw(self)
        every = self.pinned.get("builds", ())
        return {b["threading"]: b for b in every if fits and b["os"] == str(self.settings.os)}

    @property
    def _threading(self) -> str:
        """What was asked for, or else the default among the binaries."""
        usual = onednn_hosts.threading_of_intels(self)
        default = usual if usual in self._builds else next(iter(self._builds), usual)
        return str(self.options.threading.value or default)

    def _misfits(self) -> list[str]:
        """Why no binary matches. Each reason has advice, shown if the version has no source."""
        source = self.carried("source_onednn")
        use_source = (
            f"build onednn/{source} from source "
            f"(for the core, -o 'mxnet-core/*:onednn_version={source}')"
        )
        settings, maker = self.settings, self.pinned.get("maker")
        if not self._builds:
            platform = f"{settings.os} on {settings.arch} with {settings.compiler}"
            return [f"{maker} has no build for {platform}: {use_source}."]
        build = self._builds.get(self._threading, {})
        asked = {**dict(self.options.items()), "primitives": ",".join(self.primitives)}
        needed = build.get("libstdc++", {})
        with_sycl = " or ".join(f"onednn/{version}" for version in self.carried("sycl_onednn"))
        cures = {"gpu": f"require {with_sycl}"} if asked.get("gpu") == "sycl" else {}
        rules = [
            host.glibc_rule(self),
            (
                bool(self.conan_data.get("patches", {}).get(str(self.version))),
                f"{maker}'s build lacks the patches of conandata.yml. Drop them, or {use_source}.",
            ),
            (
                not build,
                f"{maker} has no build with threading={self._threading}. Set "
                f"-o '*:threading=...' to one of {', '.join(self._builds)}, or {use_source}.",
            ),
            (
                onednn_hosts.lacks_libstdcxx(self, build),
                f"{maker}'s build needs the libstdc++ of GCC {needed.get('gcc')} or later "
                f"({needed.get('symbols')}). Update it and the compiler, or {use_source}.",
            ),
            *(
                (
                    asked.get(name) not in (None, str(value)),
                    f"{maker}'s build has {name}={value}, not {asked.get(name)}. "
                    f"Set -o 'onednn/*:{name}={value}', or {cures.get(name, use_source)}.",
                )
                for name, value in self._built.items()
            ),
        ]
        return [reason for broken, reason in rules if broken]

    @property
    def _built(self) -> dict[str, Any]:
        return {**self.pinned["built"], "stand_in": False}

    def configure(self) -> None:
        fits = not self._misfits()
        if fits or not self.has_source:
            self.default("threading", self._threading)
            for name, value in self._built.items():
                self.default(name, value)
            # Repackaging takes seconds, so it needs no --build.
            self.build_policy = "missing"
        self.binary = self._builds[self._threading] if fits else None
        self.provides = runtimes.clashes(self.name, str(self.options.threading))

    def requirements(self) -> None:
        runtimes.require(self)
        for reference in (self.binary or {}).get("requires", ()):
            self.require(reference, transitive_libs=True)

    def package_id(self) -> None:
        super().package_id()
        if self.binary:
            # The libraries have a C interface, and one build serves all compilers.
            del self.info.settings.compiler
            del self.info.settings.build_type
            self.info.requires.clear()

    def validate(self) -> None:
        self.refuse(*self.option_rules())
        self.refuse(
            (
                "withdrawn" in self.pinned and self.settings.arch == "x86_64",
                f"oneDNN {self.version} is withdrawn. {self.pinned.get('withdrawn')} Require "
                f"onednn/{self.carried('newest_onednn_binary')} (for the core, leave "
                "-o 'mxnet-core/*:onednn_version' unset).",
            )
        )
        if self.binary:
            self.refuse(host.release_tbb_rule(self))
        elif not self.has_source:
            self.refuse(*((True, reason) for reason in self._misfits()))

    def package(self) -> None:
        if self.pinned["maker"] == "conda-forge":
            onednn_conda.package(self, self.binary)
        else:
            self._package_intels()
        self.finish_package(f"{self.pinned['maker']}'s binary")

    def _package_intels(self) -> None:
        soname = f"libdnnl.so.{Version(self.version).major}"
        wanted = {
            "include/*": "include",
            f"lib/{soname}": "lib",
            "lib/dnnl.lib": "lib",
            "bin/dnnl.dll": "bin",
        }
        wheels.unpack(self, self.binary["files"], wanted)
        if self.settings.os == "Linux":
            wheels.link_name(self, soname)
        if Version(self.version) < "3.3":
            header = Path(self.package_folder, "include/oneapi/dnnl/dnnl_threadpool_iface.hpp")
            first = "#include <functional>"
            missing = "#include <cstdint> // Added by mxstack, for uint64_t.\n"
            replace_in_file(self, str(header), first, f"{missing}{first}")

    def package_info(self) -> None:
        if self.binary and self.pinned["maker"] != "conda-forge":
            store.require_unchanged(self)
        super().package_info()
