"""oneDNN's source archive, from upstream or from Debian."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from conan import ConanFile
from conan.errors import ConanException
from conan.tools.files import download

downloads = globals()["use"]("downloads")

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def upstream(recipe: ConanFile, pin: Any, folder: Path) -> None:
    download(recipe, pin["url"], str(folder / "onednn.tar.gz"), retry=0)


def debian(recipe: ConanFile, pin: Any, folder: Path) -> None:
    debian_source("onednn", pin["suite"], folder)


def debian_source(name: str, suite: str, folder: Path) -> None:
    """Ask the machine's Debian mirror through a private list, leaving apt's own state alone."""
    query = ("indextargets", "--format", "$(REPO_URI)", "Label: Debian")
    mirrors = downloads.client("apt-get", *query).split()
    if not mirrors:
        raise ConanException("apt knows no Debian mirror. Run `apt-get update` on a Debian system.")
    with TemporaryDirectory() as state:
        lists = Path(state, "lists")
        (lists / "partial").mkdir(parents=True)
        sources = Path(state, "debian.list")
        sources.write_text(f"deb-src [signed-by={KEYRING}] {mirrors[0]} {suite} main\n")
        private = (
            f"-oDir::Etc::SourceList={sources}",
            "-oDir::Etc::SourceParts=-",
            f"-oDir::State::Lists={lists}",
            f"-oDir::Cache={state}",
        )
        downloads.client("apt-get", *private, "update", "--error-on=any")
        downloads.client("apt-get", *private, "source", "--download-only", name, cwd=folder)


ORIGINS = {"upstream": upstream, "debian": debian}


def fetch(recipe: ConanFile) -> Path:
    named = recipe.conf.get("user.mxstack:onednn_origin", choices=list(ORIGINS))
    pins = {name: recipe.pinned[name] for name in ([named] if named else ORIGINS)}
    for pin in pins.values():
        if archive := downloads.cached(recipe, pin["sha256"]):
            return Path(archive)
    failures = []
    for name, pin in pins.items():
        get = partial(ORIGINS[name], recipe, pin)
        try:
            return Path(downloads.fetch(recipe, f"oneDNN's source ({name})", pin["sha256"], get))
        except ConanException as failure:
            failures.append(f"{name}: {failure}")
    raise ConanException("Could not download oneDNN's source.\n" + "\n".join(failures))
