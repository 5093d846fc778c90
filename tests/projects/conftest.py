"""Other people's projects, fetched by name, checked by hash, and built with nothing edited."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from mxstack.helpers import downloads, onednn_source
from mxstack.project import CACHE
from support.home import ROOT, run

DEBIAN = {
    "lapack": "2ca6407a001a474d4d4d35f3a61550156050c48016d949f0da0529c0aa052422",
    "scalapack": "a2f0c9180a210bf7ffe126c9cb81099cf337da1a7120ddb4cbe4894eb7b7d022",
    "suitesparse": "f33dc4dbbaa16711861bb986604ac7ea15d949276951c706c6997d5567cebfcc",
}
PYPI = {
    "dlib==20.0.1": "7cb2a09467de032332c743bc967007f016598c66c9c9ebc54a5b66d3d9e46d54",
    "llama-cpp-python==0.3.38": "0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f",
}
TOOLS = (
    *("cython==3.3.2", "meson-python==0.22.1", "packaging==26.4", "setuptools==84.2.1"),
    *("hypothesis==6.178.0", "pytest==9.2.0", "scikit-build-core==1.2.1"),
)


@pytest.fixture
def python(tmp_path):
    """A new Python that has the projects' build tools, and no NumPy."""
    run(sys.executable, "-m", "venv", tmp_path / "python")
    python = tmp_path / "python/bin/python"
    run(python, "-m", "pip", "install", *TOOLS)
    return python


@pytest.fixture
def source(request, tmp_path):
    """Unpacks a project that is named in a table above."""

    def download(name, folder):
        if name in DEBIAN:
            script = ROOT / onednn_source.DEBIAN_SCRIPT
            run("cmake", f"-DPACKAGE={name}", "-DSUITE=trixie", "-P", script, cwd=folder)
        else:
            alone = ("--no-deps", "--no-binary=:all:", "--no-build-isolation")
            python = request.getfixturevalue("python")
            run(python, "-m", "pip", "download", *alone, f"--dest={folder}", name)

    def unpacked(name):
        sha256 = {**DEBIAN, **PYPI}[name]
        archive = CACHE / "projects" / sha256
        archive.parent.mkdir(parents=True, exist_ok=True)
        if not archive.exists():
            with TemporaryDirectory(dir=archive.parent) as folder:
                download(name, Path(folder))
                files = {downloads.sha256_of(f): f for f in Path(folder).iterdir() if f.is_file()}
                files[sha256].replace(archive)
        (tmp_path / "source").mkdir()
        run("tar", "xf", archive, "--strip-components=1", "-C", tmp_path / "source")
        return tmp_path / "source"

    return unpacked


@pytest.fixture(autouse=True)
def cached_compilers(monkeypatch, tmp_path, home):
    variables = {f"CMAKE_{language}_COMPILER_LAUNCHER": "ccache" for language in ("C", "CXX")}
    variables |= {"CCACHE_BASEDIR": str(tmp_path), "CCACHE_NOHASHDIR": "1"}
    monkeypatch.setattr(home, "env", home.env | variables)


@pytest.fixture
def tell(capsys):
    """Prints a project's own counts beside pytest's dots."""

    def say(text):
        with capsys.disabled():
            print(f"\n{text}", file=sys.stderr)

    return say
