"""A team member's machine: a Conan home with the team's remotes, and a login."""

import argparse
import importlib
import io
import json
import os
import shutil
from contextlib import redirect_stdout
from unittest.mock import patch

import pytest

from mxstack.errors import Failure
from release.rig.servers import PASSWORD
from support import versions
from support.home import ROOT, Home

TBB, OPENMP = versions.TBB, versions.OPENMP
PROMOTE = ("promote", "--from=staging", "--to=release")
CONF = "core.gzip:compresslevel=1\ncore.net.http:max_retries=1\ncore.download:retry_wait=0\n"


class Site(Home):
    def __init__(self, folder, template, root=ROOT, **remotes):
        """A copy of the template's home, since setting one up takes seconds."""
        shutil.copytree(template.folder, folder, symlinks=True)
        self.folder, self.root = folder, root
        self.env = {**template.env, "CONAN_HOME": str(folder), "PYTHONPATH": str(root / "ci")}
        self.env |= {"CONAN_LOGIN_USERNAME": "writer", "CONAN_PASSWORD": PASSWORD}
        listed = [{"name": name, "url": url, "verify_ssl": True} for name, url in remotes.items()]
        (folder / "remotes.json").write_text(json.dumps({"remotes": listed}))
        self.configure(CONF)

    def configure(self, line):
        with (self.folder / "global.conf").open("a") as conf:
            conf.write(f"{line}\n")
        return self

    def sharing(self, home):
        """Use the packages that another home has built."""
        return self.configure(f"core.cache:storage_path={home.folder / 'p'}")

    def trusting(self, public_key):
        """As docs/publishing.md tells a colleague to."""
        target = "extensions/plugins/sign"
        self.conan("config", "install", self.root / "ci/mxstack/release/sign", "-tf", target)
        (self.folder / target / "trusted").mkdir()
        shutil.copy(public_key, self.folder / target / "trusted")
        return self

    def fails(self, *arguments, **kwargs):
        """The log of a command that must fail with a message, and show no secret."""
        done = self.mxstack(*arguments, check=False, **kwargs)
        assert done.returncode == 1, done.log
        assert "Traceback" not in done.log and PASSWORD not in done.log, done.log
        print(done.stderr.rpartition("mxstack: ")[2])
        return done.log

    def call(self, command, *arguments):
        """What a command prints when it runs in this process, which saves a second of imports."""
        module = importlib.import_module(f"mxstack.commands.{command}")
        parser = argparse.ArgumentParser()
        module.arguments(parser)
        with patch.dict(os.environ, self.env, clear=True), redirect_stdout(io.StringIO()) as output:
            module.run(parser.parse_args(list(map(str, arguments))))
        return output.getvalue()

    def refusal(self, *arguments):
        """The message of a `call` that must fail."""
        with pytest.raises(Failure) as failure:
            self.call(*arguments)
        return str(failure.value)

    def consume(self, *references, arguments=(), check=True):
        """Install with plain Conan, building nothing."""
        requires = (f"--requires={reference}" for reference in references)
        return self.conan("install", *requires, "--build=never", *arguments, check=check)

    def latest(self, reference, remote):
        listed = self.conan("list", f"{reference}#latest", "-r", remote, "--format=json").stdout
        return next(iter(json.loads(listed)[remote][reference]["revisions"]))
