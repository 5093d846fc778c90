import os
import re
import sys

import pytest

from release.rig.site import TBB
from support.home import ROOT, copy_checkout, run
from support.strays import leaked, scatter

# A namespace whose only network device is a loopback that is down.
NO_NETWORK = ("unshare", "--user", "--map-root-user", "--net")


def offline(mirror, *arguments, check=True):
    """Run on a machine with no network, no Conan home, no download cache and none of our tools."""
    machine = mirror.parent / "machine"
    env = {"HOME": str(machine), "PATH": "/usr/bin:/bin", "PIP_CONFIG_FILE": os.devnull}
    command = (os.path.realpath(sys.executable), mirror / "offline.py", *arguments)
    return run(*NO_NETWORK, *command, env=env, check=check)


def test_a_mirror_holds_the_pinned_inputs_and_no_stray_file_and_notices_damage(site, tmp_path):
    mirror, machine = tmp_path / "mirror", site(root=scatter(copy_checkout(tmp_path / "checkout")))
    machine.mxstack("mirror", TBB, "mxnet-headers", "--system=Windows", "--to", mirror)
    assert not leaked(mirror) + leaked(machine.folder)
    assert os.access(mirror / "source/mxstack", os.X_OK)
    names = sorted(file.name.partition("-")[0] for file in mirror.glob("downloads/*/*"))
    assert names == ["mxnet", "tbb", "tbb_devel"]
    assert list(mirror.glob("tools/conan-*.whl"))
    (mirror / "source/common/wheels.py").write_text("")
    next(mirror.glob("downloads/*/tbb-*")).unlink()
    log = offline(mirror, "build", check=False).log
    assert "wheels.py has changed" in log and ".whl is missing" in log


@pytest.mark.full("release")
def test_a_machine_with_no_network_builds_the_stack(site, tmp_path):
    print(site().mxstack("mirror", "--to", tmp_path / "first").stdout)
    mirror = (tmp_path / "first").rename(tmp_path / "the mirror")
    pins = "".join(file.read_text() for file in ROOT.glob("recipes/**/conandata.yml"))
    missing = set(re.findall(r"\b[0-9a-f]{64}\b", pins)) - {
        f.name for f in mirror.glob("downloads/*")
    }
    # The tests take oneDNN's source from Debian alone.
    assert missing == set(re.findall(r"url: .*\n +sha256: (\w+)", pins))
    for profile in ("linux-gcc", "windows-msvc"):
        log = offline(mirror, "build", f"-pr={profile}").log
        assert "smoke test passed" in log and "Asked = built" in log
