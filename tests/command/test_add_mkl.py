"""`mxstack add-mkl`, in a copy of the checkout."""

import pytest
import yaml

from support.home import ROOT, Home, copy_checkout

# A real release that the recipe does not list. Intel published no static libraries of it.
RELEASE = "2026.2.2"
FILES = ("recipes/mkl/conandata.yml", "recipes/mkl/config.yml")


@pytest.fixture
def copy(tmp_path):
    return Home(tmp_path / "home", root=copy_checkout(tmp_path / "checkout"))


def assert_unchanged(copy):
    for name in FILES:
        assert (copy.root / name).read_bytes() == (ROOT / name).read_bytes()


def test_what_is_no_new_release_changes_nothing(copy):
    for version, message in {
        "2026.2.0": "has mkl/2026.2.0 already",
        "latest; ls": "is not a release of MKL",
        "2026.9.9": "cannot get mkl 2026.9.9 for Linux",
    }.items():
        done = copy.mxstack("add-mkl", version, check=False)
        assert (done.returncode, message in done.stderr) == (1, True), done.log
        assert_unchanged(copy)


@pytest.mark.full("command")
def test_a_release_is_added_only_if_its_smoke_tests_pass(copy):
    main = copy.root / "recipes/mkl/test_package/main.c"
    working = main.read_text()
    main.write_text("int main(void) { return 1; }\n")
    assert copy.mxstack("add-mkl", RELEASE, check=False).returncode == 1
    assert_unchanged(copy)
    assert RELEASE not in copy.conan("list", "mkl").stdout

    main.write_text(working)
    done = copy.mxstack("add-mkl", RELEASE)
    assert done.log.count("mkl test passed") == 4
    assert f"mkl: {RELEASE[:6]}" in done.log
    assert "smoke test passed" in done.log
    old, new = (
        yaml.safe_load((top / FILES[0]).read_text())["sources"] for top in (ROOT, copy.root)
    )
    assert {"mkl", "mkl-devel", "mkl-include"} <= set(new.pop(RELEASE)["Windows"])
    assert new == old
    static = copy.conan("install", f"--requires=mkl/{RELEASE}", "-o=*:shared=False", check=False)
    assert f"no static libraries of {RELEASE}" in static.log
