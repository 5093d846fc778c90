"""Conan's Python API, and the only place that reaches under it.

A plan asks Conan about hundreds of graphs, and its command line takes half a second to start.
The private names used here belong to the version of Conan that pyproject.toml pins.
"""

import io
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from conan.api.conan_api import ConanAPI
from conan.errors import ConanException
from conan.internal.api.remotes.localdb import LocalDB
from conan.internal.errors import AuthenticationException, ForbiddenException, NotFoundException
from conan.internal.model.conf import ConfDefinition
from conan.internal.rest.file_downloader import FileDownloader
from conan.internal.rest.remote_credentials import RemoteCredentials
from conan.internal.rest.rest_client_v2 import JWTAuth
from requests import Response

from mxstack.conan import hint
from mxstack.errors import Failure
from mxstack.release import answers
from mxstack.request import CONAN_CENTER

RETRIES = 4
LONGEST_WAIT = 60
NotFound, Forbidden, Unauthorized = NotFoundException, ForbiddenException, AuthenticationException


class Log(io.StringIO):
    """Holds what Conan prints, and lets through only the progress of a large file."""

    def write(self, text: str) -> int:
        if sys.__stderr__ and re.search(r"(Upload|Download).*\d%", text):
            sys.__stderr__.write(text)
        return super().write(text)


@contextmanager
def quietly() -> Iterator[Log]:
    with redirect_stderr(Log()) as log:
        yield log


@contextmanager
def conan_errors() -> Iterator[None]:
    try:
        yield
    except ConanException as error:
        raise Failure(f"{error}{hint(str(error))}") from error


class Session:
    def __init__(self, *, home: Path | None = None, storage: Path | None = None) -> None:
        """`storage` replaces the home's package cache, and keeps its remotes and plugins."""
        with quietly():
            self.api: Any = ConanAPI(str(home) if home else None)
        self.home = Path(self.api.home_folder)
        conf = self.api.config.get
        # Requests are retried below, so Conan's own second round would only multiply the limit.
        confs = ["core.upload:retry=0"]
        if conf("core:compresslevel") is None and conf("core.gzip:compresslevel") is None:
            confs.append("core.gzip:compresslevel=6")
        if not sys.stdin.isatty():
            confs.append("core:non_interactive=True")
        if storage:
            confs.append(f"core.cache:storage_path={storage.as_posix()}")
        self._helpers = self.api._api_helpers
        self._helpers.set_core_confs(confs)
        self.storage = Path(self._helpers.cache.store)
        self.retries = conf("core.net.http:max_retries", default=RETRIES, check_type=int)
        # A `requests` session that has the user's proxies, certificates and timeout.
        self.http: Any = self._helpers.requester
        self._refused: set[str] = set()
        self._send, self.http._call_method = self.http._call_method, self._send_guarded
        for adapter in self.http._http_requester.adapters.values():
            # Conan gives up at once on a 429, and waits only a tenth of a second after a 5xx.
            adapter.max_retries = answers.Retries(
                total=self.retries,
                status_forcelist=(429, 500, 502, 503, 504),
                allowed_methods=None,
                backoff_factor=1,
                backoff_max=LONGEST_WAIT,
                retry_after_max=LONGEST_WAIT,
                raise_on_status=False,
            )

    def _send_guarded(self, method: str, url: str, **options: Any) -> Any:
        hooks = {"response": [self._end_login_loop, partial(answers.bound, url)]}
        return self._send(method, url, hooks=hooks, **options)

    def _end_login_loop(self, response: Response, **_: object) -> None:
        """Gitea answers 401 to a user who may not write, and Conan would log in again for ever."""
        if response.status_code != 401:
            self._refused.discard(response.url)
        elif str(response.request.headers.get("Authorization")).startswith("Bearer"):
            if response.url in self._refused:
                response.status_code = 403
            self._refused.add(response.url)

    def remotes(self, names: Sequence[str] = ()) -> list[Any]:
        """The remotes to take binaries from: those named, or all but ConanCenter."""
        remotes = self.api.remotes.list(list(names) or None)
        return [remote for remote in remotes if names or remote.name != CONAN_CENTER]

    def export(self, conanfile: Path, version: str) -> tuple[Any, Any]:
        """The reference and the loaded recipe, whose sources are then in the cache too."""
        with quietly():
            ref, recipe = self.api.export.export(str(conanfile), version=version)
        sources = self._sources(ref)
        # A revision that once came from a remote has no sources, and an export leaves it so.
        if not sources.exists() and (recipe.exports_sources or hasattr(recipe, "export_sources")):
            with (
                TemporaryDirectory(dir=self.storage, ignore_cleanup_errors=True) as storage,
                quietly(),
            ):
                scratch = Session(home=self.home, storage=Path(storage))
                scratch.api.export.export(str(conanfile), version=version)
                scratch._sources(ref).rename(sources)
        return ref, recipe

    def _sources(self, ref: Any) -> Path:
        return Path(self._helpers.cache.recipe_layout(ref).export_sources())

    def metadata(self, package: Any) -> Path:
        """The public call refuses to name this folder after `conan cache clean` has removed it."""
        return Path(self._helpers.cache.pkg_layout(package).metadata())

    def download(self, remote: Any, url: str, file: Path) -> None:
        conf = partial(self.api.config.get, check_type=int)
        FileDownloader(self.http).download(
            url,
            str(file),
            retry=conf("core.download:retry", default=2),
            retry_wait=conf("core.download:retry_wait", default=1),
            verify_ssl=remote.verify_ssl,
            auth=JWTAuth(self.token(remote)),
            overwrite=True,
        )

    def verify(self, item: Any, folder: Path, files: Mapping[str, Path]) -> None:
        """Ask the home's signing plugin, if it has one, as Conan does after a download."""
        own = {name: str(file) for name, file in files.items() if not name.startswith("metadata/")}
        self._helpers.remote_manager._signer.verify(
            item, str(folder), str(folder / "metadata"), own
        )

    def token(self, remote: Any) -> str | None:
        """What the server gave Conan at the last login."""
        token: str | None = LocalDB(str(self.home)).get_login(remote.url)[1]
        return token

    def password(self, remote: Any) -> tuple[str, str] | None:
        """The user and password from wherever Conan looks for them, short of asking."""
        conf = ConfDefinition()
        conf.update("core:non_interactive", True)
        try:
            with quietly():
                user, password, _ = RemoteCredentials(str(self.home), conf).auth(remote)
        except ConanException:
            return None
        # CI systems give a secret that nobody has set as an empty variable.
        return (user, password) if password else None
