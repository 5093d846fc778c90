"""The table in docs/platforms.md drives these tests, so it cannot claim more than they do."""

import json
import re

import pytest

from release.rig.tools import pip_programs
from support.home import ROOT, options

PAGE = (ROOT / "docs/platforms.md").read_text()
SECTION = PAGE.partition("\n## What is tested\n")[2].partition("\n## ")[0]
ROWS = re.findall(r"(?m)^\| `([\w-]+)` +\|(.*)\|$", SECTION)
CELLS = {profile: [cell.strip(" `") for cell in cells.split("|")] for profile, cells in ROWS}
TABLE = {
    profile: dict(zip(("mkl", "onednn", "mxnet-core"), cells, strict=False))
    for profile, cells in CELLS.items()
}
RUN, BUILT, RESOLVED, REFUSED = "built and run", "built, not run", "resolved only", "refused"
SLOW = {
    profile: pytest.mark.full(group) for profile, (*_, group) in CELLS.items() if group != "Default"
}


def where(package, level):
    """The profiles that have this level, each in the test group that the table gives it."""
    profiles = (profile for profile, row in TABLE.items() if row[package] == level)
    return [pytest.param(profile, marks=SLOW.get(profile, ())) for profile in profiles]


def test_the_table_has_every_profile_and_nothing_that_is_not_tested():
    assert set(TABLE) == {file.name for file in (ROOT / "profiles").iterdir() if file.is_file()}
    for row in TABLE.values():
        assert set(row.values()) <= {RUN, BUILT, RESOLVED, REFUSED}
        assert REFUSED not in (row["onednn"], row["mxnet-core"])
        assert (row["mxnet-core"] == RUN) == (RUN in row.values())
        if row["mxnet-core"] == RUN:
            assert RESOLVED not in row.values()


@pytest.mark.parametrize("profile", TABLE)
def test_the_stack_resolves_with_onednn_on(home, profile):
    graph = home.conan("graph", "info", "--requires=mxnet-core/0.1.0", "-pr", profile, "-f=json")
    nodes = {node["name"]: node for node in json.loads(graph.stdout)["graph"]["nodes"].values()}
    assert not [node["info_invalid"] for node in nodes.values() if node["info_invalid"]]
    assert nodes["mxnet-core"]["options"]["with_onednn"] == "True"
    assert "onednn" in nodes
    assert ("mkl" in nodes) == (TABLE[profile]["mkl"] != REFUSED)


@pytest.mark.parametrize("profile", where("mxnet-core", RUN))
def test_the_stack_is_built_and_run(home, profile):
    # The build machine's own flags, which no other compiler must see.
    env = {"CXXFLAGS": "-msse4.1", "CFLAGS": "-msse4.1", "ONEDNN_VERBOSE": "1"}
    done = home.mxstack("build", "-v", "-pr", profile, env=env)
    assert "smoke test passed" in done.log
    assert re.search(r"exec,cpu,convolution", done.log)
    assert ("1: mkl: off" in done.log) == (TABLE[profile]["mkl"] == REFUSED)
    system = "Windows" if profile.startswith("windows") else "Linux"
    assert ("A stand-in" in done.stdout) == profile.startswith("windows-msvc")
    arch = "armv8" if profile.endswith("armv8") else "x86_64"
    facts = {tuple(row.split()[-3:]) for row in done.stdout.splitlines()}
    assert {fact for fact in facts if fact[:1] in (("os",), ("arch",))} == {
        ("os", system, system),
        ("arch", arch, arch),
    }


@pytest.mark.parametrize("profile", where("mxnet-core", BUILT))
def test_the_stack_is_built_and_linked_but_never_published(home, profile):
    missing = home.mxstack("build", "-pr", profile, check=False).stderr
    [pin] = re.findall(r"`pip install (.*)`", missing)
    env = {"PATH": f"{home.env['PATH']}:{pip_programs(pin)}"}
    done = home.mxstack("build", "-v", "-pr", profile, env=env)
    assert "Built target smoke" in done.log and "smoke test passed" not in done.log
    for name in ("onednn", "mxnet-core"):
        reports = json.loads(home.mxstack("inspect", name, "-f=json").stdout)
        [built] = (report["built"] for report in reports if report["asked"]["os"] == "Macos")
        assert (built["os"], built["arch"], built["threading"]) == ("Macos", "armv8", "sequential")
    assert built["with_onednn"] == "True"
    plan = home.mxstack("matrix", "-pr", profile, env=env).stdout
    assert re.search("Left for another machine: onednn.*in place of Apple's", plan)


@pytest.mark.parametrize("profile", where("mxnet-core", RESOLVED))
def test_what_is_only_resolved_says_why_it_cannot_be_built_here(home, profile):
    done = home.mxstack("build", "-pr", profile, check=False)
    assert "target's own system" in done.stderr
    assert "Building" not in done.stdout


@pytest.mark.parametrize(
    ("profile", "with_mkl", "with_onednn"),
    [
        ("linux-armv8", False, False),
        ("windows-mingw", True, False),
        pytest.param("windows-mingw", False, False, marks=pytest.mark.full("mingw")),
        pytest.param("windows-mingw", False, True, marks=pytest.mark.full("mingw")),
    ],
)
def test_the_other_back_ends_of_a_cross_build(home, profile, with_mkl, with_onednn):
    asked = options("mxnet-core", with_mkl=with_mkl, with_onednn=with_onednn)
    log = home.create("mxnet-core", "-pr", profile, *asked).log
    assert ("1: mkl: off" in log, "1: onednn: off" in log) == (not with_mkl, not with_onednn)
    assert "smoke test passed" in log
