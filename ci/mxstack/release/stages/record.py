"""Stage 7: record a release as a lockfile, SBOMs and Artifactory build info."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from mxstack.items import Item
from mxstack.release import sbom
from mxstack.release.folder import Content
from mxstack.release.servers import build_info
from mxstack.release.servers.artifactory import Artifactory
from mxstack.release.servers.remote import Remote
from mxstack.release.stages.check import LOCKFILE
from mxstack.release.stages.plan import Plan
from mxstack.release.stages.resolve import Resolver
from mxstack.release.stages.upload import Uploaded


@dataclass(frozen=True)
class Records:
    lockfile: bytes
    sboms: dict[Item, bytes]

    def files(self) -> dict[str, Content]:
        named = {f"{p.name}-{p.version}-{p.package_id}.cdx.json": s for p, s in self.sboms.items()}
        return {**named, LOCKFILE: self.lockfile}


def of(resolver: Resolver, plan: Plan) -> Records:
    sboms = {}
    with TemporaryDirectory() as scratch:
        merged, parts = Path(scratch, LOCKFILE), []
        for number, (package, job) in enumerate(plan.jobs.items()):
            resolved = resolver.resolve(job.configuration)
            sboms[package] = sbom.of(resolved.graph, resolved.host)
            Path(scratch, str(number)).write_bytes(resolved.lockfile)
            parts.append(f"--lockfile={Path(scratch, str(number))}")
        # With nothing to merge, write an empty lockfile.
        command = ("merge", *parts) if parts else ("add", "--lockfile=")
        resolver.conan.run("lock", *command, f"--lockfile-out={merged}")
        return Records(merged.read_bytes(), sboms)


def on_server(
    remote: Remote, present: Sequence[Item], uploaded: Uploaded, name: str, number: str | None
) -> None:
    if server := Artifactory.behind(remote):
        build_info.record(server, present, uploaded.items, name, number)
