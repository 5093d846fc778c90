"""An HTTP client that follows Conan's `core.net.http` confs, and limits retries and sizes."""

import os
import ssl
from collections.abc import Iterator
from fnmatch import fnmatch
from importlib import import_module
from typing import Any

import requests
from conan import conan_version
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from mxstack.conan import Conan
from mxstack.errors import Failure
from mxstack.release import inputs
from mxstack.release.servers.errors import BadAnswer

RETRIES, LONGEST_WAIT = 4, 60
BUSY = (429, 500, 502, 503, 504)
# Conan's default timeouts for connecting and reading. In the conf, -1 means no limit.
TIMEOUT = (30, 60)


class Retries(Retry):
    def increment(self, *arguments: Any, **options: Any) -> Any:
        """Close the failed response, which urllib3 would read to its end before retrying."""
        remaining = super().increment(*arguments, **options)
        if options.get("response") is not None:
            options["response"].close()
        return remaining

    def get_retry_after(self, response: Any) -> float:
        return min(super().get_retry_after(response) or 0, LONGEST_WAIT)


class SystemTrust(HTTPAdapter):
    """Uses the operating system's trust store."""

    @staticmethod
    def _context() -> Any:
        try:
            return import_module("truststore").SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        except ImportError:
            raise Failure("core.net.http:trust_store needs `pip install truststore`.") from None

    def init_poolmanager(self, *arguments: Any, **options: Any) -> None:
        super().init_poolmanager(*arguments, ssl_context=self._context(), **options)

    def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
        return super().proxy_manager_for(proxy, ssl_context=self._context(), **options)


class Transport:
    def __init__(self, conan: Conan, *, verify: bool) -> None:
        def conf(name: str, default: object = None, kind: type | None = None) -> Any:
            return conan.conf(f"core.net.http:{name}", default, kind)

        self.tries = 1 + conf("max_retries", RETRIES, int)
        retries = Retries(
            total=self.tries - 1,
            status_forcelist=BUSY,
            allowed_methods=None,
            backoff_factor=1,
            backoff_max=LONGEST_WAIT,
            raise_on_status=False,
        )
        secure = SystemTrust if verify and conf("trust_store", False, bool) else HTTPAdapter
        self._session = requests.Session()
        self._session.mount("http://", HTTPAdapter(max_retries=retries))
        self._session.mount("https://", secure(max_retries=retries))
        # Artifactory recognises Conan clients by this header.
        self._session.headers["User-Agent"] = f"Conan/{conan_version} (mxstack)"
        self._session.trust_env = not conf("clean_system_proxy", False, bool)
        self._proxies, self._direct = conf("proxies"), conf("no_proxy_match", [], list)
        timeout = conf("timeout", TIMEOUT)
        authorities = conf("cacert_path", kind=str) or os.environ.get("REQUESTS_CA_BUNDLE")
        self._options = {
            "verify": verify and (authorities or True),
            "cert": conf("client_cert"),
            "timeout": None if timeout == -1 else timeout or None,
        }

    def send(self, method: str, url: str, **options: Any) -> requests.Response:
        """Send a request. The response is streamed: read it with `chunks` or `body`."""
        proxies = {} if any(fnmatch(url, each) for each in self._direct) else self._proxies or {}
        return self._session.request(
            method,
            url,
            stream=True,
            proxies=dict(proxies),
            hooks={"response": close_if_redirect},
            **self._options,
            **options,
        )


def close_if_redirect(response: requests.Response, **_: object) -> None:
    """Close a redirect, whose body `requests` would otherwise read without a size limit."""
    if response.is_redirect:
        response.close()


def chunks(response: requests.Response, limit: int) -> Iterator[bytes]:
    def require_within(size: int) -> None:
        if size > limit:
            raise BadAnswer(f"the answer is larger than the limit of {inputs.amount(limit)}.")

    with response:
        announced = response.headers.get("Content-Length", "")
        require_within(int(announced[:30]) if announced.isdecimal() else 0)
        size = 0
        for chunk in response.iter_content(64 * inputs.KIB):
            size += len(chunk)
            require_within(size)
            yield chunk


def body(response: requests.Response) -> bytes:
    return b"".join(chunks(response, inputs.MAX_TEXT_BYTES))
