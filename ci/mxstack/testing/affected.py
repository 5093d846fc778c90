"""Which groups of slow tests a changed file can affect.

A file affects the groups that it is marked with, and all that its users affect. A user imports the
file, or is a test, a page or a profile that names it. A file without a rule or a user affects
every group.
"""

import re
from collections import defaultdict
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from mxstack.testing import changes, sources
from mxstack.testing.groups import FILES_ON_THE_OLDEST, GROUPS, OLDEST

ALL = frozenset(GROUPS)
ON_MKL_ALONE = {"cluster", "netlib", "numpy", "projects", "versions"}
ON_ONEDNN_ALONE = {"units", "untrimmed"}
WITH_THE_CORE = ALL - ON_MKL_ALONE - ON_ONEDNN_ALONE - {"onednn"}
# These list, resolve or publish every recipe.
WITH_ANY_RECIPE = frozenset({"command", "conans", "mkl", "promises", "release", "stack", "tools"})
# What Conan builds for a test cannot be read from it. The first prefix that matches counts.
BUILT_BY = {
    ("engine/", "test_package/", "recipes/mxnet-core/", "recipes/mxnet-headers/"): WITH_THE_CORE,
    (
        *("recipes/onednn/sycl/", "recipes/intel-dpcpp/"),
        *("recipes/intel-opencl-rt/", "recipes/intel-sycl-rt/"),
    ): WITH_ANY_RECIPE | {"sycl"},
    ("recipes/onednn/",): ALL - ON_MKL_ALONE,
    ("recipes/mkl/",): ALL - ON_ONEDNN_ALONE - {"arm", "macos"},
    ("recipes/intel-mpi/",): WITH_ANY_RECIPE | {"cluster"},
    (
        *("recipes/fftw/", "recipes/mkl-fftw/", "recipes/openblas/", "recipes/mkl-openblas/"),
    ): WITH_ANY_RECIPE | ON_MKL_ALONE,
    ("recipes/",): ALL,
}
# No package is built from these, so they affect only the tests and pages that name them.
NATIVE_TESTS = "engine/tests"
# Where Python finds the modules that are imported by their full names.
IMPORT_ROOTS = ("", "ci/", "tests/")
# Tests take these by a name: the path's next part, or for a profile all the rest.
NAMED = re.compile(
    r"(?:tests/consumers|examples|profiles/from-linux)/([^/]+)|profiles/(.+)"
    r"|ci/mxstack/commands/(?!__init__)(\w+)\.py"
)


def is_test(name: str) -> bool:
    return name.startswith("tests/") and fnmatchcase(PurePosixPath(name).name, "test_*.py")


def is_page(name: str) -> bool:
    return name.endswith(".md")


def module_files(dotted: str) -> list[str]:
    """The files that importing this name would run, if they exist."""
    parts = dotted.split(".")
    stems = ["/".join(parts[: length + 1]) for length in range(len(parts))]
    endings = (".py", "/__init__.py")
    return [root + stem + end for root in IMPORT_ROOTS for stem in stems for end in endings]


class Checkout:
    def __init__(self, root: Path) -> None:
        self.sources = {
            name: sources.read(root, name)
            for name in changes.present(root)
            if name.endswith((".py", ".md")) or name.startswith(("profiles/", "tests/consumers/"))
        }
        self.importers = defaultdict(set)
        for name, source in self.sources.items():
            for dotted in source.imports:
                for file in module_files(dotted):
                    self.importers[file].add(name)

    def under(self, *prefixes: str) -> set[str]:
        return {name for name in self.sources if name.startswith(prefixes)}

    def naming(self, pattern: str, among: set[str]) -> set[str]:
        search = re.compile(pattern).search
        return {name for name in among if any(map(search, self.sources[name].strings))}

    def readers(self, page: str) -> set[str]:
        """The tests that have its path, its folder's, or a pattern for it."""
        folder = page.rpartition("/")[0]
        places = {page, folder, f"{folder}/"} - {"", "/"}
        return {
            name
            for name in self.under("tests/")
            for text in self.sources[name].strings
            if text in places or (is_page(text) and "*" in text and fnmatchcase(page, text))
        }

    def users_by_name(self, name: str) -> set[str]:
        tests, pages = self.under("tests/"), set(filter(is_page, self.sources))
        if name.startswith(NATIVE_TESTS):
            return self.naming(NATIVE_TESTS, tests | pages)
        if not (match := NAMED.match(name)):
            return set()
        if command := match[3]:
            word = command.replace("_", "-")
            return self.naming(rf"^{word}$|mxstack {word}\b", tests | pages)
        word = re.escape(match[1] or match[2])
        if name.startswith("tests/"):
            return self.naming(rf"(?:^|consumers/|\.\./){word}(?![\w-])", tests)
        if name.startswith("profiles/from-linux/"):
            return self.naming(rf"/{word}(?![\w-])", self.under("profiles/"))
        return self.naming(rf"\b{word}(?![\w-])", tests | pages | self.under("profiles/"))

    def users(self, name: str) -> set[str]:
        if is_page(name):
            return self.readers(name)
        found = self.importers[name] | self.users_by_name(name)
        parts = name.split("/")
        if parts[0] == "tests" and not is_test(name):
            # A conftest.py, a script or data: any test of that part of the suite may use it.
            area = "tests/" if name == "tests/conftest.py" else f"tests/{parts[1]}/"
            found |= set(filter(is_test, self.under(area)))
        return found - {name}

    def own_groups(self, name: str) -> frozenset[str] | None:
        """None where only its users can tell."""
        if is_page(name):
            return frozenset()
        if name.startswith(NATIVE_TESTS):
            return None
        if is_test(name):
            marks = self.sources[name].marks if name in self.sources else set()
            return ALL & (marks | {OLDEST} if name in FILES_ON_THE_OLDEST else marks)
        return next(
            (groups for starts, groups in BUILT_BY.items() if name.startswith(starts)), None
        )

    def groups(self, changed: str) -> frozenset[str]:
        found: frozenset[str] = frozenset()
        seen, waiting = {changed}, [changed]
        while waiting and found != ALL:
            name = waiting.pop()
            own, users = self.own_groups(name), self.users(name)
            if own is None and not users:
                return ALL
            found |= own or frozenset()
            waiting += users - seen
            seen |= users
        return found


def groups(root: Path, changed: list[str]) -> dict[str, list[str]]:
    """Each group that can be affected, with the changed files that are the reason."""
    checkout = Checkout(root)
    reach = {name: checkout.groups(name) for name in changed}
    reasons = {group: [name for name in changed if group in reach[name]] for group in GROUPS}
    return {group: names for group, names in reasons.items() if names}
