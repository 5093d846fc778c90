"""`mxstack add-onednn`, in a copy of the checkout, with archives served on this machine."""

import pytest
import yaml

from support.home import ROOT, Home, copy_checkout, run
from support.loopback import served
from support.onednn import QUICK, altered_source, pack
from support.versions import SOURCE, SOURCE_VERSION

FILES = ("recipes/onednn/conandata.yml", "recipes/onednn/config.yml")
HASH = "ab" * 32


@pytest.fixture
def copy(tmp_path):
    return Home(tmp_path / "home", root=copy_checkout(tmp_path / "checkout"))


def assert_refused(copy, message, version, url, sha256, *more):
    done = copy.mxstack("add-onednn", version, "--url", url, "--sha256", sha256, *more, check=False)
    assert (done.returncode, message in done.stderr) == (1, True), done.log
    assert "Traceback" not in done.log and "hunter2" not in done.log
    for name in FILES:
        assert (copy.root / name).read_bytes() == (ROOT / name).read_bytes()
    assert not (copy.folder / "mxstack-trials").exists()


def test_what_is_no_new_release_changes_nothing(copy, tmp_path):
    url = (tmp_path / "none.tar.gz").as_uri()
    assert_refused(copy, "is listed already", SOURCE_VERSION, url, HASH)
    assert_refused(copy, "is not a version of oneDNN 3", "3.8; ls", url, HASH)
    assert_refused(copy, "64 hexadecimal digits", "3.99.0", url, "abc")
    assert_refused(copy, "must start with https://", "3.99.0", "onednn.tar.gz", HASH)
    assert_refused(copy, "holds a login", "3.99.0", "http://me:hunter2@127.0.0.1/a.tgz", HASH)


@pytest.mark.full("command")
def test_a_wrong_archive_or_request_is_found_before_the_build(copy, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other/CMakeLists.txt").write_text('set(PROJECT_VERSION "3.1.0")\n')
    name, sha256 = pack(tmp_path / "other", "zip")
    with served(tmp_path) as url:
        assert_refused(copy, f"Not found: {url}", "3.99.0", f"{url}/none.zip", sha256)
        assert_refused(copy, "wrong sha256", "3.99.0", f"{url}/{name}", HASH)
        assert_refused(copy, "holds oneDNN 3.1.0, not 3.99.0", "3.99.0", f"{url}/{name}", sha256)
        assert_refused(copy, "Did you mean 'isa'?", "3.99.0", f"{url}/{name}", sha256, "-o=is=avx2")


@pytest.mark.full("fork")
def test_a_fork_is_built_as_upstream_has_it_and_taken_only_by_name(copy, tmp_path):
    source = altered_source(copy, tmp_path / "fork")
    # Two files of one row of units.cmake now define the same name.
    for name in ("bfloat16", "cache_blob_id"):
        with (source / f"src/common/{name}.cpp").open("a") as file:
            file.write("\n[[maybe_unused]] static int only_in_the_fork = 1;\n")
    with (source / "src/common/dnnl_debug.cpp").open("a") as file:
        file.write('\nextern "C" DNNL_API int team_answer() { return 42; }\n')
    name, sha256 = pack(source, "gztar")
    version = f"{SOURCE_VERSION}-team.1"
    with served(tmp_path) as url:
        done = copy.mxstack(
            "add-onednn", version, f"--url={url}/{name}", f"--sha256={sha256.upper()}", *QUICK
        )
    assert "onednn test passed" in done.log and "smoke test passed" in done.log
    assert "/units/" not in done.log
    assert f"The default from source is {SOURCE}." in done.stdout
    entry = yaml.safe_load((copy.root / FILES[0]).read_text())["sources"][version]
    assert entry == {"upstream": {"url": f"{url}/{name}", "sha256": sha256}}

    # The server has gone, so only the trial's own build can serve.
    installed = copy.install(f"onednn/{version}", tmp_path / "use", "--update", *QUICK)
    assert "team_answer" in run("nm", "-D", installed.package("onednn") / "lib/libdnnl.so").stdout
    assert (
        f"onednn: {SOURCE_VERSION}"
        in copy.mxstack("build", "-v", f"-o=onednn_version={version}", *QUICK).log
    )
