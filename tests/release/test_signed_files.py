"""promote, with the files on a server removed, added, changed or swapped after the signing."""

import shutil
from contextlib import contextmanager

import pytest

from release.rig.artifactory import COMMUNITY, PRO, Artifactory
from release.rig.site import PROMOTE, TBB

ways = pytest.mark.parametrize("licence", [COMMUNITY, PRO], ids=["download", "copy"])
ADDED = (
    "extra.txt",
    ".hidden",
    "conanfile.py.orig",
    "metadata/extra.txt",
    "metadata/mxstack/extra.txt",
    "metadata/sign/extra.txt",
)


@pytest.fixture
def servers(sample, second_server, licence):
    with Artifactory(licence, staging=sample.server, release=second_server) as started:
        yield started


@pytest.fixture
def manager(site, servers):
    return site(staging=servers.url("staging"), release=servers.url("release"))


@contextmanager
def holding(file, content):
    """For a while the file has this content, or with None does not exist."""

    def put(data):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True) if data is None else file.write_bytes(data)

    before = file.read_bytes() if file.exists() else None
    put(content)
    yield
    put(before)


def faults(sample):
    """Each file gone, changed, and swapped for its namesake; and each kind of new file."""
    for folder, other in ((sample.recipe, sample.package), (sample.package, sample.recipe)):
        for file in sorted(file for file in folder.rglob("*") if file.is_file()):
            yield file, None
            yield file, file.read_bytes() + b" "
            namesake = other / file.relative_to(folder)
            if namesake.exists() and namesake.read_bytes() != file.read_bytes():
                yield file, namesake.read_bytes()
        yield from ((folder / name, b"unsigned") for name in ADDED)


@ways
def test_what_the_first_release_signed_is_promoted(manager, sample, second_server):
    manager.call(*PROMOTE, "--lockfile", sample.lockfile, "--trust", sample.key)
    assert second_server.content() == sample.server.content()


@pytest.mark.full("release")
def test_what_the_first_release_wrote_is_installed_and_planned(site, sample):
    colleague = site(team=sample.server.url).trusting(sample.key)
    colleague.consume("mkl/0.1")
    plan = colleague.call("matrix", sample.matrix, "-pr=linux-gcc", "--dry-run")
    assert "0 refused" in plan and "mxnet-core/0.1.0" in plan


@ways
def test_a_removed_sbom_or_a_file_beside_it_is_refused(manager, sample, second_server):
    folder = sample.package / "metadata/mxstack"
    for name, content in (("sbom.cdx.json", None), ("extra.json", b"{}")):
        with holding(folder / name, content):
            assert name in manager.refusal(*PROMOTE, "--trust", sample.key)
        assert not second_server.files()


@ways
@pytest.mark.full("release")
def test_any_fault_is_refused_before_anything_is_written(manager, sample, second_server):
    for file, content in list(faults(sample)):
        print(file, content)
        with holding(file, content):
            manager.refusal(*PROMOTE, "--trust", sample.key)
        assert not second_server.files()


@ways
@pytest.mark.full("release")
def test_with_no_key_the_files_must_still_fit_their_list(manager, sample, second_server):
    for name in ("mxstack/sbom.cdx.json", "sign/mxstack-statement.json"):
        with holding(sample.package / "metadata" / name, None):
            assert name in manager.refusal(*PROMOTE)
    with holding(sample.package / "metadata/notes.txt", b"Added with `conan upload -m`."):
        assert "metadata/notes.txt" in manager.call(*PROMOTE)
        assert second_server.file("notes.txt")


@pytest.mark.parametrize("licence", [COMMUNITY])
def test_no_recipe_is_run(manager, sample, tmp_path):
    with (sample.recipe / "conanfile.py").open("a") as recipe:
        recipe.write(f"open({str(tmp_path / 'ran')!r}, 'w')\n")
    assert "changed after it was signed" in manager.refusal(*PROMOTE, "--trust", sample.key)
    assert not (tmp_path / "ran").exists()


@ways
@pytest.mark.full("release")
def test_a_stray_file_in_the_target(manager, servers, sample, second_server):
    stray = second_server.data / sample.package.relative_to(sample.server.data) / "metadata/stray"
    listing = {"files": {"metadata/stray": {}}}
    # Gitea lists the files of a revision that is not whole, and conan_server does not.
    servers.spoil("/release/.*/packages/.*files$", lambda e: e.answer(200, listing), times=1)
    with holding(stray, b"unsigned"):
        assert "metadata/stray" in manager.refusal(*PROMOTE, "--trust", sample.key)
        assert list(second_server.files().values()) == [stray]
        assert "metadata/stray" in manager.refusal(*PROMOTE, "--trust", sample.key)


@pytest.mark.parametrize("licence", [PRO])
def test_a_change_between_the_check_and_the_copy(manager, servers, sample, second_server):
    def change_first(exchange):
        (sample.package / "conan_package.tgz").write_bytes(b"changed")
        servers.handle(exchange)

    servers.spoil("POST .*conan_package", change_first, times=1)
    assert "changed" in manager.refusal(*PROMOTE, "--trust", sample.key)
    assert not list(second_server.data.rglob("package/*/*/conanmanifest.txt"))


@pytest.mark.parametrize("licence", [COMMUNITY])
@pytest.mark.full("release")
def test_the_homes_own_plugin_checks_what_is_downloaded(manager, sample, keys):
    assert "No trusted key signed" in manager.trusting(keys.stranger).refusal(*PROMOTE)


@pytest.mark.full("release")
def test_publish_signs_all_that_it_uploads(site, built, server, second_server, keys):
    publisher = site(built, staging=server.url, release=second_server.url)
    [metadata] = publisher.folder.glob("p/b/*/d/metadata")
    with holding(metadata / "logs/hook.txt", b"A hook's."), holding(metadata / "sign/old", b"Old."):
        publisher.call("publish", TBB, "--to=staging", "--key", keys.private)
    publisher.call(*PROMOTE, "--trust", keys.public)
    assert second_server.file("hook.txt")

    server.file("sbom.cdx.json").unlink()
    again = publisher.refusal("publish", TBB, "--to=staging", "--key", keys.private)
    assert "sbom.cdx.json" in again


@pytest.mark.parametrize(
    ("name", "content"), [("conan_export.tgz", None), ("metadata/mxstack/extra.txt", b"unsigned")]
)
@pytest.mark.full("release")
def test_a_colleagues_conan_refuses_what_it_can_see(site, sample, name, content):
    colleague = site(team=sample.server.url)
    plugin = colleague.folder / "extensions/plugins/sign"
    shutil.copytree(colleague.root / "ci/mxstack/release/sign", plugin)
    key = holding(plugin / "trusted/team.pem", sample.key.read_bytes())
    with key, holding(sample.recipe / name, content):
        done = colleague.conan("download", "mkl/0.1", "-r=team", "-m=*", check=False)
    assert done.returncode and f"{name.removeprefix('metadata/')} of mkl/0.1" in done.log
