"""Authenticated requests to one remote, and the errors that HTTP statuses map to."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any
from urllib.parse import urlsplit

from requests import PreparedRequest, RequestException, Response, Timeout
from urllib3.exceptions import TimeoutError as Urllib3Timeout

from mxstack.conan import Conan, ConanFailed, quietly
from mxstack.errors import Failure
from mxstack.release.servers import errors, logins, transport
from mxstack.release.servers.errors import ServerError

# The exceptions from parsing a response in which a field is missing or has the wrong type.
MISSHAPEN = (ValueError, LookupError, TypeError, AttributeError)
CAPABILITIES = "X-Conan-Server-Capabilities"
LONGEST_REASON = 600


def timed_out(error: RequestException) -> bool:
    """After retries, and within a body, `requests` wraps a timeout as a ConnectionError."""
    cause = error.args[0] if error.args else None
    cause = getattr(cause, "reason", cause)
    # urllib3 counts a refused connection among its timeouts.
    refused = isinstance(getattr(cause, "__cause__", None), ConnectionError)
    return isinstance(error, Timeout) or (isinstance(cause, Urllib3Timeout) and not refused)


class Connection:
    def __init__(self, conan: Conan, name: str) -> None:
        with quietly():
            known = {remote.name: remote for remote in conan.api.remotes.list()}
        if name not in known:
            raise Failure(f"no remote '{name}' is enabled. Add it: `conan remote add {name} URL`.")
        self.conan, self.name, self._remote = conan, name, known[name]
        self.url: str = self._remote.url.rstrip("/")
        self.cure = logins.cure(name)
        if "://" not in self.url:
            raise Failure(f"the remote {name} is a folder, not a server.")
        if "@" in urlsplit(self.url).netloc:
            raise Failure(
                f"the URL of {name} holds credentials, which logs would show. Remove them with "
                f"`conan remote update`. {self.cure}"
            )
        self.transport = transport.Transport(conan, verify=self._remote.verify_ssl)
        self.login = logins.given(conan, self._remote)
        self.token = logins.earlier_token(conan, self._remote.url)

    def _shown(self, text: object) -> str:
        """Error text for display: on one line, truncated, and with credentials masked."""
        shown = str(text)
        for secret in filter(None, (self.login and self.login.password, self.token)):
            shown = shown.replace(secret, "***")
        return " ".join(shown.split())[:LONGEST_REASON]

    def _gave_up(self, why: str) -> ServerError:
        tries = self.transport.tries
        return errors.Unavailable(
            f"{why}. Gave up after {tries} tries; run the command again to continue."
        )

    def _needs_login(self) -> ServerError:
        return errors.NeedsLogin(f"it needs a login, and there is no valid one. {self.cure}")

    def _typed(self, error: Exception) -> ServerError:
        if isinstance(error, ServerError):
            return error
        if not isinstance(error, RequestException):
            return errors.BadAnswer(f"its answer is not as expected: {self._shown(error)}")
        if timed_out(error):
            return self._gave_up("it timed out (the conf core.net.http:timeout sets the limit)")
        return errors.Unavailable(self._shown(error))

    @contextmanager
    def doing(self, what: str) -> Iterator[None]:
        try:
            yield
        except (ServerError, RequestException, *MISSHAPEN) as error:
            typed = self._typed(error)
            typed.context = typed.context or f"{self.name}: could not {what}"
            raise typed from None

    def refusal(self, response: Response, text: bytes) -> ServerError:
        status = response.status_code
        if not self.login and (status == 401 or (status == 403 and not self.token)):
            return self._needs_login()
        # Gitea answers 401 to a user who is logged in and may not write.
        if status in (401, 403):
            cure = "Ask the server's administrator."
            return errors.Forbidden(f"this user has no permission to do that. {cure}")
        if status in transport.BUSY:
            return self._gave_up(f"it answered {status}")
        if status == 405 and "/api/conan/" in self.url:
            return errors.ReadOnly(
                "the repository does not accept uploads. Name a local one, or a virtual one that "
                "has a default deployment repository."
            )
        reason = self._shown(text.decode(errors="replace")) or "it gave no reason."
        return errors.Rejected(f"it answered {status}: {reason}")

    def _authenticate(self) -> None:
        self.login = self.login or logins.asked(self.conan, self.name)
        if not self.login:
            raise self._needs_login()
        url = f"{self.url}/v2/users/authenticate"
        response = self.transport.send("GET", url, auth=self.login.for_requests())
        text = transport.body(response)
        if response.status_code == 401:
            raise errors.WrongLogin(f"it refused the user or the password. {self.cure}")
        if not response.ok:
            raise self.refusal(response, text)
        token = text.decode().strip()
        if not token or not (token.isascii() and token.isprintable()) or "<" in token:
            raise errors.BadAnswer("the answer is not a Conan server's. Check the remote's URL.")
        self.token = token

    def log_in(self) -> None:
        """Credentials that are given now win over the token of an earlier login."""
        with self.doing("log in"):
            if self.login or not self.token:
                self._authenticate()
            else:
                self.request("GET", "users/check_credentials").close()

    def share_login(self) -> None:
        """Log Conan's own client in too, for the downloads that it makes."""
        with self.doing("log in"):
            try:
                with quietly():
                    if self.login:
                        self.conan.api.remotes.user_login(self._remote, *self.login)
            except ConanFailed as error:
                raise errors.Rejected(self._shown(error)) from None

    def bearer(self, request: PreparedRequest) -> PreparedRequest:
        """An `auth` for `requests`, which without one would prefer the user's .netrc."""
        if self.token:
            request.headers["Authorization"] = f"Bearer {self.token}"
        return request

    def _logged_in(self, send: Callable[[], Response]) -> Response:
        """Send a request, and after a 401 log in and retry: a token may expire in a long run."""
        response = send()
        if response.status_code == 401:
            response.close()
            self._authenticate()
            return send()
        return response

    @cached_property
    def capabilities(self) -> list[str]:
        """Ping the server. A wrong URL answers 404 to everything, like an empty repository."""
        url = f"{self.url}/v1/ping"
        send = partial(self.transport.send, "GET", url, auth=self.bearer)
        if (response := send()).status_code == 401 and CAPABILITIES not in response.headers:
            response.close()
            response = self._logged_in(send)
        text = transport.body(response)
        if CAPABILITIES in response.headers:
            return [name.strip() for name in response.headers[CAPABILITIES].split(",")]
        if response.ok or response.status_code == 404:
            raise errors.BadAnswer("it does not answer as a Conan server. Check the remote's URL.")
        raise self.refusal(response, text)

    def request(
        self, method: str, path: str, expected: Collection[int] = (), **options: Any
    ) -> Response:
        """Call Conan's REST API. Raise unless the status is a success or is in `expected`."""
        _ = self.capabilities

        def send() -> Response:
            if hasattr(options.get("data"), "seek"):
                options["data"].seek(0)
            return self.transport.send(method, f"{self.url}/v2/{path}", auth=self.bearer, **options)

        response = self._logged_in(send)
        if not (response.ok or response.status_code in expected):
            raise self.refusal(response, transport.body(response))
        return response
