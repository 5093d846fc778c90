"""The commands of the guide in docs/publishing.md, run in a shell against a mock Artifactory."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from release.rig.artifactory import COMMUNITY, PRO, Artifactory
from release.rig.servers import PASSWORD
from release.rig.site import TBB
from support.home import ROOT, Home

GUIDE = (ROOT / "docs/publishing.md").read_text().split("\n## ")[1]
slow = pytest.mark.full("release")


def follow(script, home, folder):
    env = {name: value for name, value in home.env.items() if not name.startswith("CONAN_LOGIN")}
    env.pop("CONAN_PASSWORD", None)
    done = subprocess.run(
        ["bash", "-ec", script],
        input=f"{PASSWORD}\n",
        env=env,
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0 and PASSWORD not in done.stdout, done.stdout
    return done.stdout


@pytest.mark.parametrize(
    ("licence", "package"),
    [
        pytest.param(COMMUNITY, TBB, id="community-tbb"),
        pytest.param(PRO, TBB, id="pro-tbb", marks=slow),
        pytest.param(COMMUNITY, None, id="community-as-typed", marks=slow),
        pytest.param(PRO, None, id="pro-as-typed", marks=slow),
    ],
)
def test_the_guide(site, server, second_server, tmp_path, request, licence, package):
    fixture = request.getfixturevalue
    publisher = site(fixture("built")) if package else fixture("real_site")()
    colleague = Home(tmp_path / "colleague", index=False)
    (tmp_path / ".venv").symlink_to(Path(sys.executable).parents[1])
    (tmp_path / "ci").symlink_to(publisher.root / "ci")
    (tmp_path / "mxstack").write_text('#!/bin/sh\nexec .venv/bin/python -P -m mxstack "$@"\n')
    (tmp_path / "mxstack").chmod(0o755)
    shutil.copy(ROOT / "profiles/linux-gcc", tmp_path)

    repositories = {"conan-staging": server, "conan-release": second_server}
    with Artifactory(licence, hidden=True, **repositories) as artifactory:
        text = GUIDE.replace("https://artifactory.example.com", artifactory.address)
        text = text.replace("~/", "./")
        if package:
            text = text.replace("mxstack publish", f"mxstack publish {package}")
            text = text.replace("mxnet-core/0.1.0", package)
        *publishing, install, trust = re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
        log = follow("".join(publishing), publisher, tmp_path)
        # Conan would ask for the password on a terminal.
        typed = "read -r CONAN_PASSWORD && export CONAN_PASSWORD\n"
        installed = follow(typed + trust + install, colleague, tmp_path)

    assert "Recorded the build info" in log and ("on the server" in log) == (licence == PRO)
    assert second_server.content() == server.content()
    assert "Checksum verified for file conan_package.tgz" in installed
    assert (tmp_path / "conan_toolchain.cmake").exists()
