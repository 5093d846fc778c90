"""The commands of examples/README.md, as they are written there."""

import re
import shlex
import shutil
import sys

import pytest

from support.bazel import offline_bazel
from support.consumers import PROVIDER
from support.home import ROOT, run
from support.loaded import ISOLATED

SECTIONS = re.findall(
    r"## (.+)\n\n```sh\n([^`]+)```\n\nIt prints `([^`]+)`",
    (ROOT / "examples/README.md").read_text(),
)
# It prints stock MXNet's answer.
EXPORT = """
import mxnet as mx
mx.random.seed(0)
network = mx.gluon.model_zoo.vision.squeezenet1_1()
network.initialize(mx.init.Xavier(magnitude=6))
network.hybridize()
print(network(mx.nd.full((1, 3, 224, 224), 0.5)).asnumpy().argmax())
network.export("net")
"""
COMMAND = f'mxstack() {{ {shlex.quote(sys.executable)} -P -m mxstack "$@"; }}\n'


def test_every_example_has_its_commands():
    folders = {path.name for path in (ROOT / "examples").iterdir() if path.is_dir()}
    assert {name for name, _, _ in SECTIONS} == {*folders, "A project of your own"}


SLOW = {
    "model-python": pytest.mark.full("wheel"),
    "model-ray": pytest.mark.full("wheel"),
    "mkl-fortran": pytest.mark.full("manual"),
    "mkl-bazel": pytest.mark.full("tools"),
    "mkl-cmake-conan": pytest.mark.full("tools"),
}
# No registry has cmake-conan, so this stands in for it.
INSTALLING = """
set(GENERATED "${CMAKE_BINARY_DIR}/conan")
execute_process(COMMAND conan install "${CMAKE_SOURCE_DIR}" -of "${GENERATED}" --build=missing
                COMMAND_ERROR_IS_FATAL ANY)
"""


@pytest.mark.parametrize(
    ("name", "script", "printed"),
    [pytest.param(*s, id=s[0], marks=SLOW.get(s[0], ())) for s in SECTIONS],
)
def test_example(home, tmp_path, tmp_path_factory, name, script, printed):
    if (ROOT / "examples" / name).is_dir():
        shutil.copytree(ROOT / "examples" / name, tmp_path, dirs_exist_ok=True)
    if name.startswith("model-"):
        printed = printed.replace(
            "N", run(sys.executable, "-c", EXPORT, cwd=tmp_path).stdout.strip()
        )
    if name == "mkl-bazel":
        programs = offline_bazel(tmp_path_factory.mktemp("bazel"))
        script = f'PATH={shlex.quote(str(programs))}:"$PATH"\n{script}'
    if name == "model-ray":
        # Ray looks for other machines and accelerators, so it gets only loopback.
        *setup, scoring = script.splitlines()
        script = "\n".join([*setup, f"{shlex.join(ISOLATED)} {scoring}"])
    if name == "mkl-cmake-conan":
        (tmp_path / "conan_provider.cmake").write_text(INSTALLING + PROVIDER)
    last = run("sh", "-ec", COMMAND + script, env=home.env, cwd=tmp_path).stdout.splitlines()[-1]
    assert last.startswith(printed)
    assert float(last.removeprefix(printed) or 0) < 1e-5
