"""Who owns the threads, the locks and the memory of a Model, in servers and under sanitizers."""

import json
import re
import subprocess
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest

from core.checks import IN_MXNET
from mxstack.testing.tools import installed
from support.home import ROOT, run

CASES = re.findall(r"(?m)^    (\w+),$", (IN_MXNET / "in_a_server.py").read_text().split("CASES")[1])
CONSUMER = ROOT / "tests/consumers/model"
# NumPy's own BLAS would start threads too.
DEFAULTS = {"OMP_WAIT_POLICY": None, "OPENBLAS_NUM_THREADS": "1"}
APP = """
import json
from in_a_server import IMAGE, network

model = network()
expected = model.run(IMAGE)[0]  # Before the fork, so that the parent has its threads.

def app(request, start):
    start("200 OK", [])
    return [json.dumps(float(abs(model.run(IMAGE)[0] - expected).max())).encode()]
"""


@pytest.mark.parametrize("case", CASES)
def test_in_a_server(core, case):
    assert core.python("in_a_server.py", case, **DEFAULTS).stdout == "ok\n"


@pytest.mark.parametrize("workers", [["--workers=4"], ["--workers=2", "--threads=3"]])
@pytest.mark.full("core")
def test_under_gunicorn(core, tmp_path, workers):
    pin = "gunicorn==23.0.0"
    pip = (sys.executable, "-m", "pip", "install", "--quiet", pin, "--target")
    gunicorn = installed([pin], lambda folder: run(*pip, folder)).parent
    (tmp_path / "served.py").write_text(APP)
    folders = gunicorn, tmp_path, IN_MXNET, core.installed.package("mxnet-core") / "python"
    env = {**core.installed.env, "PYTHONPATH": ":".join(map(str, folders))}
    serve = (sys.executable, "-Bm", "gunicorn", "--preload", "--bind=127.0.0.1:0", *workers)
    with subprocess.Popen(
        core.installed.command(*serve, "served:app"), env=env, stderr=subprocess.PIPE
    ) as server:
        try:
            addresses = (re.search(rb"http://127\S+", line) for line in server.stderr)
            url = next(filter(None, addresses))[0].decode()
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with ThreadPoolExecutor(8) as clients:
                errors = clients.map(lambda _: json.load(opener.open(url, timeout=60)), range(400))
            assert max(errors) < 1e-5
        finally:
            server.terminate()


def with_sanitizer(installed, kinds, *arguments, project=CONSUMER):
    flags = f"-DCMAKE_CXX_FLAGS=-fsanitize={kinds}"
    return installed.cmake(project, flags, *arguments).build


def test_nothing_leaks(sanitized):
    core, _ = sanitized
    # The sanitizer guesses the bounds of a loaded library's thread-local block from its address.
    # With a newer glibc the guess can be wrong, and the leak check then crashes.
    env = {"ASAN_OPTIONS": "detect_leaks=1:intercept_tls_get_addr=0", "OMP_WAIT_POLICY": "passive"}
    build = with_sanitizer(core.installed, "address,undefined")
    assert "passed" in core.installed.run(build / "callers", env=env).stdout
    build = with_sanitizer(core.installed, "address,undefined", project=ROOT / "engine/tests")
    assert "SUCCESS" in core.installed.run(build / "engine_tests", env=env).stdout


@pytest.mark.full("core")
def test_no_race(thread_sanitized):
    build = with_sanitizer(thread_sanitized, "thread", "-DOWN_OPENMP=ON")
    assert (
        "__tsan_read8"
        in run("nm", "-D", thread_sanitized.package("mxnet-core") / "lib/libmxnet_core.so").stdout
    )
    # GCC's TSan cannot place its memory among the addresses that newer kernels draw.
    done = thread_sanitized.run("setarch", "--addr-no-randomize", build / "callers")
    assert "passed" in done.stdout and "ThreadSanitizer" not in done.stderr
