"""The SBOM of every kind of package, against CycloneDX's schema and against the downloads."""

import hashlib
import json

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from packageurl import PackageURL

from mxstack.project import CACHE, package_names
from release.rig.site import TBB
from support import versions


def components(file):
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(file.read_text()) is None
    sbom = json.loads(file.read_text())
    known = {each["bom-ref"] for each in sbom["components"]}
    assert {ref for each in sbom["dependencies"] for ref in each["dependsOn"]} == known
    for each in sbom["components"]:
        assert each["supplier"]["name"] and each["licenses"] and each["hashes"]
        assert PackageURL.from_string(each["purl"]).to_string() == each["purl"]
    return sbom["components"]


def recorded(site, server, folder, *arguments):
    site(team=server.url).call(
        "publish", *arguments, "--to=team", "--recipes-only", "--records", folder
    )
    return {
        f"{each['name']}/{each['version']}": each
        for file in folder.glob("*.cdx.json")
        for each in components(file)
    }


def test_a_hash_is_that_of_the_download(stocked):
    [tbb] = components(stocked.file("sbom.cdx.json"))
    version = TBB.partition("/")[2]
    assert tbb["purl"] == f"pkg:pypi/tbb@{version}"
    assert tbb["cpe"].startswith(f"cpe:2.3:a:intel:threading_building_blocks:{version}:")
    for download in (tbb, *tbb["pedigree"]["ancestors"]):
        [wheel] = (CACHE / "downloads" / download["hashes"][0]["content"]).iterdir()
        assert hashlib.sha256(wheel.read_bytes()).hexdigest() == wheel.parent.name
        name = PackageURL.from_string(download["purl"]).name.replace("-", "_")
        assert wheel.name.startswith(f"{name}-{version}-") and "linux" in wheel.name


def test_the_default_stack(site, server, tmp_path):
    found = recorded(site, server, tmp_path / "records", "-o=mkl/*:shared=False")
    assert {name: each["purl"].partition("@")[0] for name, each in found.items()} == {
        "mxnet-core/0.1.0": "pkg:conan/mxnet-core",
        "mxnet-headers/1.9.1": "pkg:pypi/mxnet",
        versions.MKL: "pkg:pypi/mkl-static",
        versions.NEWEST: "pkg:conda/onednn",
    }
    embedded = [each["purl"].partition("@")[0] for each in found["mxnet-core/0.1.0"]["components"]]
    assert embedded == ["pkg:conda/rapidjson", "pkg:conda/xxhash"]


@pytest.mark.full("release")
def test_every_package_and_every_origin_of_onednn(site, server, tmp_path):
    others = (versions.INTELS, "onednn/3.9.1", versions.NEWEST)
    found = recorded(site, server, tmp_path / "records", *package_names(), *others)
    assert {name.partition("/")[0] for name in found} == set(package_names())
    assert found[versions.SOURCE]["purl"].startswith("pkg:github/uxlfoundation/onednn@v")
    assert found[versions.INTELS]["purl"] == "pkg:pypi/onednn-cpu-gomp@2023.2.0"
    for name, each in found.items():
        assert not any(part in each["purl"] for part in ("devel", "include")), name
