"""`mxstack inspect FILE`. What it predicts is compared with what the program does when it runs."""

import json
import os
import random
import re
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

import pytest

from mxstack.errors import Failure
from mxstack.inspection.findings import examine
from support import versions
from support.home import CACHE, ROOT, options, run
from support.loaded import SYSTEM_OPENBLAS, bare, traced

GEMM = """
#include <mkl.h>
#include <stdio.h>
int NAME(void) {
  double a = 2, b = 3, c = 0;
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 1, 1, 1, 1, &a, 1, &b, 1, 0, &c, 1);
  return printf("product: %g\\n", c) < 0;
}
"""
MAIN = GEMM.replace("NAME", "main")
PART = GEMM.replace("NAME", "part")
CALLS_PART = "int part(void); int main(void) { return part(); }"
EXP = "#include <mkl.h>\nint main(void) { double x = 0, y; vdExp(1, &x, &y); return y != 1; }"
ON_OPENMP = "int omp_get_max_threads(void); int part(void) { return !omp_get_max_threads(); }"
ON_BLAS = "void dgemm_(void); void (*kept)(void) = dgemm_; int other(void) { return 0; }"
ON_ONEDNN = """
#include <dnnl.h>
#include <stdio.h>
void* kept = FUNCTION;
int main(void) {
  const dnnl_version_t* version = dnnl_version();
  return printf("%d.%d.%d", version->major, version->minor, version->patch) < 0;
}
"""
WEIGHT_GRADIENT = "dnnl_convolution_backward_weights_primitive_desc_create"
KEEP_ALL = "-Wl,--no-as-needed"
RELEASE = versions.MKL_VERSION.rpartition(".")[0]


class Builder:
    """Links by hand against a package's files, as a project does that has never heard of us."""

    def __init__(self, home, folder):
        self.home, self.folder = home, folder

    def package(self, reference, *asked):
        installed = self.home.install(reference, self.folder / "conan", *asked, generators=())
        return installed.package(reference.partition("/")[0])

    def mkl(self, *asked, **values):
        return self.package(versions.MKL, *asked, *options("mkl", **values))

    def link(self, name, source, prefix, *flags, compiler="gcc", rpath=True):
        (self.folder / f"{name}.c").write_text(source)
        shared = ["-shared", "-fPIC"] * bool(re.search(r"\.(so|dll|pyd)$", name))
        paths = [f"-I{prefix}/include", f"-L{prefix}/lib", "-L."]
        paths += [f"-Wl,-rpath,{prefix}/lib:$ORIGIN"] * rpath
        run(compiler, f"{name}.c", "-o", name, *shared, *paths, *flags, cwd=self.folder)
        return self.folder / name


@pytest.fixture
def build(home, tmp_path):
    return Builder(home, tmp_path)


def intels(prefix, *names):
    """Intel's own files, without our linker scripts and glue."""
    return [KEEP_ALL, *(next(prefix.glob(f"lib/libmkl_{name}.so.*")) for name in names), "-lm"]


def layers(prefix, width="lp64"):
    return [*intels(prefix, f"intel_{width}", "gnu_thread", "core"), "-lgomp"]


def command(*arguments, **env):
    env = {"PYTHONPATH": str(ROOT / "ci"), "CONAN_HOME": "/nonexistent/home", **env}
    return run(sys.executable, "-P", "-m", "mxstack", "inspect", *arguments, env=env, check=False)


def only_problem(file, kind, **env):
    [problem] = examine(file, env).problems
    assert problem.kind == kind and problem.cure
    return problem


def assert_as_it_runs(program, **env):
    found = examine(program, env)
    assert not found.problems
    done = traced(bare, program, env={**env, "MKL_VERBOSE": "1"})
    assert "product: 6" in done.stdout
    [mkl] = found.mkl
    said = re.search(r"MKL (\d+)(?:\.0)?(?: Update (\d))?.* (i?lp64) (\w+)\n", done.stdout)
    assert mkl.release == f"{said[1]}.{said[2] or 0}"
    assert (mkl.interface, mkl.threading) == (said[3], said[4].removesuffix("_thread"))
    kernels = {file for file in done.loaded if re.search(r"mkl_(vml_)?(def|mc3|avx)", file.name)}
    assert {Path(each.path).resolve() for each in found.libraries} == done.loaded - kernels
    return found


def test_the_command_describes_a_right_program_without_running_it(build, tmp_path):
    mkl = build.mkl()
    trap = '__attribute__((constructor)) void trap(void) { fopen("%s", "w"); }'
    program = build.link(
        "a program", MAIN + trap % (tmp_path / "ran"), mkl, "-lmkl", "-lgomp", "-lm"
    )
    done = command(program)
    assert done.returncode == 0 and done.stdout.endswith("No problems found.\n")
    rows = [re.split(r"\s{2,}", line.strip())[:2] for line in done.stdout.splitlines()]
    for row in ["MKL", f"{RELEASE}, shared"], ["integers", "lp64"], ["OpenMP", "gnu"]:
        assert row in rows
    report = json.loads(command(program, "--format=json").stdout)
    assert (report["format"], report["arch"], report["problems"]) == ("ELF", "x86_64", [])
    assert (report["mkl"][0]["convention"], report["onednn"]) == ("intel", [])
    assert not (tmp_path / "ran").exists()
    assert_as_it_runs(program)
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize("width", ["lp64", "ilp64"])
@pytest.mark.parametrize("style", ["gnu", "sysv"])
def test_intels_link_line(build, width, style):
    mkl = build.mkl(interface=width)
    flags = ["-s", f"-Wl,--hash-style={style}", *["-DMKL_ILP64"] * (width == "ilp64")]
    found = assert_as_it_runs(build.link("program", MAIN, mkl, *flags, *layers(mkl, width)))
    assert found.mkl[0].interface == width


@pytest.mark.parametrize("width", ["lp64", "ilp64"])
def test_a_stripped_static_program(build, width):
    mkl = build.mkl(shared=False, interface=width)
    archives = [mkl / f"lib/libmkl_{name}.a" for name in (f"intel_{width}", "gnu_thread", "core")]
    flags = ["-s", *["-DMKL_ILP64"] * (width == "ilp64"), "-Wl,--start-group", *archives]
    found = assert_as_it_runs(
        build.link("program", MAIN, mkl, *flags, "-Wl,--end-group", "-lgomp", "-lm")
    )
    assert (found.mkl[0].linkage, found.mkl[0].interface) == ("static", width)


def test_the_single_library_chooses_its_layers(build):
    mkl = build.mkl()
    with_gomp = build.link("with-gomp", MAIN, mkl, *intels(mkl, "rt"), "-lgomp")
    assert assert_as_it_runs(with_gomp).mkl[0].linkage == "single dynamic library"
    for variable, value, absent in (
        ("MKL_THREADING_LAYER", "SEQ", "libmkl_sequential"),
        ("MKL_INTERFACE_LAYER", "ILP64", "libmkl_intel_ilp64"),
    ):
        assert absent in only_problem(with_gomp, "missing library", **{variable: value}).message
        assert absent in bare(with_gomp, env={variable: value}, check=False).log
    alone = build.link("alone", MAIN, mkl, *intels(mkl, "rt"))
    assert any("libmkl_intel_thread" in each.message for each in examine(alone, {}).problems)
    assert "libmkl_intel_thread" in bare(alone, check=False).log
    assert_as_it_runs(alone, MKL_THREADING_LAYER="GNU")
    assert_as_it_runs(with_gomp, MKL_THREADING_LAYER="Sequential", MKL_INTERFACE_LAYER="Ilp64")
    ours = build.link("ours", MAIN, mkl, "-s", "-lmkl_rt", "-lgomp", "-lm")
    assert_as_it_runs(ours, MKL_THREADING_LAYER="sequential")
    chooses = MAIN.replace(
        "  double a", "  mkl_set_threading_layer(MKL_THREADING_GNU);\n  double a"
    )
    found = examine(build.link("chooses", chooses, mkl, *intels(mkl, "rt")), {})
    assert (found.mkl[0].threading, found.problems) == ("unknown", [])


def test_a_run_path_serves_as_far_as_the_loader_lets_it(build, tmp_path):
    mkl = build.mkl()
    build.link("libpart.so", PART, mkl, *layers(mkl), rpath=False)
    old, new = (
        build.link(tag, CALLS_PART, mkl, "-lpart", f"-Wl,--{tag}-new-dtags")
        for tag in ("disable", "enable")
    )
    assert_as_it_runs(old)
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/link").symlink_to(old)
    assert_as_it_runs(tmp_path / "elsewhere/link")

    assert "cannot open shared object" in bare(new, check=False).log
    done = command(new)
    assert done.returncode == 1 and "missing library" in done.stderr
    assert re.search(r"libmkl_core\S+ will not be found. libpart.so needs it", done.stdout)
    assert command(new, LD_LIBRARY_PATH=str(mkl / "lib")).returncode == 0
    assert_as_it_runs(new, LD_LIBRARY_PATH=f"/nowhere:{mkl}/lib")


def test_layers_that_the_linker_dropped(build):
    mkl = build.mkl()
    loose = "-Wl,--allow-shlib-undefined"
    for kept, absent in (["gnu_thread"], "libmkl_core"), (["core"], "a threading layer"):
        program = build.link(
            "program", MAIN, mkl, loose, *intels(mkl, "intel_lp64", *kept), "-lgomp"
        )
        assert absent in only_problem(program, "missing library").message
        assert "undefined symbol" in bare(program, check=False).log
    program = build.link("program", MAIN, mkl, loose, *layers(mkl)[:-1])
    assert "-lgomp" in only_problem(program, "missing library").cure
    # A product this small starts no thread, so only the loader can show what is missing.
    assert "symbol: GOMP_" in bare(program, env={"LD_BIND_NOW": "1"}, check=False).log


def test_a_kernel_that_was_left_behind(build, tmp_path):
    mkl = build.mkl()
    for name in "intel_lp64", "gnu_thread", "core", "vml_def":
        [file] = mkl.glob(f"lib/libmkl_{name}.so.*")
        (tmp_path / file.name).symlink_to(file)
    gemm, exp = (
        build.link(name, source, mkl, *layers(mkl), "-Wl,-rpath,$ORIGIN", rpath=False)
        for name, source in (("gemm", MAIN), ("exp", EXP))
    )
    assert re.match("libmkl_def.* cblas_dgemm", only_problem(gemm, "missing kernel").message)
    assert "Cannot load" in bare(gemm, check=False).log
    assert not examine(exp, {}).problems
    bare(exp)

    (tmp_path / file.name).unlink()
    [generic] = mkl.glob("lib/libmkl_def.so.*")
    (tmp_path / generic.name).symlink_to(generic)
    assert_as_it_runs(gemm)
    assert re.match("libmkl_vml_def.* vdExp", only_problem(exp, "missing kernel").message)
    assert "cannot load libmkl_vml_def" in bare(exp, check=False).log


def test_two_openmp_runtimes(build):
    mkl, intel = build.mkl(), build.package(versions.OPENMP)
    build.link("libpart.so", ON_OPENMP, intel, "-liomp5")
    program = build.link("program", MAIN, mkl, *layers(mkl), "-lpart")
    assert {"libgomp", "libiomp5"} <= traced(bare, program).names
    problem = only_problem(program, "two OpenMP runtimes")
    assert re.search(
        r"libgomp.* for \S+/program, and \S+/libiomp5.so .* for \S+/libpart", problem.message
    )
    assert [each.runtime for each in examine(program, {}).openmp] == ["gnu", "intel"]


def test_a_runtime_is_known_under_any_name_and_when_linked_statically(build, tmp_path):
    build.link("libpart.so", ON_OPENMP, tmp_path, "-lgomp")
    source = "int omp_get_max_threads(void); int main(void) { return !omp_get_max_threads(); }"
    program = build.link("program", source, tmp_path, "-s", "-l:libgomp.a", KEEP_ALL, "-lpart")
    assert "libgomp.so" in only_problem(program, "two OpenMP runtimes").file
    [llvms] = Path("/usr/lib").glob("llvm-*/lib/libomp.so.5")
    (tmp_path / "libgomp.so.1").symlink_to(llvms)
    assert [each.runtime for each in examine(tmp_path / "libpart.so", {}).openmp] == ["llvm"]


def test_another_blas_before_mkl(build):
    mkl = build.mkl()
    wrong = build.link("wrong", MAIN, mkl, KEEP_ALL, SYSTEM_OPENBLAS, *layers(mkl))
    assert "openblas" in only_problem(wrong, "another BLAS").file
    assert "DGEMM" not in bare(wrong, env={"MKL_VERBOSE": "1"}).stdout
    right = build.link("right", MAIN, mkl, *layers(mkl), SYSTEM_OPENBLAS)
    assert len(assert_as_it_runs(right).other_blas) == 1
    assert "LD_PRELOAD" in only_problem(right, "another BLAS", LD_PRELOAD="libopenblas.so.0").cure
    assert_as_it_runs(build.link("lapack", MAIN, mkl, *layers(mkl), "-l:liblapack.so.3"))


def test_two_copies_of_mkl(build, tmp_path):
    """As when auditwheel has put one into a wheel, under a name of its own."""
    mkl = build.mkl()
    (tmp_path / "core.c").write_text("void mkl_serv_get_version(void) {}")
    name = "libmkl_core-0123abcd.so.2"
    run("gcc", "-shared", "core.c", "-o", name, f"-Wl,-soname,{name}", cwd=tmp_path)
    build.link("libpart.so", "int part;", mkl, KEEP_ALL, f"-l:{name}")
    program = build.link("program", MAIN, mkl, *layers(mkl), "-lpart")
    assert name in only_problem(program, "two copies of MKL").file
    assert len(examine(program, {}).mkl) == 2


def test_two_integer_widths(build):
    lp64, ilp64 = build.mkl(), build.mkl(interface="ilp64")
    build.link("libpart.so", PART, lp64, *layers(lp64))
    both = build.link("both", MAIN, ilp64, "-DMKL_ILP64", *layers(ilp64, "ilp64"), "-lpart")
    assert re.search(
        "intel_lp64.* 32-bit.*intel_ilp64", only_problem(both, "two integer widths").message
    )
    build.link("libother.so", ON_BLAS, lp64, SYSTEM_OPENBLAS)
    mixed = build.link("mixed", MAIN, ilp64, "-DMKL_ILP64", *layers(ilp64, "ilp64"), "-lother")
    assert only_problem(mixed, "two integer widths").file.endswith("libother.so")


def test_gfortran_on_intels_convention(build, tmp_path):
    mkl = build.mkl()
    (tmp_path / "dot.f90").write_text(
        "complex(8) :: zdotc, x(1) = (1, 2)\nprint '(f3.1)', real(zdotc(1, x, 1, x, 1))\nend\n"
    )
    static = build.mkl(shared=False)
    archives = ("-Wl,--start-group", *static.glob("lib/libmkl_[cg][on]*.a"), "-Wl,--end-group")

    def linked(*flags):
        run("gfortran", "dot.f90", *flags, "-lgomp", f"-Wl,-rpath,{mkl}/lib", cwd=tmp_path)
        return tmp_path / "a.out"

    for wrong in (
        layers(mkl),
        ["-s", "-static-libgfortran", *layers(mkl)],
        [archives[0], static / "lib/libmkl_intel_lp64.a", *archives[1:]],
    ):
        assert "zdotc" in only_problem(linked(*wrong), "calling convention").message
        assert bare(tmp_path / "a.out", check=False).stdout != "5.0\n"
    for right in (
        [*intels(mkl, "gf_lp64"), *layers(mkl)],
        [archives[0], static / "lib/libmkl_gf_lp64.a", *archives[1:]],
    ):
        found = examine(linked(*right), {})
        assert (found.mkl[0].convention, found.problems) == ("gfortran", [])
        assert bare(tmp_path / "a.out").stdout == "5.0\n"


@pytest.mark.parametrize("reference", [versions.NEWEST, versions.INTELS])
def test_a_known_fault_is_a_problem_for_a_program_that_can_reach_it(build, tmp_path, reference):
    installed = build.home.install(reference, tmp_path / "conan")
    prefix = installed.package("onednn")
    safe, affected = (
        build.link(
            name,
            ON_ONEDNN,
            prefix,
            "-s",
            f"-DFUNCTION={function}",
            "-ldnnl",
            "-Wl,--allow-shlib-undefined",
        )
        for name, function in (("safe", "0"), ("affected", WEIGHT_GRADIENT))
    )
    path = installed.run("printenv", "LD_LIBRARY_PATH").stdout.strip()
    [copy] = examine(safe, {"LD_LIBRARY_PATH": path}).onednn
    assert (copy.version, copy.threading) == (installed.run(safe).stdout, "openmp")
    done = command(safe, LD_LIBRARY_PATH=path)
    assert done.returncode == 0 and "nothing here calls: The weight gradient" in done.stdout
    problem = only_problem(affected, "known fault", LD_LIBRARY_PATH=path)
    assert "libdnnl" in problem.file and versions.SOURCE in problem.cure


def test_python_modules():
    """MXNet's wheel has its own oneDNN, OpenBLAS and libgomp, none of which we built."""
    packages = Path(sysconfig.get_path("platlib"))
    found = examine(packages / "mxnet/libmxnet.so", {})
    assert [copy.linkage for copy in found.onednn] == ["static"]
    assert [each.runtime for each in found.openmp] == ["gnu"]
    assert (found.mkl, found.problems, len(found.other_blas)) == ([], [], 1)
    [numpy] = packages.glob("numpy/core/_multiarray_umath.*.so")
    found = examine(numpy, {})
    assert not found.problems
    assert any("numpy.libs/libopenblas64_" in each.path for each in found.libraries)


def test_windows(build, tmp_path):
    mkl = build.mkl("-pr=windows-mingw")
    mingw = dict(compiler="x86_64-w64-mingw32-gcc", rpath=False)
    program = build.link("program.exe", MAIN, mkl, "-s", "-lmkl_glue", "-lmkl_rt", **mingw)
    assert re.match(
        r"mkl_rt\S+ will not be found", only_problem(program, "missing library").message
    )

    env = {"MKL_THREADING_LAYER": "sequential", "MKL_VERBOSE": "1"}
    on_path = {**env, "WINEPATH": "Z:" + str(mkl / "bin").replace("/", "\\")}
    wine = {**os.environ, "WINEPREFIX": str(CACHE / "wine"), "WINEDEBUG": "-all"}
    found = examine(program, on_path)
    [copy] = found.mkl
    assert (found.format, found.problems, copy.release) == ("PE", [], RELEASE)
    assert f"{copy.interface} {copy.threading}" in run("wine", program, env=wine | on_path).stdout

    for file in mkl.glob("bin/mkl_*"):
        if re.match("mkl_(rt|core|sequential)", file.name):
            (tmp_path / file.name.upper()).symlink_to(file)
    assert "mkl_def" in only_problem(program, "missing kernel", **env).message
    assert "Cannot load mkl_def" in run("wine", program, env=wine | env, check=False).log


@pytest.mark.parametrize(
    "content", [b"", b"INPUT(libmkl_core.so)\n", b"!<arch>\n", b"MZ", b"\x7fELF"]
)
def test_another_kind_of_file_is_refused(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    done = command(tmp_path / "file")
    assert done.returncode == 1
    assert re.fullmatch(r"mxstack: \S+file is (not a program or|a damaged) .*\n", done.stderr)


@pytest.mark.parametrize("compiler", ["gcc", "x86_64-w64-mingw32-gcc"])
def test_a_damaged_file_is_read_or_refused(tmp_path, compiler):
    (tmp_path / "main.c").write_text("int main(void) { return 0; }")
    run(compiler, "main.c", "-s", "-o", "whole.exe", cwd=tmp_path)
    whole, draw, read = (tmp_path / "whole.exe").read_bytes(), random.Random(0), []
    for _ in range(40):
        data = bytearray(whole[: draw.choice([len(whole), draw.randrange(4, len(whole))])])
        for _ in range(8):
            data[draw.randrange(min(len(data), draw.choice([1024, 1 << 20])))] = draw.randrange(256)
        (tmp_path / "damaged").write_bytes(data)
        with suppress(Failure):
            read.append(examine(tmp_path / "damaged", {}))
    assert 0 < len(read) < 40
    (tmp_path / "damaged").write_bytes(whole[:5000])
    with pytest.raises(Failure, match="damaged"):
        examine(tmp_path / "damaged", {})


def test_a_folder_or_a_missing_file_is_called_that(tmp_path):
    env = {"CONAN_HOME": str(tmp_path / "home")}
    assert "is a folder" in command(tmp_path, **env).stderr
    assert "there is no file" in command(tmp_path / "absent", **env).stderr
