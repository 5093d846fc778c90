"""Our packages, with their versions and options."""

from mxstack.errors import Failure
from mxstack.helpers import index
from mxstack.project import default_reference, listed_as, package_names, versions
from mxstack.release.caches import Caches


class Catalogue:
    def __init__(self, caches: Caches) -> None:
        self._conan = caches.own
        self._options: dict[str, dict[str, list[str]]] = {}
        self.versions = {name: versions(name) for name in package_names()}
        self.recipes = caches.recipes

    def reference(self, text: str) -> str:
        """Validate NAME or NAME/VERSION, and fill in the default version if there is none."""
        name, _, version = text.rstrip("/").partition("/")
        if name not in self.versions:
            raise Failure(f"'{text}' is not one of our packages: {', '.join(self.versions)}.")
        version = listed_as(name, version)
        if version and version not in self.versions[name]:
            listed = ", ".join(self.versions[name][::-1])
            raise Failure(f"'{text}' is not listed. {name} has {listed}.")
        return f"{name}/{version}" if version else default_reference(name)

    def candidates(self, text: str) -> list[str]:
        """The references that could satisfy the request, in order of preference."""
        default, name = self.reference(text), text.rstrip("/")
        if name not in self.versions:
            return [default]
        order = [default.partition("/")[2], *self.versions[name][::-1]]
        if name == "onednn":
            # Prefer a binary to a long build. The SYCL builds, a gigabyte each, come last.
            plain = [build["version"] for build in index.cpu_onednn_builds()][::-1]
            order = [*plain, index.source_onednn(), *index.sycl_onednn()[::-1]]
        return [f"{name}/{version}" for version in dict.fromkeys(order)]

    def options(self, text: str) -> dict[str, list[str]]:
        """Each option of a package, with all its values."""
        if text not in self._options:
            folder = self.recipes[self.reference(text)].folder
            defined = self._conan.run("inspect", folder, "--no-remote", "--lockfile=")
            self._options[text] = {
                option: [str(value) for value in values]
                for option, values in defined["options_definitions"].items()
            }
        return self._options[text]
