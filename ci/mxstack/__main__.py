import argparse
import importlib
import os
import pkgutil
import signal
import sys
import sysconfig
from contextlib import nullcontext

from conan import conan_version
from conan.errors import ConanException

from mxstack import commands, conan, home
from mxstack.errors import Failure
from mxstack.project import VERSION


class Terminated(KeyboardInterrupt):
    """Raised on SIGTERM, so that a command cleans up as it does after Ctrl-C."""


def terminate(*_: object) -> None:
    raise Terminated


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="mxstack", description="oneMKL and oneDNN for Conan 2.")
    version = f"mxstack {VERSION}, with Conan {conan_version}"
    top.add_argument("--version", action="version", version=version)
    choices = top.add_subparsers(required=True, metavar="COMMAND")
    for found in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{found.name}")
        summary = (module.__doc__ or "").partition("\n")[0]
        command = choices.add_parser(
            found.name.replace("_", "-"),
            help=summary,
            description=module.__doc__,
            allow_abbrev=False,
        )
        module.arguments(command)
        # A command locks the user's Conan home, unless its module says that it does not use it.
        command.set_defaults(run=module.run, uses_home=getattr(module, "uses_home", lambda _: True))
    return top


def main() -> int:
    args = parser().parse_args()
    # Line buffering keeps our output in order with that of child processes. On Windows, a pipe's
    # code page may be unable to encode a path.
    sys.stdout.reconfigure(line_buffering=True, errors="replace")  # type: ignore[union-attr]
    # Find the pinned CMake and Ninja even if our virtual environment is not activated.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    signal.signal(signal.SIGTERM, terminate)
    try:
        with home.locked() if args.uses_home(args) else nullcontext():
            args.run(args)
    except Failure as failure:
        print(f"mxstack: {failure}", file=sys.stderr)
        return 1
    except (ConanException, OSError) as error:
        print(f"mxstack: {error}{conan.hint(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt as interrupt:
        print("mxstack: interrupted. Run the command again to continue.", file=sys.stderr)
        return 143 if isinstance(interrupt, Terminated) else 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
