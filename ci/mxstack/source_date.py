"""When a copy of the project was last changed. The wheel's build hook runs this file too."""

import subprocess
from collections.abc import Iterable
from pathlib import Path

# Holds the date in a copy without git history: a wheel, a source archive or a mirror.
FILE = "source-date.txt"


def of(root: Path, files: Iterable[Path]) -> float:
    """The Unix time of the last commit, or of a later uncommitted edit."""

    def git(*arguments: str) -> str:
        command = ["git", "-C", str(root), *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout

    if (root / FILE).is_file():
        return float((root / FILE).read_bytes())
    times = []
    if (root / ".git").exists():
        try:
            times.append(float(git("show", "--no-patch", "--no-show-signature", "--format=%ct")))
            files = map(root.joinpath, git("diff", "--name-only", "-z", "HEAD").split("\0"))
        except (OSError, subprocess.CalledProcessError):
            pass  # No git, or no commit yet.
    return max(times + [file.stat().st_mtime for file in files if file.is_file()])
