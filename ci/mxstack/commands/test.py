"""Run the linters, the type checker and the tests."""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence

from mxstack.errors import Failure
from mxstack.project import ROOT, require_checkout
from mxstack.testing import affected, changes, oldest
from mxstack.testing.groups import GROUPS, OLDEST

# tests/support/selection.py decides which tests stay on one worker, and which start first.
IN_PARALLEL = ("--numprocesses=2", "--dist=loadgroup", "--no-loadscope-reorder")
FILES_SHOWN = 4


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
    text = (
        "run the groups that the changes since a commit can affect, uncommitted ones included; "
        "by default since the merge base with the upstream branch, or else HEAD"
    )
    parser.add_argument("--changed", nargs="?", const="", metavar="COMMIT", help=text)
    parser.add_argument("--list", action="store_true", help="with --changed, only list the groups")
    text = "run only pytest, with these paths or (after --) arguments"
    parser.add_argument("pytest", nargs="*", help=text)


def uses_home(_: argparse.Namespace) -> bool:
    """The tests have Conan homes of their own."""
    return False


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


def static_checks() -> dict[str, Sequence[Sequence[str]]]:
    """clang-tidy needs the packages' headers, so it runs among the tests."""
    typed = changes.present(ROOT, "*.py", "mxstack", ":!tests/")
    # mypy names a module after its file where a folder's name has a hyphen, and every recipe's
    # file has the same name.
    alone = [name for name in typed if name == "mxstack" or name.endswith("conanfile.py")]
    together = [name for name in typed if name not in alone]
    c_files = changes.present(ROOT, "*.c", "*.cc", "*.h")
    return {
        "ruff": [("ruff", "check"), ("ruff", "format", "--check")],
        "mypy": [("mypy", "--no-error-summary", *files) for files in (together, *zip(alone))],
        "clang-format": [("clang-format", "--dry-run", "--Werror", *c_files)],
    }


def report_changes(commit: str) -> list[str]:
    """Print the groups that the changes can affect, with the reasons, and return them."""
    base = changes.base(ROOT, commit)
    reasons = affected.groups(ROOT, changes.since(ROOT, base))
    print(f"The changes since {base[:12]} can affect {len(reasons)} of the {len(GROUPS)} groups.")
    for group, files in reasons.items():
        more = f" and {len(files) - FILES_SHOWN} more" if files[FILES_SHOWN:] else ""
        print(f"  {group}: {', '.join(files[:FILES_SHOWN])}{more}")
    return list(reasons)


def pytest_runs(args: argparse.Namespace) -> tuple[list[str] | None, list[str] | None]:
    """pytest's arguments for this Python, and for the one with the oldest dependencies.

    None stands for no run. The second Python cannot import most test files, so `--full` uses it
    only when pytest is given no arguments.
    """
    chosen = [*args.paths, *args.pytest]
    selection = chosen or [*IN_PARALLEL, "--durations=10"]
    others = [f"--group={group}" for group in args.groups if group != OLDEST]
    here = args.full or others or not args.groups
    on_oldest = OLDEST in args.groups or (args.full and not chosen)
    return (
        [*(["--full"] if args.full else others), *selection] if here else None,
        [f"--group={OLDEST}", *selection] if on_oldest else None,
    )


def run(args: argparse.Namespace) -> None:
    require_checkout("test")
    if args.changed is not None:
        args.groups = [*args.groups, *report_changes(args.changed)]
        if args.list or not (args.groups or args.full):
            return
    elif args.list:
        raise Failure("--list goes with --changed. To list tests, use `-- --collect-only`.")
    install_system_packages()
    pytest_alone = args.paths or args.pytest or (args.groups and not args.full)
    checks = {} if pytest_alone else static_checks()
    here, on_oldest = pytest_runs(args)
    if here:
        checks["pytest"] = [(sys.executable, "-m", "pytest", *here)]
    if on_oldest:
        checks["pytest on the oldest Conan"] = [(oldest.python(), "-m", "pytest", *on_oldest)]
    elif args.full:
        print(f"This leaves out the group {OLDEST}. Run that with --full={OLDEST}.")
    failed = []
    for name, commands in checks.items():
        print(f"== {name}")
        # A list, so that every command runs and reports.
        if not all([succeeds(*command) for command in commands]):  # noqa: C419
            failed.append(name)
    if failed:
        raise Failure(f"failed: {', '.join(failed)}.")
