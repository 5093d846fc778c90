"""The examples of the pages on the core, as they are written there, and what those pages list."""

import ast
import json
import re
import shlex
import sys
from statistics import geometric_mean

import numpy as np
import pytest

from support.home import ROOT, run

# A classifier with the layer names that the pages use, and stock MXNet's results for it.
EXPORT = """
import mxnet as mx, numpy as np
nn = mx.gluon.nn
mx.random.seed(0)
network = nn.HybridSequential(prefix="")
network.add(nn.Conv2D(16, 3, 2), nn.BatchNorm(), nn.Activation("relu"), nn.Conv2D(32, 3, 2))
network.add(nn.GlobalAvgPool2D(), nn.Dense(10))
network.initialize(mx.init.Xavier(magnitude=6))
images = mx.nd.ones((1, 3, 224, 224))
np.savez("stock", scores=network(images).asnumpy(), features=network[:-1](images).asnumpy())
network.hybridize()
network(images)
network.export("net")
"""
PROJECT = """
cmake_minimum_required(VERSION 3.23)
project(example LANGUAGES CXX)
find_package(mxnet-core REQUIRED)
add_executable(example example.cc)
target_compile_features(example PRIVATE cxx_std_17)
target_link_libraries(example PRIVATE mxnet::core)
"""
slow = pytest.mark.full("manual")


def text_of(page):
    return (ROOT / "docs" / page).read_text()


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text_of(page))


def section(page, heading):
    return re.search(rf"(?ms)^#+ {re.escape(heading)}\n(.*?)(?=^## |\Z)", text_of(page))[1]


def block_under(page, heading):
    return re.search(r"(?ms)^```python\n(.*?)^```", section(page, heading))[1]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    run(sys.executable, "-c", EXPORT, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def stock(exported):
    return dict(np.load(exported / "stock.npz"))


def run_python(core, folder, *parts):
    script = "\n".join([f"import os; os.chdir({str(folder)!r})", *parts])
    return core.python("-c", script).stdout


def run_cpp(core, page, source, cwd):
    (source / "CMakeLists.txt").write_text(PROJECT)
    (source / "example.cc").write_text(blocks(page, "cpp")[0])
    return core.installed.run(core.installed.cmake(source).build / "example", cwd=cwd).stdout


@slow
def test_a_model_from_python(core, exported, stock, tmp_path):
    keep = f"np.save({str(tmp_path / 'scores')!r}, scores)"
    printed = run_python(core, exported, blocks("models.md", "python")[0], keep)
    assert int(printed) == stock["scores"].argmax()
    np.testing.assert_allclose(np.load(tmp_path / "scores.npy"), stock["scores"], atol=1e-4)


@slow
def test_a_model_from_cpp(core, exported, stock, tmp_path):
    assert int(run_cpp(core, "models.md", tmp_path, exported)) == stock["scores"].argmax()


@slow
def test_a_model_in_int8(core, exported, stock, tmp_path):
    load, quantize = blocks("models.md", "python")[0], block_under("models.md", "int8")
    batches = "batches = [images, np.random.default_rng(0).random((2, 3, 224, 224), 'f4')]"
    saved = "mxnet_core.Model('small-symbol.json', 'small-0000.params')"
    keep = f"np.save({str(tmp_path / 'scores')!r}, {saved}.run(images)[0])"
    printed = run_python(core, exported, load, batches, quantize, keep)
    assert "dense0_fwd" in printed
    assert re.findall(r"\(int8\).* (\w+):", printed) == ["conv0_fwd", "conv1_fwd"]
    error = np.linalg.norm(np.load(tmp_path / "scores.npy") - stock["scores"])
    assert 1e-5 < error / np.linalg.norm(stock["scores"]) < 0.05


@slow
def test_the_tools_around_a_model(core, exported):
    load = blocks("models.md", "python")[0]
    printed = run_python(core, exported, load, block_under("model-tools.md", "Describing"))
    assert blocks("model-tools.md", "text")[0] in printed
    own = run_python(core, exported, block_under("operators.md", "Your own operators"))
    assert own == "[2. 4.]\n"


@slow
def test_an_inner_layer(core, exported, stock, tmp_path):
    keep = f"np.save({str(tmp_path / 'features')!r}, features)"
    printed = run_python(core, exported, blocks("api.md", "python")[0], keep)
    assert printed == "['data'] ['pool0_fwd_output'] (1, 32, 1, 1)\n"
    np.testing.assert_allclose(np.load(tmp_path / "features.npy"), stock["features"], atol=1e-4)


@slow
def test_the_extension(core, tmp_path):
    keep = "import numpy; numpy.save('both', [scores.asnumpy(), expected.asnumpy()])"
    printed = run_python(core, tmp_path, blocks("core.md", "python")[0], keep)
    assert printed == blocks("core.md", "text")[0]
    ours, stocks = np.load(tmp_path / "both.npy")
    assert abs(ours - stocks).max() < 2e-5 * abs(stocks).max()


@slow
def test_a_kernel(core, tmp_path):
    printed = run_cpp(core, "kernels.md", tmp_path, tmp_path)
    assert printed.split() == blocks("kernels.md", "text")[0].split() == ["1", "6", "4", "15"]


@slow
def test_a_benchmark(home, tmp_path):
    program, *arguments = shlex.split(blocks("benchmarks.md", "sh")[0])
    assert program == "./mxstack"
    printed = home.mxstack(*arguments, f"--json={tmp_path / 'report.json'}").stdout
    rows = json.loads((tmp_path / "report.json").read_text())["rows"]
    assert {row["work"] for row in rows} == {"erf, 0.1 M", "erf, 3.0 M"}
    assert all(row["ratio"] > 0 and f"{row['ratio']:.2f}" in printed for row in rows)


def ratios_in(text):
    return [float(ratio) for ratio in re.findall(r"(\d+\.\d+)\** \(", text)]


def first_table(heading):
    return re.search(r"(?m)(?:^\|.*\n)+", section("benchmarks.md", heading))[0]


@pytest.mark.parametrize("heading", ["Models in the extension", "Training"])
def test_a_geometric_mean_is_that_of_its_table(heading):
    text = section("benchmarks.md", heading)
    stated = re.search(r"geometric\s+mean,\s+which\s+is\s+(\d\.\d+)", text)[1]
    mean = geometric_mean(ratios_in(first_table(heading)))
    assert mean == pytest.approx(float(stated), abs=0.006)


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "int8"])
def test_a_precisions_summary_is_that_of_its_table(precision):
    tuned, aside = map(ratios_in, first_table(precision).split("Geometric mean, tuned"))
    row = re.search(rf"(?m)^\| \[?{precision}.*", first_table("Exported models"))[0]
    stated = [float(cell.strip(" *")) for cell in row.split("|")[4:7]]
    found = geometric_mean(tuned), geometric_mean(aside), min(tuned + aside)
    assert (len(tuned), len(aside)) == (72, 36)
    assert stated == pytest.approx(found, abs=0.006)


def python_names():
    """Those of `__all__`, with the public members of its classes and all their arguments."""
    files = (ROOT / "engine/python/mxnet_core").glob("*.py")
    top = [node for file in files for node in ast.parse(file.read_text()).body]
    [listed] = (node.value for node in top if ast.unparse(node).startswith("__all__ ="))
    names = set(ast.literal_eval(listed))
    nodes = [node for node in top if getattr(node, "name", None) in names]
    nodes += [member for node in nodes if isinstance(node, ast.ClassDef) for member in node.body]
    for node in nodes:
        if isinstance(node, ast.AnnAssign):
            names.add(node.target.id)
        elif isinstance(node, ast.FunctionDef) and not re.match("_(?!_init__)", node.name):
            names |= {node.name, *(a.arg for a in ast.walk(node.args) if isinstance(a, ast.arg))}
    return names - {"__init__", "self", "cls"}


def cpp_names():
    """Every identifier of model.h that is not private, a keyword or the standard library's."""
    code = (ROOT / "engine/include/mxnet_core/model.h").read_text()
    code = re.sub(r"(?ms)^ private:.*?^};", "", code)
    code = re.sub(r"(?m)//.*|^#.*|std(::\w+)+|\{ return .*", "", code)
    keywords = "bool class const double enum false int namespace public static struct using void"
    return set(re.findall(r"[A-Za-z_]\w*", code)) - {*keywords.split(), "MXNET_CORE_API"}


@pytest.mark.parametrize(
    ("heading", "names", "some"),
    [
        ("Python", python_names, {"from_memory", "exclude", "on_stock", "__version__"}),
        ("C++", cpp_names, {"kFloat32", "ignore_unknown_inputs", "infer", "load_arrays"}),
    ],
)
def test_the_reference_has_every_public_name(heading, names, some):
    text = section("api.md", "Options for loading") + section("api.md", heading)
    documented = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", text))))
    assert some <= names()
    assert not names() - documented
