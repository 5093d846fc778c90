"""MSVC has two OpenMP runtimes: vcompd for Debug code that includes <omp.h>, else vcomp."""

import json
import re
import shutil

from mxstack.helpers import onednn
from support import versions
from support.home import Home, copy_checkout, run

# What Microsoft's compiler makes of a Debug file with <omp.h>, such as oneDNN's.
SOURCE = """
#pragma comment(lib, "vcompd")
int omp_get_max_threads(void);
__declspec(dllexport) int threads(void) { return omp_get_max_threads(); }
"""


def link_dll(folder, flags):
    for name, dll in {"vcomp": "VCOMP140.DLL", "vcompd": "VCOMP140D.DLL"}.items():
        (folder / "it.def").write_text(f"LIBRARY {dll}\nEXPORTS\nomp_get_max_threads\n")
        run("llvm-dlltool-19", "-m", "i386:x86-64", "-d", "it.def", "-l", f"{name}.lib", cwd=folder)
    (folder / "dnnl.c").write_text(SOURCE)
    run("clang-cl-19", "/c", "/Zl", "/GS-", "dnnl.c", cwd=folder)
    run("lld-link-19", "/dll", "/noentry", "dnnl.obj", *flags, cwd=folder)
    return folder / "dnnl.dll"


def test_a_debug_onednn_is_linked_to_the_runtime_of_the_core_and_of_intels_builds(tmp_path):
    home = Home(tmp_path / "home", root=copy_checkout(tmp_path / "checkout"))
    recipe = home.root / "recipes/onednn"
    home.conan("install", recipe, "-pr=windows-msvc-debug")
    (presets,) = recipe.glob("build/**/CMakePresets.json")
    variables = json.loads(presets.read_text())["configurePresets"][0]["cacheVariables"]
    dll = link_dll(tmp_path, filter(None, variables["MXSTACK_LINK_LIBRARIES"].split(";")))
    assert re.findall(r"DLL Name: (\S+)", run("objdump", "-p", dll).stdout) == ["VCOMP140.DLL"]


def test_the_check_tells_them_apart(home, tmp_path):
    intels = home.install(versions.INTELS, tmp_path / "files", "-pr=windows-msvc-debug")
    package = shutil.copytree(intels.package("onednn"), tmp_path / "package")
    assert onednn.read(package)["vcomp"] == "release"
    shutil.copy(link_dll(tmp_path, []), package / "bin")
    assert onednn.read(package)["vcomp"] == "debug"

    checkout = copy_checkout(tmp_path / "checkout")
    file = checkout / "common/onednn.py"
    swap = f"__import__('shutil').copy(r'{package}/bin/dnnl.dll', self.package_folder + '/bin')"
    file.write_text(file.read_text().replace("check.verify(", f"{swap}; check.verify("))
    done = Home(tmp_path / "home", root=checkout).create(
        *("onednn", f"--version={versions.INTELS_VERSION}", "-pr=windows-msvc-debug"),
        # The swap would otherwise write to the file that the other tests' packages link to.
        "-c=user.mxstack:store=False",
        check=False,
    )
    assert done.returncode
    assert "vcomp: asked release, built debug" in done.log


def test_the_check_finds_a_library_that_was_compiled_without_openmp(home, tmp_path):
    intels = home.install(versions.INTELS, tmp_path / "files", "-pr=windows-msvc")
    package = shutil.copytree(intels.package("onednn"), tmp_path / "package")
    assert onednn.read(package)["threading"] == "msvc"
    shutil.copy(link_dll(tmp_path, []), package / "bin")
    assert "no parallel region" in onednn.read(package)["threading"]
