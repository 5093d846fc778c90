"""Conan's signing plugin for mxstack's packages. It needs only `openssl` on the PATH.

Installed as `extensions/plugins/sign/sign.py` in a Conan home, it refuses any of these packages
that no public key in `trusted/*.pem` beside it has signed. It leaves other packages alone.
"""

import hashlib
import json
import os
import shutil
import subprocess
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from conan.errors import ConanException

PACKAGES = (
    "intel-compiler-rt",
    "intel-dpcpp",
    "intel-mpi",
    "intel-opencl-rt",
    "intel-openmp",
    "intel-sycl-rt",
    "intel-tbb",
    "mkl",
    "mkl-fftw",
    "mkl-openblas",
    "mxnet-core",
    "mxnet-headers",
    "onednn",
)
# For these ConanCenter names, only the versions that end in LABEL are ours.
REPLACED, LABEL = ("fftw", "openblas"), "-mkl"
KEY, PASSPHRASE = "MXSTACK_SIGNING_KEY", "MXSTACK_SIGNING_PASSPHRASE"
# Conan's list of the archives' hashes, which it checks by itself.
MANIFEST = "pkgsign-manifest.json"
# The file that is signed. It includes the reference, so that one signed package cannot be served in
# place of another.
STATEMENT = "mxstack-statement.json"
SIGNATURE = f"{STATEMENT}.sig"
FORMAT = 1
# Conan writes METHODS into this file once the plugin has signed.
INDEX = "pkgsign-signatures.json"
METHODS: "list[dict[str, object]]" = [
    {
        "method": "openssl-dgst-sha256",
        "provider": "mxstack",
        "sign_artifacts": {"manifest": MANIFEST, "statement": STATEMENT, "signature": SIGNATURE},
    }
]


def openssl(*arguments: object) -> bool:
    program = shutil.which("openssl")
    if not program:
        raise ConanException("Signatures need `openssl` on the PATH.")
    done = subprocess.run(
        [program, *map(str, arguments)],
        env={PASSPHRASE: "", **os.environ},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    return done.returncode == 0


def sign_file(key: Path, file: Path, signature: Path) -> None:
    passphrase = ("-passin", f"env:{PASSPHRASE}")
    if not openssl("dgst", "-sha256", "-sign", key, *passphrase, "-out", signature, file):
        raise ConanException(
            "Cannot sign with that key. It must be a file with a private EC or RSA key in PEM "
            f"form, and its passphrase, if it has one, must be in {PASSPHRASE}."
        )


def digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def sign(ref: Any, signature_folder: str, **_: object) -> list[dict[str, object]]:
    if KEY not in os.environ:
        raise ConanException(f"Set {KEY} to the file of the private key.")
    folder = Path(signature_folder)
    later = [folder / name for name in (STATEMENT, SIGNATURE, INDEX)]
    covered = [
        file for file in sorted(folder.parent.rglob("*")) if file.is_file() and file not in later
    ]
    files = {file.relative_to(folder.parent).as_posix(): digest(file) for file in covered}
    statement = {"format": FORMAT, "reference": ref.repr_notime(), "files": files}
    (folder / STATEMENT).write_text(json.dumps(statement, indent=2), "ascii")
    sign_file(Path(os.environ[KEY]), folder / STATEMENT, folder / SIGNATURE)
    return METHODS


def is_signed(file: Path, signature: Path, keys: Sequence[Path]) -> bool:
    signed = ("-signature", signature, file)
    return any(openssl("dgst", "-sha256", "-verify", key, *signed) for key in keys)


def check(ref: Any, folder: Path, keys: Sequence[Path]) -> None:
    name = ref.repr_notime()
    if not all((folder / file).is_file() for file in (MANIFEST, STATEMENT, SIGNATURE)):
        raise ConanException(f"{name} is not signed.")
    if not is_signed(folder / STATEMENT, folder / SIGNATURE, keys):
        raise ConanException(f"No trusted key signed {name}, or it changed after it was signed.")
    statement = json.loads((folder / STATEMENT).read_bytes())
    if statement["format"] > FORMAT:
        raise ConanException(f"The signature of {name} needs a newer version of this plugin.")
    if statement["reference"] != name:
        raise ConanException(f"{name} has the signature of {statement['reference']}.")
    for path, expected in statement["files"].items():
        # `conan install` downloads no metadata except the signature.
        if (folder.parent / path).is_file() and digest(folder.parent / path) != expected:
            raise ConanException(f"{path} of {name} changed after it was signed.")
    for file in sorted(folder.parent.glob("mxstack/*")):
        if (path := f"mxstack/{file.name}") not in statement["files"] and file.is_file():
            raise ConanException(f"{path} of {name} is not among the files that were signed.")


def require_exports(ref: Any, folder: Path, files: Collection[str]) -> None:
    """Refuse a recipe whose export archive is missing. Conan checks only the files it got."""
    for entry in json.loads((folder / MANIFEST).read_bytes())["files"]:
        if entry["file"].startswith("conan_export.") and entry["file"] not in files:
            name = ref.repr_notime()
            raise ConanException(f"{entry['file']} of {name} was removed after it was signed.")


def verify(ref: Any, signature_folder: str, files: Collection[str] = (), **_: object) -> None:
    recipe = getattr(ref, "ref", ref)
    is_replacement = recipe.name in REPLACED and str(recipe.version).endswith(LABEL)
    if not (recipe.name in PACKAGES or is_replacement):
        return
    trusted = Path(__file__).parent / "trusted"
    keys = sorted(trusted.glob("*.pem"))
    if not keys:
        raise ConanException(f"No key is trusted. Put your team's public key in {trusted}.")
    check(ref, Path(signature_folder), keys)
    if "conanfile.py" in files:
        require_exports(ref, Path(signature_folder), files)
