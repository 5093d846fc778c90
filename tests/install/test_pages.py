"""The example that opens each page of the manual, run as it is written there.

An example is a page's first section. Its `sh` blocks are the commands, and its `text` block has
lines of their output, where `...` stands for anything. Any other block is a file, whose name ends
the sentence before it.
"""

import re
import shlex
import shutil
import sys

import pytest

from support.home import ROOT, run

BLOCK = re.compile(r"(?:`([\w.]+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)
LAUNCHER = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m mxstack "$@"\n'


def follow(page, home, checkout, folder="."):
    """Run the example in a folder of a checkout, which has only the launcher and `examples`."""
    shutil.copytree(ROOT / "examples", checkout / "examples")
    (checkout / "mxstack").write_text(LAUNCHER)
    (checkout / "mxstack").chmod(0o755)
    script, expected = "", []
    section = (ROOT / "docs" / page).read_text().split("\n## ")[1]
    for name, language, text in BLOCK.findall(section):
        if language == "sh":
            script += text
        elif language == "text":
            expected += text.splitlines()
        elif (file := checkout / folder / name).exists():
            assert file.read_text() == text
        else:
            file.write_text(text)
    assert script and expected

    printed = run("bash", "-ec", script, env=home.env, cwd=checkout / folder).stdout
    print(printed)
    lines = [" ".join(line.split()) for line in printed.splitlines()]
    for line in expected:
        pattern = ".*".join(map(re.escape, " ".join(line.split()).split("...")))
        assert any(re.fullmatch(pattern, each) for each in lines), line


@pytest.mark.full("manual")
@pytest.mark.parametrize(
    ("page", "folder"),
    [
        ("caches.md", "."),
        ("command.md", "."),
        ("deploying.md", "."),
        ("finding-mkl.md", "examples/mkl-fortran"),
        ("inspect.md", "."),
        ("mkl.md", "examples/mkl-cmake"),
        ("mxnet-headers.md", "."),
        ("onednn.md", "examples/onednn-meson"),
        ("other-tools.md", "."),
        ("platforms.md", "."),
        ("runtimes.md", "."),
        ("teams.md", "."),
    ],
)
def test_the_opening_example(fresh_home, tmp_path, page, folder):
    follow(page, fresh_home, tmp_path / "checkout", folder)
    # Each home has a copy of MKL.
    shutil.rmtree(tmp_path)


@pytest.mark.full("sycl")
def test_the_opening_example_for_sycl(home, tmp_path):
    """The kept home has the compiler and the runtimes, which take gigabytes."""
    follow("sycl.md", home, tmp_path)
