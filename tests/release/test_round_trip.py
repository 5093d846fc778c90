"""Publish from one home, and install into an empty one that may build nothing."""

import json
import time

import pytest

from release.rig.servers import PASSWORD
from release.rig.site import TBB
from support import versions
from support.home import ROOT

CORE = "mxnet-core/0.1.0"
# From Linux the core for MSVC is a stand-in, so only what is beneath it can be published.
ONEDNN, MKL = versions.INTELS, versions.MKL


def timed(what, action):
    start = time.monotonic()
    done = action()
    sizes = [line for line in done.stdout.splitlines() if line.startswith("Uploaded")]
    print(f"{what}: {time.monotonic() - start:.0f} s", *sizes)
    return done


def round_trip(publisher, colleague, for_windows, *flags):
    linux = ("publish", "--to=team", "-pr=linux-gcc", *flags)
    windows = ("publish", *for_windows, "--to=team", "-pr=windows-msvc", *flags)
    timed("publish for Linux", lambda: publisher.mxstack(*linux))
    timed("publish for Windows", lambda: publisher.mxstack(*windows))
    assert "Nothing to upload" in timed("publish again", lambda: publisher.mxstack(*linux)).stdout

    # Neither Intel's downloads nor the recipe index is within the colleague's reach.
    colleague.env |= {"CONAN_LOGIN_USERNAME": "reader", "PIP_NO_INDEX": "1"}
    colleague.configure(f"user.mxstack:download_cache={colleague.folder / 'none'}")
    timed("install for Linux", lambda: colleague.consume(CORE, arguments=["-pr=linux-gcc"]))
    arguments = ["-pr=windows-msvc", "--format=json"]
    done = timed(
        "install for Windows", lambda: colleague.consume(*for_windows, arguments=arguments)
    )
    nodes = list(json.loads(done.stdout)["graph"]["nodes"].values())[1:]
    assert {node["binary"] for node in nodes} == {"Download"}
    for node in nodes:
        facts = colleague.mxstack("inspect", f"{node['name']}:{node['package_id']}").stdout
        assert "Windows" in facts

    builds = f"-c=tools.cmake.cmake_layout:test_folder={colleague.folder / 'smoke'}"
    smoke = ("test", ROOT / "test_package", CORE, "-pr=linux-gcc", "--build=never", "-nr", builds)
    assert "smoke test passed" in colleague.conan(*smoke).log


@pytest.mark.full("release")
@pytest.mark.parametrize("for_windows", [[ONEDNN], [ONEDNN, MKL]], ids=["onednn", "onednn-and-mkl"])
def test_the_stack_through_conan_server_signed(real_site, site, server, keys, for_windows):
    colleague = site(team=server.url).trusting(keys.public)
    round_trip(real_site(team=server.url), colleague, for_windows, "--key", keys.private)

    evidence = server.file("mxnet-core/*/_/_/*/package/*/*/metadata/mxstack")
    sbom = json.loads((evidence / "sbom.cdx.json").read_text())
    names = {"mxnet-core", "mxnet-headers", "mkl", "onednn"}
    assert sbom["bomFormat"] == "CycloneDX"
    assert {component["name"] for component in sbom["components"]} == names
    colleague.consume(CORE, arguments=["-pr=linux-gcc", f"--lockfile={evidence / 'conan.lock'}"])
    receipts = [json.loads(file.read_text()) for file in server.data.rglob("check.json")]
    assert [receipt["smoke_test"] for receipt in receipts] == ["passed"] * (4 + len(for_windows))
    small = [file for file in server.files().values() if file.suffix != ".tgz"]
    secret = keys.private.read_text().splitlines()[1]
    assert not [f for f in small for s in (PASSWORD, secret) if s.encode() in f.read_bytes()]


@pytest.mark.full("release")
def test_the_stack_through_gitea(real_site, site, gitea):
    url = gitea.registry()
    round_trip(real_site(team=url), site(team=url), [ONEDNN, MKL], "--no-metadata")


def test_gitea_takes_no_metadata_so_the_records_go_to_a_folder(site, built, gitea, tmp_path):
    url = gitea.registry()
    publisher = site(built, team=url)
    assert "pass --no-metadata" in publisher.fails("publish", TBB, "--to=team")
    records = tmp_path / "records"
    publisher.mxstack("publish", TBB, "--to=team", "--no-metadata", "--records", records)
    site(team=url).consume(TBB, arguments=[f"--lockfile={records / 'conan.lock'}"])
    [sbom] = records.glob("*.cdx.json")
    assert json.loads(sbom.read_text())["components"][0]["name"] == "intel-tbb"
