"""Real Conan servers on loopback. Both have the users `writer` and `reader`."""

import os
import secrets
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import requests

from release.rig import tools
from support.home import run

PASSWORD = "s3cret-Pa55_word"
# The second of each is the account that docs/publishing.md names.
WRITERS, READERS = ("writer", "publisher"), ("reader", "colleague")
# Shared, so that one login serves every repository, as on one Artifactory.
SECRET = secrets.token_hex(32)
CONAN_SERVER_CONF = """\
[server]
jwt_secret: {secret}
jwt_expire_minutes: 120
ssl_enabled: False
port: {port}
public_port:
host_name: 127.0.0.1
authorize_timeout: 1800
disk_storage_path: ./data
disk_authorize_timeout: 1800
updown_secret: {secret}
[write_permissions]
*/*@*/*: {writers}
[read_permissions]
*/*@*/*: ?
[users]
{users}
"""
# The conan_server command would listen on every interface.
LAUNCH = """\
import sys
from conans.server.launcher import ServerLauncher
ServerLauncher(server_dir=sys.argv[1]).server.run(host="127.0.0.1")
"""
GITEA_CONF = """\
RUN_USER = {user}
WORK_PATH = {folder}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(command, port, folder, env=None):
    log = folder / "server.log"
    with (
        log.open("w") as stream,
        subprocess.Popen(command, stdout=stream, stderr=stream, cwd=folder, env=env) as process,
    ):
        try:
            for _ in range(1200):
                assert process.poll() is None, log.read_text()
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
            yield
        finally:
            process.kill()


class ConanServer:
    def __init__(self, folder, port):
        self.url, self.data = f"http://127.0.0.1:{port}", folder / "data"

    def empty(self):
        shutil.rmtree(self.data, ignore_errors=True)
        self.data.mkdir()
        return self

    def files(self):
        """What it stores of recipes and packages, by path."""
        return {
            file.relative_to(self.data).as_posix(): file
            for file in sorted(self.data.rglob("*"))
            if file.is_file() and not file.name.startswith("revisions.txt")
        }

    def content(self):
        return {name: file.read_bytes() for name, file in self.files().items()}

    def file(self, pattern):
        [found] = self.data.rglob(pattern)
        return found


@contextmanager
def conan_server(folder):
    port = free_port()
    users = "\n".join(f"{user}: {PASSWORD}" for user in (*WRITERS, *READERS))
    conf = CONAN_SERVER_CONF.format(
        secret=SECRET, port=port, writers=", ".join(WRITERS), users=users
    )
    (folder / "server.conf").write_text(conf)
    with serving([tools.conan_server_python(), "-I", "-c", LAUNCH, folder], port, folder):
        yield ConanServer(folder, port)


class Gitea:
    def __init__(self, port):
        self.base = f"http://127.0.0.1:{port}"

    def registry(self):
        """The URL of a new, empty registry that only `writer` may write to."""
        owner = f"team{secrets.token_hex(4)}"
        login = ("writer", PASSWORD)
        made = requests.post(f"{self.base}/api/v1/orgs", json={"username": owner}, auth=login)
        made.raise_for_status()
        return f"{self.base}/api/packages/{owner}/conan"


@contextmanager
def gitea(folder):
    port, conf = free_port(), folder / "app.ini"
    conf.write_text(GITEA_CONF.format(user=folder.owner(), folder=folder, port=port))
    command = (tools.conda_program("gitea"), "--config", conf, "--work-path", folder)
    env = {**os.environ, "HOME": str(folder), "USER": folder.owner()}
    run(*command, "migrate", env=env, cwd=folder)
    for user in ("writer", "reader"):
        login = (f"--username={user}", f"--password={PASSWORD}", f"--email={user}@example.com")
        create = ("admin", "user", "create", "--must-change-password=false")
        run(*command, *create, *login, env=env, cwd=folder)
    with serving([*command, "web"], port, folder, env):
        yield Gitea(port)
