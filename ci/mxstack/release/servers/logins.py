"""The user's login for a remote, from the places that Conan's documentation names."""

import getpass
import json
import os
import platform
import sqlite3
import sys
from contextlib import closing, suppress
from typing import Any, NamedTuple

from jinja2 import Template, TemplateError

from mxstack.conan import Conan
from mxstack.errors import Failure
from mxstack.release import inputs, plugins


class Login(NamedTuple):
    user: str
    password: str

    def for_requests(self) -> tuple[bytes, bytes]:
        return self.user.encode(), self.password.encode()


def suffix(name: str) -> str:
    return name.replace("-", "_").upper()


def cure(name: str) -> str:
    return f"Set CONAN_LOGIN_USERNAME_{suffix(name)} and CONAN_PASSWORD_{suffix(name)}."


def from_file(conan: Conan, name: str) -> tuple[str, str] | None:
    file = conan.home / "credentials.json"
    if not file.exists():
        return None
    try:
        text = Template(inputs.read(file).decode("utf-8-sig")).render(os=os, platform=platform)
        listed = {e["remote"]: (e["user"], e["password"]) for e in json.loads(text)["credentials"]}
    except (TemplateError, ValueError, KeyError, TypeError) as error:
        # The error's own text may quote a password.
        raise Failure(
            f"{file} is not in Conan's documented format ({type(error).__name__})."
        ) from None
    return listed.get(name)


def given(conan: Conan, remote: Any) -> Login | None:
    """Look up credentials in Conan's order: the auth plugin, credentials.json, the environment.

    An empty variable counts as unset, because that is how CI systems pass an undefined secret.
    """
    plugin = conan.home / "extensions/plugins/auth_remote.py"
    found = plugins.call(plugin, "auth_remote_plugin", remote, user=None)
    if not (found and all(found)):
        found = from_file(conan, remote.name) or [
            os.environ.get(f"{variable}_{suffix(remote.name)}") or os.environ.get(variable)
            for variable in ("CONAN_LOGIN_USERNAME", "CONAN_PASSWORD")
        ]
    return Login(*map(str, found)) if all(found) else None


def asked(conan: Conan, name: str) -> Login | None:
    if not sys.stdin.isatty() or conan.conf("core:non_interactive", kind=bool):
        return None
    with suppress(EOFError):
        return Login(input(f"User for {name}: "), getpass.getpass())
    return None


def earlier_token(conan: Conan, url: str) -> str | None:
    """The token that `conan remote login` stored.

    No Conan command prints it, so this reads Conan's private database. If a later Conan stores it
    elsewhere, the user is asked to log in.
    """
    address = f"{(conan.home / '.conan.db').as_uri()}?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as stored:
        for (token,) in stored.execute("SELECT token FROM users_remotes WHERE remote_url=?", [url]):
            return str(token) if token else None
    return None
