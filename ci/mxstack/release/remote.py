"""A Conan server: what it has, how to write to it, and what its errors mean."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote, urlsplit

from conan.api.model import ListPattern, PkgReference, RecipeReference
from conan.errors import ConanException
from requests import RequestException

from mxstack.errors import Failure
from mxstack.project import package_names
from mxstack.release import items
from mxstack.release.items import Item
from mxstack.release.session import Forbidden, NotFound, Session, Unauthorized, quietly

MAX_FILES = 1000
# What the reading of an answer raises when a part is missing or of another type.
MISSHAPEN = (ValueError, LookupError, TypeError, AttributeError)
T = TypeVar("T")


class Remote:
    def __init__(self, session: Session, name: str) -> None:
        known = {remote.name: remote for remote in session.api.remotes.list()}
        if name not in known:
            raise Failure(f"no remote '{name}' is enabled. Add it: `conan remote add {name} URL`.")
        self.session, self.name, self.conan = session, name, known[name]
        self.url: str = self.conan.url.rstrip("/")
        if "://" not in self.url:
            raise Failure(f"the remote {name} is a folder, not a server.")
        if "@" in urlsplit(self.url).netloc:
            raise Failure(
                f"the URL of {name} holds credentials, which logs would show. Take them out with "
                f"`conan remote update`. {self._credentials_cure}"
            )

    @property
    def _credentials_cure(self) -> str:
        suffix = self.name.replace("-", "_").upper()
        return f"Set CONAN_LOGIN_USERNAME_{suffix} and CONAN_PASSWORD_{suffix}."

    def _explain(self, error: Exception, log: str) -> str:
        # An upload's exception says only which file failed; the cause is in the log.
        logged = re.findall(r"Error uploading file: .*?, '(.*)'", log, re.DOTALL)
        cause = logged[-1] if logged else str(error)
        tries = f"Gave up after {self.session.retries + 1} tries; run this again to go on."
        _, password = self.session.password(self.conan) or ("", "")
        if "interactive mode disabled" in cause or (
            isinstance(error, Unauthorized) and not password
        ):
            return f"it needs a login, and has no valid one. {self._credentials_cure}"
        if isinstance(error, Unauthorized):
            return f"it refused the user or the password. {self._credentials_cure}"
        if isinstance(error, Forbidden):
            return "this user has no right to do that. Ask the server's administrator."
        if "timed out" in cause:
            return f"it timed out (the conf core.net.http:timeout sets the limit). {tries}"
        if status := re.search(r"(?:^|Server exception |Error )(429|50[0234])\b", cause):
            return f"it answered {status[1]}. {tries}"
        if cause.startswith("405") and "/api/conan/" in self.url:
            return (
                "the repository takes no upload. Name a local one, or a virtual one that has a "
                "default deployment repository."
            )
        if isinstance(error, MISSHAPEN) and not isinstance(error, RequestException):
            cause = f"its answer is not as expected: {cause}"
        for secret in (password, self.session.token(self.conan)):
            cause = cause.replace(secret, "***") if secret else cause
        return " ".join(cause.split())[:600] or "it refused, and gave no reason."

    @contextmanager
    def doing(self, what: str) -> Iterator[None]:
        with quietly() as log:
            try:
                yield
            except (ConanException, RequestException, *MISSHAPEN) as error:
                reason = self._explain(error, log.getvalue())
                raise Failure(f"{self.name}: could not {what}: {reason}") from error

    def log_in(self) -> None:
        """Credentials that are given now win over the token of an earlier login."""
        with self.doing("log in"):
            if given := self.session.password(self.conan):
                self.session.api.remotes.user_login(self.conan, *given)
            else:
                self.session.api.remotes.user_auth(self.conan, force=True)

    def log_in_if_given(self) -> None:
        """Conan waits for a 401, but Artifactory may show a stranger an empty repository."""
        if not self.session.password(self.conan):
            return
        try:
            self.log_in()
        except Failure as failure:
            # CONAN_PASSWORD is every remote's, also that of a public one which has no such user.
            if not (isinstance(failure.__cause__, Unauthorized) and self._shows_ours()):
                raise
            print(f"{failure} Going on with what it shows without.", file=sys.stderr)

    def _shows_ours(self) -> bool:
        with suppress(Failure):
            return any(self.select(f"{name}/*#latest") for name in package_names())
        return False

    def hint_at_login(self) -> str:
        """For when something is not found."""
        if self.session.token(self.conan):
            return ""
        return f" It may hide packages from those who are not logged in. {self._credentials_cure}"

    def _logged_in(self, request: Callable[[], T]) -> T:
        """Conan does the same for its own requests: a token may expire in a long run."""
        try:
            return request()
        except Unauthorized:
            self.log_in()
            return request()

    def select(self, pattern: str) -> list[Item]:
        """The recipe revisions that a pattern of `conan list` matches."""
        with self.doing(f"list {pattern}"), suppress(NotFound):
            found = self.session.api.list.select(ListPattern(pattern), remote=self.conan)
            return [recipe for recipe, _ in found.items()]
        return []

    def package_ids(self, recipe: Item) -> list[str]:
        with self.doing(f"list the binaries of {items.label(recipe)}"), suppress(NotFound):
            pattern = ListPattern(f"{recipe.repr_notime()}:*")
            found = self.session.api.list.select(pattern, remote=self.conan)
            return sorted(found.recipe_dict(recipe)["packages"])
        return []

    def revisions(self, item: Item) -> list[Item]:
        """Every revision of this recipe, or of this package id, the latest first."""
        listing = self.session.api.list
        with self.doing(f"list {items.label(item)}"), suppress(NotFound):
            if items.is_package(item):
                bare = PkgReference(item.ref, item.package_id)
                return list(listing.package_revisions(bare, self.conan))
            return list(listing.recipe_revisions(RecipeReference.loads(str(item)), self.conan))
        return []

    def _files_url(self, item: Item) -> str:
        ref = items.recipe_of(item)
        parts = [ref.name, ref.version, ref.user or "_", ref.channel or "_"]
        parts += ["revisions", ref.revision]
        if items.is_package(item):
            parts += ["packages", item.package_id, "revisions", item.revision]
        return f"{self.url}/v2/conans/{'/'.join(quote(str(p), safe='') for p in parts)}/files"

    def files(self, item: Item) -> list[str]:
        """The names of an item's files. Conan reads this list, but has no command to show it."""

        def request() -> list[str]:
            token = self.session.token(self.conan)
            response = self.session.http.get(
                self._files_url(item),
                headers={"Authorization": f"Bearer {token}"} if token else {},
                verify=self.conan.verify_ssl,
            )
            if response.status_code == 404:
                return []
            if response.status_code == 401:
                raise Unauthorized(response.reason)
            response.raise_for_status()
            return [name.replace("\\", "/") for name in response.json()["files"]]

        with self.doing(f"list the files of {items.label(item)}"):
            names = self._logged_in(request)
            if len(names) > MAX_FILES:
                raise ConanException(f"it has more than the limit of {MAX_FILES}.")
            if odd := [
                name for name in names if not (items.is_inside(name) and name.isprintable())
            ]:
                raise ConanException(f"{odd[0]!r} cannot be the name of one.")
        # Artifactory keeps these two for itself in each repository.
        return [name for name in names if name not in (".timestamp", "index.json")]

    def is_whole(self, item: Item) -> bool:
        """Gitea lists a revision from its first file on, and Conan would then never finish it."""
        names = self.files(item)
        needed = (
            ("conaninfo.txt", "conan_package.") if items.is_package(item) else ("conanfile.py",)
        )
        return all(any(n.startswith(start) for n in names) for start in (items.MANIFEST, *needed))

    def has(self, item: Item) -> bool:
        return item in self.revisions(item) and self.is_whole(item)

    def is_superseded(self, recipe: Item) -> bool:
        return recipe in self.revisions(recipe)[1:] and self.is_whole(recipe)

    def revives(self, item: Item) -> bool:
        """Gitea dates a recipe revision by its newest file, those of its binaries included."""
        gitea = re.search(r"/api/packages/[^/]+/conan$", self.url)
        return bool(gitea) and items.is_package(item) and self.is_superseded(item.ref)

    def binary(self, package: Item) -> Item | None:
        """The revision that consumers get for this package id, if it is whole."""
        latest = self.revisions(package)[:1]
        return latest[0] if latest and self.is_whole(latest[0]) else None

    def fetch(self, item: Item, names: Iterable[str], folder: Path) -> dict[str, Path]:
        """These files as they are. Conan's own download skips some, and unpacks the others."""
        files = {name: folder / name for name in names}
        for name, file in files.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            url = f"{self._files_url(item)}/{quote(name)}"
            with self.doing(f"download {name} of {items.label(item)}"):
                self._logged_in(partial(self.session.download, self.conan, url, file))
        return files

    def put(self, item: Item, name: str, file: Path) -> None:
        """One file a call: given several, Conan sends the manifest even if the archive failed."""
        listed = items.package_list([item])
        items.entry(listed, item).update(upload=True, files={quote(name): str(file)})
        with self.doing(f"upload {name} of {items.label(item)}"):
            self.session.api.upload.upload_full(listed, self.conan, [], is_prepared=True)

    def withdraw_if_partial(self, item: Item) -> None:
        remove = self.session.api.remove
        with suppress(Failure):
            if item in self.revisions(item) and not self.is_whole(item):
                with self.doing(f"remove {items.label(item)}"):
                    (remove.package if items.is_package(item) else remove.recipe)(item, self.conan)


def log_in_to_sources(session: Session, names: Sequence[str]) -> None:
    """Those of the named remotes that are servers, and for which Conan has a password."""
    for source in session.remotes(names) if names else ():
        if "://" in source.url and session.password(source):
            Remote(session, source.name).log_in_if_given()
