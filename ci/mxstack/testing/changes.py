"""What git says of a checkout. Paths are relative to it."""

import subprocess
from pathlib import Path

from mxstack.errors import Failure

UNTRACKED = ("--others", "--exclude-standard")


def git(root: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["git", *arguments],
        cwd=root,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )


def paths(root: Path, command: str, *arguments: str) -> set[str]:
    done = git(root, command, "-z", *arguments)
    if done.returncode:
        raise Failure(f"git cannot list the files of {root}: {done.stderr.strip()}")
    return set(done.stdout.split("\0")) - {""}


def base(root: Path, commit: str) -> str:
    """The commit's hash. Without one, the merge base with the upstream branch, or else HEAD."""
    commit = commit or git(root, "merge-base", "HEAD", "@{upstream}").stdout.strip() or "HEAD"
    done = git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{commit}^{{commit}}")
    if done.returncode:
        raise Failure(
            f"'{commit}' is not a commit of {root}. Give --changed a hash, a branch or a tag, "
            "and put pytest's arguments after --."
        )
    return done.stdout.strip()


def present(root: Path, *patterns: str) -> list[str]:
    """The files that a clone would have if all edits and new files were committed."""
    names = paths(root, "ls-files", "--cached", *UNTRACKED, "--", *patterns)
    return sorted(name for name in names if (root / name).is_file())


def since(root: Path, commit: str) -> list[str]:
    """A file that was moved counts under both of its names."""
    edited = paths(root, "diff", "--name-only", "--no-renames", "--relative", commit, "--")
    return sorted(edited | paths(root, "ls-files", *UNTRACKED))
