import argparse
import importlib
import os
import pkgutil
import sys
import sysconfig

from mxstack import commands
from mxstack.errors import Failure


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="mxstack", description="oneMKL and oneDNN for Conan 2.")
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
        command.set_defaults(run=module.run)
    return top


def main() -> int:
    args = parser().parse_args()
    # Keeps our lines in order with those of the programs that we start.
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    # The pinned CMake and Ninja, whether or not our environment is activated.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    try:
        args.run(args)
    except (Failure, OSError) as error:
        print(f"mxstack: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("mxstack: interrupted. Run it again to go on.", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
