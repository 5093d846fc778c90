"""Run the linters, the type checker and the tests."""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence

from mxstack.errors import Failure
from mxstack.project import ROOT, require_checkout

# The tests that are too slow for CI, as `pytest.mark.full` names them. Each takes under an hour.
GROUPS = (
    "arm",
    "backends",
    "cluster",
    "command",
    "conans",
    "core",
    "differential",
    "fork",
    "fuzz",
    "macos",
    "manual",
    "mingw",
    "mkl",
    "models",
    "msvc",
    "msvc-onednn",
    "netlib",
    "numpy",
    "onednn",
    "projects",
    "promises",
    "release",
    "stack",
    "sycl",
    "units",
    "untrimmed",
    "versions",
    "wheel",
)


class Full(argparse.Action):
    """argparse cannot tell `--full=GROUP` from `--full PATH`, so the value decides."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        args: argparse.Namespace,
        value: object,
        option: str | None = None,
    ) -> None:
        if value is None:
            args.full = True
        elif value in GROUPS:
            args.groups = [*args.groups, value]
        elif value and (ROOT / str(value).partition("::")[0]).exists():
            args.full, args.paths = True, [*args.paths, value]
        else:
            parser.error(f"'{value}' is neither a path nor one of the groups {', '.join(GROUPS)}")


def arguments(parser: argparse.ArgumentParser) -> None:
    text = f"add the tests that are too slow for CI, or run one group alone: {', '.join(GROUPS)}"
    parser.add_argument("--full", action=Full, nargs="?", metavar="GROUP", help=text)
    parser.set_defaults(groups=[], paths=[])
    text = "run only pytest, with these paths or (after --) arguments"
    parser.add_argument("pytest", nargs="*", help=text)


def succeeds(*command: str) -> bool:
    return subprocess.run(command, cwd=ROOT, check=False).returncode == 0


def install_system_packages() -> None:
    lines = (ROOT / "tests" / "apt-packages.txt").read_text("utf-8").splitlines()
    wanted = [name for line in lines for name in line.partition("#")[0].split()]
    if not shutil.which("apt-get"):
        raise Failure(f"the tests run on Debian, whose packages they need: {' '.join(wanted)}.")
    query = ["dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status}\n"]
    present = subprocess.run(query, capture_output=True, text=True, check=False).stdout.splitlines()
    missing = [name for name in wanted if f"{name} installed" not in present]
    apt = [*(["sudo"] if os.geteuid() else []), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
    # Tests also download through apt, which needs its lists.
    has_lists = subprocess.run(["apt-get", "indextargets"], capture_output=True, check=False).stdout
    if missing or not has_lists:
        print(f"Installing with apt: {' '.join(missing) or 'its lists'}")
        install = ("install", "-qq", "--no-install-recommends", *missing)
        if not (succeeds(*apt, "update", "-qq") and succeeds(*apt, *install)):
            raise Failure("apt could not install what the tests need; its message is above.")


def sources(*patterns: str) -> list[str]:
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *patterns]
    names = subprocess.run(listing, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    return [name for name in names.split("\0") if (ROOT / name).is_file()]


def static_checks() -> dict[str, Sequence[Sequence[str]]]:
    """clang-tidy needs the packages' headers, so it runs among the tests."""
    typed = sources("*.py", "mxstack", ":!tests/")
    # mypy names a module after its file where a folder's name has a hyphen, and every recipe's
    # file has the same name.
    alone = [name for name in typed if name == "mxstack" or name.endswith("conanfile.py")]
    together = [name for name in typed if name not in alone]
    return {
        "ruff": [("ruff", "check"), ("ruff", "format", "--check")],
        "mypy": [("mypy", "--no-error-summary", *files) for files in (together, *zip(alone))],
        "clang-format": [("clang-format", "--dry-run", "--Werror", *sources("*.c", "*.cc", "*.h"))],
    }


def run(args: argparse.Namespace) -> None:
    require_checkout("test")
    install_system_packages()
    chosen = [*args.paths, *args.pytest]
    slow = ["--full"] if args.full else [f"--group={group}" for group in args.groups]
    checks = {} if chosen or (args.groups and not args.full) else static_checks()
    selection = chosen or ["--numprocesses=2", "--dist=loadgroup", "--durations=10"]
    checks["pytest"] = [(sys.executable, "-m", "pytest", *slow, *selection)]
    failed = []
    for name, commands in checks.items():
        print(f"== {name}")
        # A list, so that every command runs and reports.
        if not all([succeeds(*command) for command in commands]):  # noqa: C419
            failed.append(name)
    if failed:
        raise Failure(f"failed: {', '.join(failed)}.")
