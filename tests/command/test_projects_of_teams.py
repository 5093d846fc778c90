"""`build PATH` and `deploy PATH`."""

import json
import re
import shutil

import pytest

from support import versions
from support.consumers import project, written
from support.home import ROOT, run
from support.loaded import bare, traced

FULL = pytest.mark.full("command")
TWO_BLAS = """cmake_minimum_required(VERSION 3.21)
project(wrong CXX)
find_package(MKL REQUIRED)
add_executable(wrong solve.cc)
target_link_libraries(wrong -Wl,--no-as-needed openblas lapack MKL::MKL)
"""
RULES = """
install(DIRECTORY DESTINATION var/log)
install(FILES solve.cc DESTINATION share)
install(FILES solve.cc DESTINATION etc PERMISSIONS OWNER_READ)
install(DIRECTORY DESTINATION keys DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
install(FILES solve.cc DESTINATION keys)
"""
WITHOUT_A_LAYOUT = """
from conan import ConanFile
class Plain(ConanFile):
    settings = "os", "arch", "compiler", "build_type"
    options, default_options = {"name": ["a", "b"]}, {"name": "a"}
    requires, generators = "mkl/[*]", "PkgConfigDeps"
    def build(self):
        flags = "$(PKG_CONFIG_PATH=. pkg-config --cflags --libs mkl)"
        self.run(f"g++ solve.cc -o {self.options.name} {flags}")
"""


@pytest.fixture
def tool(home, tmp_path):
    folder = project("application", tmp_path)
    home.conan("export", folder / "scale")
    return folder / "tool"


def example(name, folder):
    return shutil.copytree(ROOT / "examples" / name, folder / "a project")


def ledger(folder):
    return json.loads((folder / "mxstack.json").read_text())["files"]


def test_a_program_is_built_checked_and_deployed_with_all_that_it_loads(home, tool, tmp_path):
    said = home.mxstack("build", cwd=tool).stdout
    assert f"{tool}/build/tool: ELF" in said and "No problems found" in said
    assert versions.MKL in said and "mxnet-core" not in said

    home.mxstack("deploy", tool, "--to", tmp_path / "first")
    moved = (tmp_path / "first").rename(tmp_path / "moved here")
    done = traced(bare, moved / "bin/tool")
    assert done.stdout == "18"
    assert not [file for file in done.loaded if home.folder in file.parents]
    assert str(home.folder) not in run("readelf", "-d", moved / "lib/libscale.so.1").stdout
    assert {each.name for each in (moved / "licenses").iterdir()} == {"mkl", "scale"}
    intels = next(home.install(versions.MKL, tmp_path / "g").package("mkl").glob("lib/*core.so.*"))
    assert (moved / "lib" / intels.name).read_bytes() == intels.read_bytes()

    home.mxstack("deploy", tool, "--to", tmp_path / "again", "--lockfile", moved / "conan.lock")
    assert ledger(tmp_path / "again") == ledger(moved)


@pytest.mark.parametrize(
    "profile",
    [
        pytest.param("windows-msvc", marks=pytest.mark.full("msvc")),
        pytest.param("windows-mingw", marks=pytest.mark.full("mingw")),
    ],
)
def test_a_deployed_program_starts_under_wine(home, tool, tmp_path, profile):
    home.mxstack("build", tool)
    home.mxstack("deploy", tool, f"-pr={profile}", "--to", tmp_path / "out")
    wine = {"WINEPREFIX": home.env["WINEPREFIX"], "WINEDEBUG": "-all"}
    assert bare("wine", tmp_path / "out/bin/tool.exe", env=wine).stdout == "18"
    assert (tmp_path / "out/stand-in.txt").exists() == (profile == "windows-msvc")


@FULL
def test_the_template_and_a_meson_project(home, tmp_path):
    home.conan("new", "mxstack", "-d", "name=app", f"--output={tmp_path / 'app'}")
    for source, name, printed in (
        (tmp_path / "app", "app", "MKL and oneDNN agree: 32"),
        (example("onednn-meson", tmp_path), "relu", "relu: 0 0 1 2"),
    ):
        home.mxstack("deploy", source, "--to", tmp_path / name / "out")
        assert bare(tmp_path / name / "out/bin" / name).stdout.strip() == printed


@FULL
def test_only_what_the_project_builds_and_installs_now_is_deployed(home, tmp_path):
    source, out = example("mkl-cmake", tmp_path), tmp_path / "out"
    lists = source / "CMakeLists.txt"
    home.mxstack("build", source)
    renamed = re.sub(r"\bsolve\b(?!\.)", "renamed", lists.read_text())
    lists.write_text(renamed + RULES)
    home.mxstack("deploy", source, "--to", out)
    assert [file.name for file in (out / "bin").iterdir()] == ["renamed"]
    assert (out / "var/log").is_dir() and (out / "share/solve.cc").stat().st_mode & 0o044
    assert not any((out / top / "solve.cc").stat().st_mode & 0o077 for top in ("etc", "keys"))

    for rule, message in (
        (f'DESTINATION "{tmp_path}/outside"', f"installs {tmp_path}/outside/solve.cc"),
        ("DESTINATION . RENAME conan.lock", "installs conan.lock"),
    ):
        lists.write_text(f"{renamed}install(FILES solve.cc {rule})\n")
        assert message in home.mxstack("deploy", source, "--to", out, check=False).stderr
    assert not (tmp_path / "outside").exists()


@FULL
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_lockfile_counts_however_it_was_saved(home, tmp_path, encoding):
    source = example("mkl-cmake", tmp_path)
    locked = {"version": "0.5", "requires": ["other/1.0"]}
    (source / "conan.lock").write_text(json.dumps(locked), encoding)
    assert "not in lockfile" in home.mxstack("build", source, check=False).stderr
    assert "Asked = built" in home.mxstack("build", source, "--lockfile=").stdout


@FULL
def test_a_wrong_program_fails_both_commands(home, tmp_path):
    source = written(example("mkl-cmake", tmp_path), {"CMakeLists.txt": TWO_BLAS})
    for command in ("build", source), ("deploy", source, "--to", tmp_path / "out"):
        done = home.mxstack(*command, check=False)
        assert done.returncode == 1 and "wrong has problems" in done.stderr
        assert "libopenblas" in done.stdout and "Asked = built" not in done.stdout


@FULL
def test_a_recipe_that_builds_among_its_sources(home, tmp_path):
    source = written(example("mkl-cmake", tmp_path), {"conanfile.py": WITHOUT_A_LAYOUT})
    (source / "conanfile.txt").unlink()
    assert f"{source}/b: ELF" in home.mxstack("build", source, "-o=name=b").stdout
    assert "-o '*:sdl=True'" in home.mxstack("build", source, "-o=sdl=True", check=False).stderr
    refused = home.mxstack("deploy", source, "--to", tmp_path / "out", check=False)
    assert "Give its recipe a package() method" in refused.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["./missing"], "there is no conanfile.py or conanfile.txt at ./missing"),
        ([".", "mkl"], "one project at a time"),
        ([".", "-o=mkl/*:interfase=ilp64"], "Did you mean 'interface'?"),
        ([".", "-o=mkl/*:sdl=True", "-o=mkl/*:shared=False"], "has no static form"),
        ([".", "-o=threading=tbb"], "write -o '*:threading=tbb'"),
        ([".", "-pr:b=missing"], "Profile not found: missing"),
        ([".", "--lockfile=solve.cc"], "solve.cc"),
    ],
)
def test_a_bad_request_is_refused_before_building(home, tmp_path, arguments, message):
    source = example("mkl-cmake", tmp_path)
    done = home.mxstack("build", *arguments, cwd=source, check=False)
    assert done.returncode == 1 and message in done.stderr and "Traceback" not in done.log
    assert not (source / "build").exists()
