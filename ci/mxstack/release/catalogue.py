"""Our packages, with their versions and options."""

from mxstack.errors import Failure
from mxstack.helpers import index
from mxstack.items import Item
from mxstack.project import default_reference, listed_as, package_names, versions
from mxstack.release import pins
from mxstack.release.caches import Caches
from mxstack.release.exports import Recipe


class Catalogue:
    def __init__(self, caches: Caches) -> None:
        self._conan = caches.own
        self._options: dict[str, dict[str, list[str]]] = {}
        self.versions = {name: versions(name) for name in package_names()}
        self.recipes = caches.recipes
        self._namespace = caches.namespace
        # What a lockfile or the command line pins, which may be a version that we no longer list.
        pinned = (each.reference for each in caches.pinned if each.reference in caches.available)
        self._pinned = [each for each in pinned if pins.namespace_of(each) == self._namespace]

    def _pins_of(self, name: str) -> list[str]:
        return [each for each in self._pinned if each.startswith(f"{name}/")]

    def reference(self, text: str) -> str:
        """Validate NAME or NAME/VERSION, and fill in the version, user and channel."""
        name, _, version = pins.plain(text).partition("/")
        if name not in self.versions:
            raise Failure(f"'{text}' is not one of our packages: {', '.join(self.versions)}.")
        for pinned in self._pins_of(name):
            if version in ("", Item(pinned, "").version):
                return pinned
        version = listed_as(name, version)
        if version and version not in self.versions[name]:
            listed = ", ".join(self.versions[name][::-1])
            raise Failure(f"'{text}' is not listed. {name} has {listed}.")
        return (f"{name}/{version}" if version else default_reference(name)) + self._namespace

    def recipe(self, text: str) -> Recipe:
        """The checkout's recipe for a reference; for an unlisted version, that of the default."""
        reference = self.reference(text)
        default = default_reference(reference.partition("/")[0]) + self._namespace
        return self.recipes.get(reference) or self.recipes[default]

    def candidates(self, text: str) -> list[str]:
        """The references that could satisfy the request, in order of preference."""
        default, name = self.reference(text), pins.plain(text)
        if name not in self.versions or self._pins_of(name):
            return [default]
        order = [Item(default, "").version, *self.versions[name][::-1]]
        if name == "onednn":
            # Prefer a binary to a long build. The SYCL builds, a gigabyte each, come last.
            plain = [build["version"] for build in index.cpu_onednn_builds()][::-1]
            order = [*plain, index.source_onednn(), *index.sycl_onednn()[::-1]]
        return [f"{name}/{version}{self._namespace}" for version in dict.fromkeys(order)]

    def options(self, text: str) -> dict[str, list[str]]:
        """Each option of a package, with all its values."""
        if text not in self._options:
            folder = self.recipe(text).folder
            defined = self._conan.run("inspect", folder, "--no-remote", "--lockfile=")
            self._options[text] = {
                option: [str(value) for value in values]
                for option, values in defined["options_definitions"].items()
            }
        return self._options[text]
