"""What the recipes share that repackage somebody's builds of oneDNN.

In their conandata.yml a version has `built`, the options that all its builds have, and `builds`:
for each its `os`, `threading`, the sha256 of its `files`, and any packages that it `requires`.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import check, host, onednn, runtimes


class Prebuilt(onednn.OneDnn):
    build_policy = "missing"
    test_package_folder = "../test_package"
    unlisted_version_hint = "recipes/onednn/config.yml names the folder of each version."
    carries: "tuple[str, ...]" = ("source_onednn", "sycl_onednn")
    maker = "Intel"

    def fetch(self, name: str, sha256: str, system: str) -> Path:
        raise NotImplementedError

    def inputs(self, systems: "list[str]") -> "Iterator[Path]":
        for build in self.pinned["builds"]:
            for name, sha256 in build["files"].items() if build["os"] in systems else ():
                yield self.fetch(name, sha256, build["os"])

    @property
    def builds(self) -> "dict[str, Any]":
        """Those for the host, by their threading runtime."""
        fits = self.settings.arch == "x86_64" and not runtimes.mingw(self)
        every = self.pinned["builds"]
        return {b["threading"]: b for b in every if fits and b["os"] == str(self.settings.os)}

    @property
    def chosen(self) -> Any:
        return self.builds.get(str(self.options.threading), {})

    def configure(self) -> None:
        usual = host.threading_of_intels(self)
        self.default("threading", usual if usual in self.builds else next(iter(self.builds), usual))
        for name in ("graph", "gpu"):
            self.default(name, self.pinned["built"][name])
        self.provides = runtimes.clashes(self.name, str(self.options.threading))

    def requirements(self) -> None:
        runtimes.require(self)
        for reference in self.chosen.get("requires", ()):
            self.requires(reference, transitive_libs=True)

    def package_id(self) -> None:
        super().package_id()
        # The libraries have a C interface, and one build serves all compilers.
        del self.info.settings.compiler
        del self.info.settings.build_type
        self.info.requires.clear()

    def validate(self) -> None:
        source = self.carried("source_onednn")
        use_source = (
            f"build onednn/{source} from source "
            f"(for the core, -o 'mxnet-core/*:onednn_version={source}')"
        )
        settings, built = self.settings, self.pinned["built"]
        self.refuse(
            (
                not self.builds,
                f"{self.maker} has no build for {settings.os} on {settings.arch} with "
                f"{settings.compiler}: {use_source}.",
            )
        )
        self.refuse(*self.option_rules())
        self.refuse(host.glibc_rule(self))
        asked = {**dict(self.options.items()), "primitives": ",".join(self.primitives)}
        needed = self.chosen.get("libstdc++", {})
        with_sycl = " or ".join(f"onednn/{version}" for version in self.carried("sycl_onednn"))
        cures = {"gpu": f"require {with_sycl}" if asked["gpu"] == "sycl" else use_source}
        self.refuse(
            (
                not self.chosen,
                f"{self.maker} has no build with threading={asked['threading']}. Set "
                f"-o '*:threading=...' to one of {', '.join(self.builds)}, or {use_source}.",
            ),
            (
                host.lacks_libstdcxx(self, self.chosen),
                f"{self.maker}'s build needs the libstdc++ of GCC {needed.get('gcc')} or later "
                f"({needed.get('symbols')}). Update it and the compiler, or {use_source}.",
            ),
            *(
                (
                    asked[name] != str(value),
                    f"{self.maker}'s build has {name}={value}, not {asked[name]}. "
                    f"Set -o 'onednn/*:{name}={value}', or {cures.get(name, use_source)}.",
                )
                for name, value in built.items()
            ),
        )
        self.refuse(host.release_tbb_rule(self))

    def finish_package(self) -> None:
        self.write_cmake_variables()
        check.verify(self, onednn.read, primitives=",".join(self.primitives))
