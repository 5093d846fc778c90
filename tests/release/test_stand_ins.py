"""What Linux compiles for MSVC is never taken for the real thing, and the real thing serves it."""

import json

import pytest

from support.home import copy_checkout, options

CORE, MSVC = "mxnet-core/0.1.0", "-pr=windows-msvc"
ALONE = [MSVC, *options("mxnet-core", with_mkl=False, with_onednn=False)]
# The same profile, as Conan reads it on Windows.
ON_WINDOWS = ("-s:b=os=Windows", "-c=user.mxstack:stand_in=")
# No cl.exe is to be had, so this core compiles nothing. Its ids are those of the real recipe.
HOLLOW = """
    def generate(self): pass
    def build(self): pass
    def package(self): Path(self.package_folder, "by.txt").write_text(str(self.settings_build.os))
"""


@pytest.fixture(scope="module")
def hollow(tmp_path_factory):
    checkout = copy_checkout(tmp_path_factory.mktemp("hollow"))
    with (checkout / "recipes/mxnet-core/conanfile.py").open("a") as recipe:
        recipe.write(HOLLOW)
    return checkout


def create_and_upload(machine, *arguments):
    machine.create("mxnet-headers", "--test-folder=", *arguments)
    machine.create("mxnet-core", "--test-folder=", *ALONE, *arguments)
    machine.conan("upload", "*", "-r=team", "--confirm")


def builder_of(machine, *arguments):
    install = ("install", f"--requires={CORE}", *ALONE, "--format=json", *arguments)
    done = machine.conan(*install, check=False)
    if done.returncode:
        assert "Missing prebuilt package" in done.log, done.log
        return None
    folder = json.loads(done.stdout)["graph"]["nodes"]["1"]["package_folder"]
    return (machine.folder / folder / "by.txt").read_text()


def test_after_a_plain_upload_windows_does_not_get_it(site, server, hollow):
    create_and_upload(site(root=hollow, team=server.url))
    assert builder_of(site(team=server.url)) == "Linux"
    assert builder_of(site(team=server.url), *ON_WINDOWS) is None


@pytest.mark.parametrize("standard", ["17", "20"])
def test_a_real_one_from_a_remote_serves_on_linux(site, server, hollow, standard):
    windows = site(root=hollow, team=server.url)
    create_and_upload(windows, *ON_WINDOWS, f"-s=compiler.cppstd={standard}")
    assert builder_of(site(team=server.url)) == "Windows"
    assert builder_of(site(team=server.url), "--build=missing") == "Windows"


def test_the_matrix_plans_the_real_ones_and_leaves_them_to_windows(site, tmp_path):
    machine = site()
    entry = {"package": "mxnet-core", "profiles": "windows-msvc"}
    entry["options"] = {"with_mkl": False, "onednn_version": "source"}
    (tmp_path / "matrix.yml").write_text(json.dumps({"builds": entry}))
    plan = machine.mxstack("matrix", tmp_path / "matrix.yml").stdout
    machine.mxstack("setup")
    asked = options("mxnet-core", **entry["options"])
    graph = ("graph", "info", f"--requires={CORE}", MSVC, *asked, "--format=json")
    for arguments, planned in ((ON_WINDOWS, True), ((), False)):
        nodes = json.loads(machine.conan(*graph, *arguments).stdout)["graph"]["nodes"].values()
        for node in (node for node in nodes if node["name"] in ("mxnet-core", "onednn")):
            left = f":{node['package_id'][:12]}: Here {node['name']} would be built with clang-cl"
            assert (left in plan) == planned
