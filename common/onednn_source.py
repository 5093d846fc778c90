"""oneDNN's source tree: downloaded, checked against its version, and patched."""

import re
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from conan.errors import ConanException
from conan.tools.files import apply_conandata_patches, download, replace_in_file, unzip

from . import check, downloads
from .recipe import Recipe

ORIGINS = ("upstream", "debian")
ORIGIN_CONF = "user.mxstack:onednn_origin"
# The toolchain for MSVC downloads through it too. An exported recipe has it in the same place.
DEBIAN_SCRIPT = "profiles/from-linux/debian-source.cmake"
TOP = Path(__file__).parents[1]
# Kernels that compute some weight gradients incorrectly, keyed by the patch that excludes the bad
# cases. A version without that patch is built without the kernel, and oneDNN falls back on a more
# general one.
WRONG_KERNELS = {
    "arm-depthwise-gradient": (
        rb"CPU_INSTANCE_AARCH64\(jit_\w*dw_convolution_bwd_weights\w*(<[^>]*>)?\)"
    ),
    "strided-pointwise-gradient": (
        rb"CPU_INSTANCE_AVX\w+\(jit_avx(2|512_common)_1x1_convolution_bwd_weights_t\)"
    ),
}


def file_name(pin: Any) -> str:
    # Conan tells the kinds of tar apart by their content.
    return "onednn.zip" if urlsplit(pin.get("url", "")).path.endswith(".zip") else "onednn.tar.gz"


def get(recipe: Recipe, pin: Any, _: object, folder: Path) -> None:
    if "suite" in pin:
        source = ("-DPACKAGE=onednn", f"-DSUITE={pin['suite']}")
        downloads.client("cmake", *source, "-P", str(TOP / DEBIAN_SCRIPT), cwd=folder)
    else:
        download(recipe, pin["url"], str(folder / file_name(pin)), retry=0)


def archive(recipe: Recipe) -> Path:
    named = recipe.conf.get(ORIGIN_CONF, choices=list(ORIGINS))
    listed = [name for name in ORIGINS if name in recipe.pinned]
    pins = {name: recipe.pinned[name] for name in ([named] if named in listed else listed)}
    hits = downloads.cached(recipe, *(pin["sha256"] for pin in pins.values()))
    failures = []
    for name, pin in sorted(pins.items(), key=lambda each: each[1]["sha256"] not in hits):
        wanted = downloads.Pin(f"oneDNN's source ({name})", pin["sha256"], file_name(pin))
        try:
            return downloads.fetch_all(recipe, [wanted], partial(get, recipe, pin))[0]
        except ConanException as failure:
            failures.append(f"{name}: {failure}")
    default = recipe.carried("source_onednn")
    if str(recipe.version) != default:
        failures.append(
            f"The default from source is onednn/{default}. Require that (for the core, "
            "-o 'mxnet-core/*:onednn_version=source')."
        )
    reasons = "\n".join(failures)
    raise ConanException(f"Could not download the source of oneDNN {recipe.version}.\n{reasons}")


def drop_wrong_kernels(recipe: Recipe, tree: Path) -> None:
    patches = recipe.conan_data.get("patches", {}).get(str(recipe.version), ())
    kernels = tree / "src/cpu/cpu_convolution_list.cpp"
    for cure, entry in WRONG_KERNELS.items():
        if not any(cure in each.get("patch_file", "") for each in patches):
            kernels.write_bytes(re.sub(entry, b"", kernels.read_bytes()))


def unpack(recipe: Recipe) -> None:
    tree = Path(recipe.source_folder)
    unzip(recipe, str(archive(recipe)), str(tree), strip_root=True)
    project = tree / "CMakeLists.txt"
    text = project.read_text("latin-1") if project.is_file() else ""
    found = re.findall(r'set\(PROJECT_VERSION "(.*)"\)', text)
    if found != [check.upstream(str(recipe.version))]:
        holds = f"oneDNN {found[0]}" if found else "no source of oneDNN"
        raise ConanException(f"The archive holds {holds}, not {recipe.version}.")
    apply_conandata_patches(recipe)
    drop_wrong_kernels(recipe, tree)
    # Upstream forces -fPIC, whatever CMake is told.
    replace_in_file(recipe, str(tree / "cmake/SDL.cmake"), "-fPIC ", "", strict=False)
