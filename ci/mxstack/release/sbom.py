"""Writes a graph as a CycloneDX 1.6 SBOM, with the purls and CPEs that scanners match."""

import json
import re
import time
import uuid
from collections.abc import Mapping
from datetime import datetime, timezone
from typing import Any
from urllib.parse import quote, urlencode

from mxstack.graph import Graph, Package
from mxstack.project import SHARED_ONLY, VERSION

INTEL, OURS = "Intel Corporation", "mxstack"
# The vendor and the product, for the packages that have a CPE.
CPES = {
    "intel-mpi": "intel:mpi_library",
    "intel-tbb": "intel:threading_building_blocks",
    "mkl": "intel:math_kernel_library",
    "mxnet-headers": "apache:mxnet",
    "onednn": "intel:oneapi_deep_neural_network",
}
# The wheels that an MKL package does not use, by the value of its option `shared`.
UNUSED_BY_MKL = {"True": ("mkl-static",), "False": ("mkl", "mkl-devel")}
WITH_CODE = ("mkl", "mkl-static")
ONEDNN = "https://github.com/uxlfoundation/oneDNN/"
Json = dict[str, Any]


def purl(kind: str, name: str, version: str, **qualifiers: str) -> str:
    query = urlencode(sorted(qualifiers.items()), quote_via=quote, safe=":")
    return f"pkg:{kind}/{name}@{quote(version, safe='')}?{query}".rstrip("?")


def download(name: str, version: str, address: str, sha256: str, supplier: str) -> Json:
    return {
        "type": "library",
        "name": name,
        "version": version,
        "purl": address,
        "supplier": {"name": supplier},
        "hashes": [{"alg": "SHA-256", "content": sha256}],
    }


def wheel(pin: str, sha256: str, release: str, supplier: str) -> Json:
    name, _, version = pin.partition("==")
    version = version or release
    return download(name, version, purl("pypi", name, version), sha256, supplier)


def conda_package(file: str, sha256: str) -> Json:
    name, version, build = file.rsplit("-", 2)
    address = purl("conda", name, version, build=build, channel="conda-forge", subdir="linux-64")
    return download(name, version, address, sha256, "conda-forge")


def sources(version: str, pinned: Json) -> list[Json]:
    """List both source archives, since either may have been used. A fork is named by its URL."""
    url, sha256 = pinned["upstream"]["url"], pinned["upstream"]["sha256"]
    if url.startswith(ONEDNN):
        tag = url.rpartition("/")[2].removesuffix(".tar.gz").removesuffix(".zip")
        address, supplier = purl("github", "uxlfoundation/onednn", tag), "UXL Foundation"
    else:
        address, supplier = purl("generic", "onednn", version, download_url=url), url
    found = [download("onednn", version, address, sha256, supplier)]
    if debian := pinned.get("debian"):
        address = purl("deb", "debian/onednn", version, arch="source", distro=debian["suite"])
        found.append(download("onednn", version, address, debian["sha256"], "Debian"))
    return found


def upstream(package: Package) -> list[Json]:
    """The pinned downloads that a package is made from, the one with its code first."""
    version, system = package.item.version, package.settings.get("os")
    pinned = package.json.get("conandata", {}).get("sources", {}).get(version) or {}
    if "upstream" in pinned and package.is_compiled:
        return sources(version, pinned)
    if "builds" in pinned:
        wanted = (system, package.options["threading"])
        [files] = (b["files"] for b in pinned["builds"] if (b["os"], b["threading"]) == wanted)
    elif "Linux" in pinned:
        # MXNet's headers come out of one system's wheel.
        files = pinned.get(system, pinned["Linux"])
        files = files | (pinned["sycl"] if package.options.get("sycl") == "True" else {})
        unused = UNUSED_BY_MKL.get(package.options.get("shared", ""), ())
        files = {name: digest for name, digest in files.items() if name not in unused}
    else:
        files = pinned
    if "Linux" not in pinned and "release" not in pinned:
        return [conda_package(name, digest) for name, digest in files.items()]
    supplier = "The Apache Software Foundation" if package.name == "mxnet-headers" else INTEL
    order = sorted(files, key=lambda n: (n not in WITH_CODE, n != package.name, "devel" in n))
    release = pinned.get("release", version.removesuffix(SHARED_ONLY))
    return [wheel(name, files[name], release, supplier) for name in order]


def own_name(package: Package) -> str:
    item = package.item
    return f"pkg:conan/{item.name}@{item.version}?rrev={item.revision}&package_id={item.package_id}"


def component(package: Package, conf: Json) -> Json:
    item, recipe = package.item, package.json
    downloads = upstream(package)
    # A recipe revision is the MD5 of the list of its sources' hashes.
    itself = {
        "purl": purl("conan", item.name, item.version),
        "supplier": {"name": OURS},
        "hashes": [{"alg": "MD5", "content": item.revision}],
    }
    if item.name == "mkl" and conf.get("user.mxstack:mkl_root"):
        # The files come from a local installation, so the wheels' hashes do not apply.
        downloads = []
        itself |= {"purl": purl("generic", "intel/mkl", item.version), "supplier": {"name": INTEL}}
    made = {
        **(downloads[0] if downloads else itself),
        "type": "library",
        "bom-ref": own_name(package),
        "name": item.name,
        "version": item.version,
        "description": recipe["description"] or "",
        "licenses": [{"expression": recipe["license"]}],
    }
    if downloads:
        made["pedigree"] = {"ancestors": downloads}
    if embedded := recipe.get("conandata", {}).get("embedded", {}).get(item.version):
        made["components"] = [conda_package(name, digest) for name, digest in embedded.items()]
    if item.name in CPES:
        release = item.version.removesuffix(SHARED_ONLY)
        made["cpe"] = f"cpe:2.3:a:{CPES[item.name]}:{release}:*:*:*:*:*:*:*"
    if recipe["homepage"]:
        made["externalReferences"] = [{"type": "website", "url": recipe["homepage"]}]
    return made


def of(graph: Graph, host: Mapping[str, Any], lockfile: bytes = b"") -> bytes:
    """With a lockfile it is reproducible: it has the date of that file's newest recipe."""
    dates = [float(each) for each in re.findall(rb'%(\d{1,10})[.\d]*"', lockfile)]
    date = datetime.fromtimestamp(max(dates, default=time.time()), timezone.utc)
    subject = {"type": "library", "name": " ".join(top.item.reference for top in graph.tops)}
    document = {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {
            "timestamp": f"{date:%Y-%m-%dT%H:%M:%SZ}",
            "tools": {"components": [{"type": "application", "name": OURS, "version": VERSION}]},
            "component": {**subject, "bom-ref": "subject"},
        },
        "components": [component(package, host["conf"]) for package in graph.packages],
        "dependencies": [
            {"ref": name, "dependsOn": [own_name(need) for need in needs if need.for_host]}
            for name, needs in (
                ("subject", graph.tops),
                *((own_name(package), package.requires) for package in graph.packages),
            )
        ],
    }
    serial = uuid.uuid5(uuid.NAMESPACE_URL, json.dumps(document))
    return json.dumps({**document, "serialNumber": serial.urn}, indent=2).encode()
