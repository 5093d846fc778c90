"""`mxstack bench` measures and reports. No figure is held to a goal here."""

import json
import sys
from xml.etree import ElementTree

import pytest

from support.home import ROOT, run

ON_ONNXRUNTIME = """
from mxstack.bench.in_mxnet import models
import huggingface_hub, onnxruntime.datasets
print(len(models.session(onnxruntime.datasets.get_example("sigmoid.onnx"), 1).get_inputs()))
print(huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY)
"""


@pytest.mark.full("command")
def test_table_json_and_chart(home, tmp_path):
    report, chart = tmp_path / "report.json", tmp_path / "chart.svg"
    arguments = ("--only=^ERF|mkl fft", "--rounds=2", f"--json={report}", f"--chart={chart}")
    table = home.mxstack("bench", "operators", "libraries", *arguments).stdout
    found = json.loads(report.read_text())
    assert {row["work"] for row in found["rows"]} == {"erf, 0.1 M", "erf, 3.0 M", "mkl fft"}
    for row in found["rows"]:
        ratios = [theirs / ours for ours, theirs in zip(row["ours"], row["theirs"], strict=True)]
        assert row["ratio"] == pytest.approx(sum(ratios) / 2)
        assert f"{min(ratios):.2f}-{max(ratios):.2f}" in table
    for fact in ("processor", "mkl path", "onednn isa"):
        assert f"{fact}: {found['machine'][fact]}" in table
    assert ElementTree.parse(chart).getroot().tag.endswith("svg")


@pytest.mark.full("command")
def test_other_engines_int8_and_training(home):
    only = "--only=^(squeezenet1.1|LSTM), batch 1,"
    table = home.mxstack("bench", "exported", "int8", "training", only, "--rounds=1").stdout
    for work in "batch 1, float32", "error, squeezenet1.1, batch 1, int8", "batch 1, training":
        assert work in table
    assert "(int8, tuned) against OpenVINO or onnxruntime: " in table


@pytest.mark.full("command")
def test_serving_and_a_model_of_ones_own(home, tmp_path):
    nodes = [{"op": "null", "name": name, "inputs": []} for name in ("x", "fc_weight", "fc_bias")]
    layer = {"op": "FullyConnected", "name": "fc", "attrs": {"num_hidden": "8"}}
    nodes.append({**layer, "inputs": [[i, 0, 0] for i in range(3)]})
    symbol = tmp_path / "mine-symbol.json"
    symbol.write_text(json.dumps({"nodes": nodes, "arg_nodes": [0, 1, 2], "heads": [[3, 0, 0]]}))
    arguments = ("--only=^(mine|perceptron, [^b]|LRN, 0.1)", "--rounds=1", "--model", symbol, "x=5")
    table = home.mxstack("bench", "exported", "serving", "catalogue", *arguments).stdout
    for work in "mine (1), batch 16", "C++", "C API", "extension", "first result", "LRN":
        assert work in table


def test_the_peers_send_no_telemetry(tmp_path):
    """With telemetry on, onnxruntime keeps a device id and a queue of events under HOME."""
    env = {"HOME": str(tmp_path), "PYTHONPATH": str(ROOT / "ci")}
    assert run(sys.executable, "-c", ON_ONNXRUNTIME, env=env).stdout.split() == ["1", "True"]
    assert not list(tmp_path.rglob("*onnxruntime*"))


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("operator", "there is no suite operator"),
        ("--only=(", "not a regular expression"),
        ("--rounds=0", "1 or more"),
        ("--json=missing/report.json", "a folder that exists"),
        ("--chart=chart.txt", "must end in .svg"),
        ("--model=missing.json", "there is no file missing.json"),
        (f"--model={__file__}", "needs each input once"),
    ],
)
def test_a_bad_argument_is_refused_before_measuring(home, argument, message):
    done = home.mxstack("bench", argument, check=False)
    assert done.returncode == 1
    assert message in done.stderr


@pytest.mark.full("command")
def test_installing_and_openblas(home, tmp_path):
    only = "--only=downloaded|configuration|dgemm 64"
    home.mxstack("bench", "install", "libraries", only, "--rounds=1", "--json", tmp_path / "out")
    rows = {(r["work"], r["peer"]): r for r in json.loads((tmp_path / "out").read_text())["rows"]}
    assert (
        min(*rows["MKL, downloaded", "uv"]["ours"], *rows["MKL, downloaded", "uv"]["theirs"]) > 200
    )
    assert 0 < rows["another configuration, on disk", "a limit"]["ours"][0] < 25
    assert rows["mkl dgemm 64", "OpenBLAS"]["ratio"] > 0
