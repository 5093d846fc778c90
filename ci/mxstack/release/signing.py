"""Validates keys, and verifies signatures when packages move between servers."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from mxstack import items
from mxstack.conan import quietly
from mxstack.errors import Failure
from mxstack.items import Item
from mxstack.release import inputs, plugins
from mxstack.release.sign import sign as plugin

PLUGIN = "extensions/plugins/sign/sign.py"
FOLDER = "metadata/sign/"
MANIFEST, STATEMENT, SIGNATURE, INDEX = (
    FOLDER + name for name in (plugin.MANIFEST, plugin.STATEMENT, plugin.SIGNATURE, plugin.INDEX)
)
MAX_KEY_BYTES = 64 * inputs.KIB


def require_usable(key: Path) -> None:
    # Show the value only if it is an existing path: the variable may hold the key itself.
    if os.path.exists(key) and not (key.is_file() and key.stat().st_size <= MAX_KEY_BYTES):  # noqa: PTH110
        raise Failure(f"{key} is not a file within the limit of {inputs.amount(MAX_KEY_BYTES)}.")
    with TemporaryDirectory() as scratch, quietly():
        plugin.sign_file(key.absolute(), Path(plugin.__file__), Path(scratch, "signature"))


@contextmanager
def public_keys(files: Sequence[Path]) -> Iterator[list[Path]]:
    """Validate the keys and yield temporary copies, since a pipe can be read only once."""
    with TemporaryDirectory() as scratch:
        copies = {Path(scratch, f"{number}.pem"): file for number, file in enumerate(files)}
        for copy, file in copies.items():
            copy.write_bytes(inputs.read(file, MAX_KEY_BYTES))
            if not plugin.openssl("pkey", "-pubin", "-in", copy, "-noout"):
                raise Failure(f"--trust needs a public key in PEM form, and {file} is not one.")
        yield list(copies)


def lists_among(names: Sequence[str]) -> list[str]:
    return [name for name in names if name in (MANIFEST, STATEMENT, SIGNATURE, INDEX)]


def signed_hashes(item: Item, files: Mapping[str, Path]) -> dict[str, str]:
    """The sha256 of each file that was signed, by our plugin or by another."""
    signed: dict[str, str] = {}
    try:
        if MANIFEST in files:
            listed = inputs.json_object(inputs.read(files[MANIFEST]))["files"]
            signed |= {entry["file"]: entry["sha256"] for entry in listed}
        if STATEMENT in files:
            listed = inputs.json_object(inputs.read(files[STATEMENT]))["files"]
            signed |= {f"metadata/{name}": digest for name, digest in listed.items()}
        if not all(map(items.is_inside, signed)):
            raise ValueError("it has an invalid file name")
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise Failure(f"the signature of {item.label} is damaged: {error}.") from error
    return signed


def require_complete(item: Item, files: Mapping[str, Path], names: Sequence[str]) -> None:
    ours = (MANIFEST, STATEMENT, SIGNATURE, INDEX) if {STATEMENT, SIGNATURE} & {*names} else ()
    if lost := sorted({*ours, *signed_hashes(item, files)} - {*names}):
        raise Failure(f"{lost[0]} of {item.label} was removed after it was signed.")


def require_trusted(item: Item, files: Mapping[str, Path], keys: Sequence[Path]) -> None:
    if SIGNATURE not in files:
        raise Failure(f"{item.label} is not signed.")
    with quietly():
        plugin.check(item.for_conan(), files[SIGNATURE].parent, keys)
    # Conan writes this file after the signing, but its content is always the same.
    if inputs.read(files[INDEX]) != json.dumps({"signatures": plugin.METHODS}, indent=2).encode():
        raise Failure(f"{INDEX} of {item.label} changed after it was signed.")
    with TemporaryDirectory() as scratch:
        # openssl ignores what follows a signature of full length.
        shorter = Path(scratch, "signature")
        shorter.write_bytes(inputs.read(files[SIGNATURE])[:-1])
        if plugin.is_signed(files[STATEMENT], shorter, keys):
            raise Failure(f"{SIGNATURE} of {item.label} changed after it was signed.")


def verify(
    item: Item, files: Mapping[str, Path], hashes: Mapping[str, str], keys: Sequence[Path]
) -> None:
    """Check the files' hashes against the signed lists, and the signature against any keys."""
    label = item.label
    require_complete(item, files, list(hashes))
    if keys:
        require_trusted(item, files, keys)
    if MANIFEST not in files:
        return
    signed = signed_hashes(item, files)
    for name in sorted(hashes.keys() - {STATEMENT, SIGNATURE, INDEX}):
        if name in signed:
            if signed[name] != hashes[name]:
                raise Failure(f"{name} of {label} changed after it was signed.")
        elif keys or not name.startswith("metadata/"):
            raise Failure(f"{name} of {label} is not among the files that were signed.")
        elif STATEMENT in files:
            print(f"{name} of {label} is not signed, and --trust would refuse it.")


def verify_as_conan(home: Path, item: Item, folder: Path, files: Mapping[str, Path]) -> None:
    """Ask the home's signing plugin, if it has one, as Conan does after a download."""
    plugins.call(
        home / PLUGIN,
        "verify",
        item.for_conan(),
        artifacts_folder=str(folder),
        signature_folder=str(folder / FOLDER),
        files={name: str(file) for name, file in files.items() if not name.startswith("metadata/")},
    )
