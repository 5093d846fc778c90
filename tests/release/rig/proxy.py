"""A proxy on loopback that passes requests to a real server, and spoils the ones it is told to."""

import gzip
import http.client
import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


def altered(archive):
    """Still a sound archive, so only a checksum can tell."""
    return gzip.compress(gzip.decompress(archive).replace(b"Intel", b"Intol", 1), 1)


class Exchange(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def serve(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Transfer-Encoding"):
            # Only an empty file comes in chunks.
            assert self.rfile.read(5) == b"0\r\n\r\n"
            del self.headers["Transfer-Encoding"]
        self.server.seen.append(f"{self.command} {self.path}")
        with suppress(ConnectionError):
            self.server.dispatch(self)

    do_GET = do_PUT = do_POST = do_DELETE = do_HEAD = serve

    def answer(self, status, body=b"", headers=None):
        if not isinstance(body, bytes):
            body, headers = json.dumps(body).encode(), {"Content-Type": "application/json"}
        self.send_response(status)
        for name, value in (headers or {}).items():
            if name.lower() not in ("content-length", "transfer-encoding", "connection"):
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def send_on(self, url, body):
        """With less of the body than its header announces, the server sees a broken upload."""
        address = urlsplit(url)
        connection = http.client.HTTPConnection(address.netloc)
        target = address._replace(scheme="", netloc="").geturl()
        connection.request(self.command, target, body, dict(self.headers))
        return connection

    def forward(self, url, change=bytes):
        response = self.send_on(url, self.body).getresponse()
        self.answer(response.status, change(response.read()), dict(response.getheaders()))


class Loopback(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.seen, self.faults = [], []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def spoil(self, pattern, action, times=1000):
        """Let `action` handle the next requests whose "METHOD path" matches."""
        self.faults += [(pattern, action)] * times

    def count(self, pattern):
        return sum(bool(re.search(pattern, request)) for request in self.seen)

    def dispatch(self, exchange):
        for fault in self.faults:
            if re.search(fault[0], f"{exchange.command} {exchange.path}"):
                self.faults.remove(fault)
                return fault[1](exchange)
        return self.handle(exchange)


class Proxy(Loopback):
    def __init__(self, upstream):
        super().__init__()
        address = urlsplit(upstream)
        self.upstream, self.url = f"http://{address.netloc}", self.address + address.path

    def handle(self, exchange):
        exchange.forward(self.upstream + exchange.path)
