"""What a colleague's plain Conan does with a package that is not as it was signed."""

import hashlib
import json
import shutil

import pytest

from mxstack.project import package_names
from mxstack.release.sign import sign
from release.rig.site import TBB


def test_the_plugin_guards_every_package_of_ours():
    assert sorted(sign.PACKAGES + sign.REPLACED) == package_names()


def test_a_package_changed_after_signing(site, stocked, keys):
    colleague = site(team=stocked.url).trusting(keys.public)
    archive = stocked.file("conan_package.tgz")
    original = archive.read_bytes()
    archive.write_bytes(original + b"\0")
    assert "Checksum mismatch" in colleague.consume(TBB, check=False).log

    manifest = archive.parent / "metadata/sign/pkgsign-manifest.json"
    listed = manifest.read_text()
    old, new = (hashlib.sha256(data).hexdigest() for data in (original, original + b"\0"))
    manifest.write_text(listed.replace(old, new))
    assert "changed after it was signed" in colleague.consume(TBB, check=False).log

    archive.write_bytes(original)
    manifest.write_text(listed)
    colleague.consume(TBB)


@pytest.mark.full("release")
def test_another_key_is_not_trusted(site, stocked, keys):
    colleague = site(team=stocked.url).trusting(keys.stranger)
    assert "No trusted key signed" in colleague.consume(TBB, check=False).log


@pytest.mark.full("release")
def test_a_signed_package_cannot_stand_in_for_another(site, stocked, keys):
    package = stocked.file("conan_package.tgz").parent
    index = package.parent / "revisions.txt"
    shutil.move(package, package.with_name("0" * 32))
    index.write_text(json.dumps({"revisions": [{"revision": "0" * 32, "time": 1}]}))
    colleague = site(team=stocked.url).trusting(keys.public)
    assert "has the signature of" in colleague.consume(TBB, check=False).log
