"""A stand-in for Artifactory, written from JFrog's REST documentation and never compared with it.

Each local repository is a real conan_server, which answers the Conan protocol and holds the files.
"""

import base64
import hashlib
import json
import re
from datetime import datetime
from urllib.parse import parse_qs, unquote, urlsplit

import requests

from release.rig.proxy import Loopback
from release.rig.servers import PASSWORD, WRITERS

PRO, COMMUNITY = (
    "179b7ea384d0c4655a00dfac7285a21d986a17923",
    "Artifactory Community Edition for C/C++",
)
EDITIONS = {"community": COMMUNITY, "pro": PRO}
ITEM = re.compile(
    r"([^/]+)/_/([^/]+)/([^/]+)/_/(\w+)/(?:export|package/(\w+)/(\w+))(?:/(.+))?",
)
# Each call under the title of its page in the documentation, and whether it needs Pro. Reading
# properties is counted with setting them.
CALLS = {
    "version": (r"GET system/version", False),
    "item_properties": (r"GET storage/([^?]+)\?properties", True),
    "file_info": (r"GET storage/([^?]+)", False),
    "set_item_properties": (r"PUT storage/([^?]+)\?properties=(.+)", True),
    "copy_item": (r"POST copy/([^?]+)\?(.+)", True),
    "build_runs": (r"GET build/([^/]+)", False),
    "build_info": (r"GET build/([^/]+)/([^/]+)", True),
    "build_upload": (r"PUT build", False),
}


def error(status, message):
    return status, {"errors": [{"status": status, "message": message}]}


PRO_ONLY = error(400, "This REST API is available only in Artifactory Pro.")
ABSENT = error(404, "Unable to find item")


class Artifactory(Loopback):
    def __init__(self, licence, *, hidden=False, **repositories):
        """A repository is a server, or the names of a virtual one's members, the default first.

        `hidden` is anonymous access with no right to read: a stranger sees empty repositories.
        """
        super().__init__()
        self.licence, self.hidden, self.repositories = licence, hidden, repositories
        self.builds, self.properties = [], {}

    def url(self, repository):
        return f"{self.address}/artifactory/api/conan/{repository}"

    def members(self, repository):
        found = self.repositories[repository]
        return found if isinstance(found, list) else [repository]

    def not_local(self, *paths):
        for repository in (path.partition("/")[0] for path in paths):
            if self.members(repository) != [repository]:
                return error(400, f"Repository '{repository}' is not a local repository")
        return None

    def stored(self, path):
        repository, name, version, revision, package, package_revision, file = ITEM.fullmatch(
            path
        ).groups()
        item = f"package/{package}/{package_revision}" if package else "export"
        data = self.repositories[repository].data
        return data / name / version / "_/_" / revision / item / (file or "")

    def handle(self, exchange):
        call = exchange.path.removeprefix("/artifactory/api/")
        if call.startswith("conan/"):
            return self.conan(exchange, *call.split("/", 2)[1:])
        logins = (base64.b64encode(f"{user}:{PASSWORD}".encode()).decode() for user in WRITERS)
        if exchange.headers.get("Authorization") not in [f"Basic {login}" for login in logins]:
            return exchange.answer(*error(401, "Bad credentials"))
        for title, (pattern, needs_pro) in CALLS.items():
            if found := re.fullmatch(pattern, f"{exchange.command} {call}"):
                if needs_pro and self.licence != PRO:
                    return exchange.answer(*PRO_ONLY)
                body = [json.loads(exchange.body)] if exchange.body else []
                return exchange.answer(*getattr(self, title)(*found.groups(), *body))
        return exchange.answer(*error(405, "The stand-in has no such call."))

    def conan(self, exchange, repository, inner):
        route = urlsplit(inner).path
        if self.hidden and "Authorization" not in exchange.headers and "ping" not in route:
            empty = {
                "v2/conans/search": {"results": []},
                "v2/users/check_credentials": b"anonymous",
            }
            return exchange.answer(*(200, empty[route]) if route in empty else ABSENT)
        members = self.members(repository)
        if not members and exchange.command != "GET":
            return exchange.answer(*error(405, "No local repository was configured for deployment"))
        if not members and route.startswith("v2/conans"):
            return exchange.answer(*ABSENT)
        # Any local repository can answer a login.
        names = members or list(self.repositories)[:1]
        urls = [f"{self.repositories[name].url}/{inner}" for name in names]
        if exchange.command == "GET" and len(urls) > 1:
            urls = [url for url in urls if self.shows(url, exchange)] or urls
        return exchange.forward(urls[0])

    def shows(self, url, exchange):
        answer = requests.get(url, headers=dict(exchange.headers))
        return answer.status_code != 404 and answer.content != b'{"results": []}'

    def version(self):
        return 200, {"version": "7.104.5", "addons": [], "license": self.licence}

    def file_info(self, path):
        repository, _, inner = unquote(path).partition("/")
        for member in self.members(repository):
            if (file := self.stored(f"{member}/{inner}")).is_file():
                data = file.read_bytes()
                sums = {n: hashlib.new(n, data).hexdigest() for n in ("md5", "sha1", "sha256")}
                return 200, {"repo": member, "size": str(len(data)), "checksums": sums}
        return ABSENT

    def item_properties(self, path):
        return (200, {"properties": self.properties[path]}) if path in self.properties else ABSENT

    def set_item_properties(self, path, text):
        if refusal := self.not_local(path):
            return refusal
        value = r"(?:\\.|[^\\,;|=])+"
        for key, values in re.findall(rf"([\w.]+)=({value}(?:,{value})*)", unquote(text)):
            plain = [re.sub(r"\\(.)", r"\1", each) for each in re.findall(value, values)]
            self.properties.setdefault(path, {})[key] = plain
        return 204, b""

    def copy_item(self, path, query):
        source, target = unquote(path), parse_qs(query)["to"][0].removeprefix("/")
        if refusal := self.not_local(source, target):
            return refusal
        if self.stored(target).exists():
            message = f"User doesn't have permissions to override '{target}'."
            return 403, {"messages": [{"level": "ERROR", "message": message}]}
        repository, name, version, revision, package, package_revision, file = ITEM.fullmatch(
            target
        ).groups()
        url = f"{self.repositories[repository].url}/v2"
        token = requests.get(f"{url}/users/authenticate", auth=("writer", PASSWORD)).text
        url += f"/conans/{name}/{version}/_/_/revisions/{revision}"
        url += f"/packages/{package}/revisions/{package_revision}" if package else ""
        headers = {"Authorization": f"Bearer {token}"}
        data = self.stored(source).read_bytes()
        requests.put(f"{url}/files/{file}", data, headers=headers).raise_for_status()
        return 200, {"messages": [{"level": "INFO", "message": "copying completed successfully"}]}

    def build_runs(self, name):
        runs = [
            {"uri": f"/{build['number']}", "started": build["started"]}
            for build in self.builds
            if build["name"] == unquote(name)
        ]
        return (200, {"buildsNumbers": runs}) if runs else ABSENT

    def build_info(self, name, number):
        for build in reversed(self.builds):
            if (build["name"], build["number"]) == (unquote(name), unquote(number)):
                return 200, {"buildInfo": build}
        return ABSENT

    def build_upload(self, build):
        """A run is known by its start too, so a number that is sent twice is listed twice."""
        assert build["version"] and re.search(r"\.\d{3}[+-]\d{4}$", build["started"])
        datetime.strptime(build["started"], "%Y-%m-%dT%H:%M:%S.%f%z")
        self.builds.append(build)
        return 204, b""
