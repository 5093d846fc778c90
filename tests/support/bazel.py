"""Bazel without a network. It would download its rules, so stubs lead to its built-in ones."""

import shlex

from release.rig.tools import conda_prefix
from support.consumers import written
from support.loaded import ISOLATED

BAZEL = "bazel ==7.7.1"
CC_RULES = ("cc_binary", "cc_import", "cc_library", "cc_toolchain", "cc_toolchain_suite")
UNUSED = "apple_support buildozer protobuf rules_java rules_license rules_proto rules_python zlib"


def forwarding(*rules):
    return "".join(f"def {rule}(**attributes): native.{rule}(**attributes)\n" for rule in rules)


def offline_bazel(folder):
    """Write a program `bazel` into the folder."""
    prefix = conda_prefix(BAZEL)
    modules = ["platforms", "rules_cc", *UNUSED.split()]
    files = {f"{name}/MODULE.bazel": f'module(name = "{name}")' for name in modules}
    files |= {f"rules_cc/cc/{name}.bzl": forwarding(name) for name in CC_RULES}
    files |= {"rules_cc/cc/defs.bzl": forwarding(*CC_RULES), "rules_cc/cc/BUILD": ""}
    # Bazel unpacks its own `platforms` here on its first start.
    base = folder / "install"
    bundled = base / "platforms"
    (folder / "platforms").mkdir(parents=True)
    for name in ("cpu", "os", "host", "BUILD"):
        (folder / "platforms" / name).symlink_to(bundled / name)
    files["platforms/MODULE.bazel"] += """
host = use_extension("//host:extension.bzl", "host_platform")
use_repo(host, "host_platform")
"""
    files["bazelrc"] = "".join(f"common --override_module={n}={folder / n}\n" for n in modules)
    files["bazelrc"] += "common --noenable_workspace\n"
    # conda-forge's build of Bazel's process wrapper has no run path to its libraries.
    files["bazelrc"] += f"build --action_env=LD_LIBRARY_PATH={prefix}/lib\n"
    start = (
        *(prefix / "bin/bazel-real", "--batch", f"--bazelrc={folder / 'bazelrc'}"),
        *(f"--install_base={base}", f"--output_user_root={folder / 'output'}"),
    )
    command = shlex.join(map(str, (*ISOLATED, "env", f"JAVA_HOME={prefix}/lib/jvm", *start)))
    files["bin/bazel"] = f'#!/bin/sh\nexec {command} "$@"\n'
    (written(folder, files) / "bin/bazel").chmod(0o755)
    return folder / "bin"
