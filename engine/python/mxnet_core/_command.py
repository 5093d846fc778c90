"""The command mxnet-core."""

import json
import os
import re
import shlex
import sys
import zipfile
import zlib
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mxnet_core._model import PRECISIONS, Model, Options
from mxnet_core._reports import Port, table
from mxnet_core._sources import Source, found_at
from mxnet_core._version import __version__

Arrays = dict[str, NDArray[Any]]
# What to print as text, and as JSON.
Result = tuple[str, Any]
INPUTS = "FILE.npy in the order of the inputs, NAME=FILE.npy, or FILE.npz with named arrays"
UNREADABLE = (ValueError, EOFError, TokenError, TypeError, zipfile.BadZipFile, zlib.error)


def source_of(args: Namespace, needs_params: bool = True) -> Source:
    return found_at(args.model, args.name, args.epoch, needs_params)


def model_of(args: Namespace, source: Source, **more: Any) -> Model:
    given = {name: getattr(args, name) for name in ("threads", "inputs", "outputs", "seed")}
    return Model._of(source, Options(**{"precision": args.precision, **given, **more}))


def read_arrays(file: str) -> NDArray[Any] | Arrays:
    try:
        with Path(file).open("rb") as stream:
            loaded = np.load(stream, allow_pickle=False)
            return loaded if isinstance(loaded, np.ndarray) else dict(loaded)
    except UNREADABLE:
        raise ValueError(f"{file} is not a whole .npy or .npz file of numbers") from None


def name_and_file(given: str) -> tuple[str, str]:
    name, _, file = given.partition("=")
    return (name, file) if file and not Path(given).exists() else ("", given)


def read_inputs(model: Model, files: Sequence[str]) -> Arrays:
    unnamed: list[NDArray[Any]] = []
    named: Arrays = {}
    for given in files:
        name, file = name_and_file(given)
        loaded = read_arrays(file)
        if isinstance(loaded, np.ndarray) and not name:
            unnamed.append(loaded)
            continue
        if isinstance(loaded, dict) and name:
            raise ValueError(f"{file} has its own names, so give it without {name}=")
        more = loaded if isinstance(loaded, dict) else {name: loaded}
        if twice := more.keys() & named.keys():
            raise ValueError(f"{', '.join(sorted(twice))} is given twice")
        named |= more
    # np.savez names the arrays that have no keyword.
    while (default := f"arr_{len(unnamed)}") in named and default not in model.input_names:
        unnamed.append(named.pop(default))
    return model._named(tuple(unnamed), named)


def write_arrays(file: Path, arrays: Arrays) -> None:
    target = file.resolve()
    with TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder, "draft.npy")
        if file.suffix.lower() == ".npy":
            np.save(draft, next(iter(arrays.values())))
        else:
            with zipfile.ZipFile(draft, "w") as archive:
                for name, array in arrays.items():
                    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                        np.save(member, array)
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)


def describe(args: Namespace) -> Result:
    lenient = {"allow_missing_operators": True, "precision": args.precision or "float32"}
    found = model_of(args, source_of(args, needs_params=False), **lenient).describe()
    lists = vars(found).items()
    return str(found), {key: [one._asdict() for one in items] for key, items in lists}


def run(args: Namespace) -> Result:
    model = model_of(args, source_of(args))
    suffixes = [".npz"] if len(model.output_names) > 1 else [".npy", ".npz"]
    if args.to and args.to.suffix.lower() not in suffixes:
        raise ValueError(f"for this model's outputs, --to must end in {' or '.join(suffixes)}")
    if args.to and not args.to.resolve().parent.is_dir():
        raise ValueError(f"there is no folder {args.to.parent}")
    read = (Path(name_and_file(given)[1]) for given in args.files)
    if args.to and args.to.exists() and any(map(args.to.samefile, read)):
        raise ValueError(f"--to {args.to} would replace an input")
    outputs: Arrays = {}
    for name, array in zip(
        model.output_names, model.run(read_inputs(model, args.files)), strict=True
    ):
        outputs[f"{name}_{len(outputs)}" if name in outputs else name] = array
    ports = [Port(name, array.dtype.name, array.shape) for name, array in outputs.items()]
    facts = [{"name": name, "dtype": dtype, "shape": shape} for name, dtype, shape, _ in ports]
    lines = table((port.cells() for port in ports), "")
    if args.to:
        write_arrays(args.to, outputs)
    elif args.format == "json":
        # JSON has no NaN or infinity.
        for fact, array in zip(facts, outputs.values(), strict=True):
            fact["values"] = np.where(
                np.isfinite(array), array.astype(object), np.array(None)
            ).tolist()
    else:
        lines = [f"{line}\n{array}" for line, array in zip(lines, outputs.values(), strict=True)]
    return "\n".join(lines), {"outputs": facts}


def profile(args: Namespace) -> Result:
    model = model_of(args, source_of(args))
    steps = model.profile(read_inputs(model, args.files))
    return str(steps), {"steps": [step._asdict() for step in steps]}


def quantize(args: Namespace) -> Result:
    if Path(f"{args.to}-").name == "-":
        raise ValueError("--to must end in a name for the new model")
    files = [Path(f"{args.to}-{end}") for end in ("symbol.json", "0000.params")]
    for file in filter(Path.exists, files):
        raise ValueError(f"--to {args.to} would replace {file}. Remove it, or choose another")
    model = model_of(args, source_of(args))
    samples = (read_inputs(model, [file]) for file in args.files)
    model.quantize(samples, exclude=args.exclude).save(*files)
    return f"Wrote {files[0]} and {files[1]}", {"symbol": str(files[0]), "params": str(files[1])}


def as_for_the_command(error: str) -> str:
    """Turns the core's advice on its options into advice on ours."""

    def flags(found: re.Match[str]) -> str:
        names = re.findall(r'"(.*?)"', found[2])
        return " ".join(f"--{found[1]} {shlex.quote(name)}" for name in names)

    error = error.replace("your own in `operators`", "your own to a Model in Python")
    return re.sub(r'\b(input|output)s=\[(".*?")\]', flags, error)


def parser() -> ArgumentParser:
    top = ArgumentParser(
        "mxnet-core", description="Runs models that MXNet exported, without MXNet."
    )
    top.add_argument("--version", action="version", version=__version__)
    commands = top.add_subparsers(dest="command", required=True)
    for action, purpose, files in (
        (describe, "show the inputs, outputs, nodes and parameters, and what cannot run", None),
        (run, "run the model, and print or write its outputs", INPUTS),
        (profile, "time each step of a call", INPUTS),
        (quantize, "write an int8 model", "calibration samples, each one .npy or .npz file"),
    ):
        one = commands.add_parser(action.__name__, help=purpose, description=purpose)
        one.set_defaults(action=action)
        one.add_argument("model", help="a prefix, a folder, an archive, or one of the two files")
        if files:
            one.add_argument("files", nargs="*", metavar="FILE", help=files)
        if action is run:
            one.add_argument(
                "--to", type=Path, metavar="FILE", help="a .npz, or a .npy for one output"
            )
        if action is quantize:
            one.add_argument("--to", required=True, metavar="PREFIX", help="of the two new files")
            one.add_argument(
                "--exclude", action="append", default=[], metavar="LAYER", help="keep in float32"
            )
        one.add_argument("--epoch", type=int, help="if there are several")
        one.add_argument("--name", help="the model's, if there are several")
        for name, use in ("input", "feed this variable"), ("output", "give this node's result"):
            one.add_argument(
                f"--{name}",
                dest=f"{name}s",
                action="append",
                default=[],
                metavar="NAME",
                help=f"{use}; may be repeated",
            )
        one.add_argument("--threads", type=int, default=0, help="by default, the usable cores")
        one.add_argument("--precision", choices=PRECISIONS[1:])
        one.add_argument("--seed", type=int, help="for operators that draw random numbers")
        one.add_argument("--format", choices=("text", "json"), default="text")
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    top = parser()
    # argparse takes no more files after an option.
    args, rest = top.parse_known_args(arguments)
    if rest and (args.action is describe or any(word.startswith("-") for word in rest)):
        top.error(f"unrecognized arguments: {' '.join(rest)}")
    args.files = [*getattr(args, "files", []), *rest]
    try:
        text, facts = args.action(args)
        print(json.dumps(facts) if args.format == "json" else text, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, OSError, MemoryError) as error:
        print(f"mxnet-core: {as_for_the_command(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
