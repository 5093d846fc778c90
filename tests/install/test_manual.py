"""The commands of the README and of docs/start.md, as a newcomer types them."""

import os
import re
import sys
from pathlib import Path

import pytest

from release.rig.artifactory import COMMUNITY, Artifactory
from release.rig.servers import PASSWORD, conan_server
from release.rig.tools import pip_programs
from support.consumers import written
from support.home import GLOBAL_CONF, ROOT, Home, copy_checkout, run
from support.processor import ISAS
from support.versions import TBB

AUTHOR = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
FIRST = "Package and publish"
AGREE = "MKL and oneDNN agree: 32"
EXPORT = """
import mxnet as mx
mx.random.seed(0)
network = mx.gluon.model_zoo.vision.squeezenet1_1()
network.initialize(mx.init.Xavier(magnitude=6))
network.hybridize()
print(network(mx.nd.ones((1, 3, 224, 224))).asnumpy().argmax())
network.export("net")
"""
# Stands in for ConanCenter.
ANOTHER_INDEX = {
    "recipes/eigen/config.yml": "versions: {3.4.0: {folder: all}}",
    "recipes/eigen/all/conanfile.py": "import conan\nclass It(conan.ConanFile): name = 'eigen'",
}
slow = pytest.mark.full("manual")


def scripts(page, heading):
    section = (ROOT / page).read_text().partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(r"```sh\n(.*?)```", section, re.DOTALL)


def commit(folder):
    run("git", "add", ".", cwd=folder)
    run("git", *AUTHOR, "commit", "--quiet", "--message=test", cwd=folder)


@pytest.fixture
def clone(tmp_path):
    folder = copy_checkout(tmp_path / "mxstack")
    run("git", "init", "--quiet", cwd=folder)
    commit(folder)
    return folder


@pytest.fixture
def newcomer(tmp_path):
    """Types into a shell that has Python, a compiler and an empty Conan home, and no more."""
    (tmp_path / "home").mkdir()
    (tmp_path / "home/global.conf").write_text(GLOBAL_CONF)
    (tmp_path / "home/remotes.json").write_text('{"remotes": []}')
    path = f"{Path(sys.executable).resolve().parent}:{os.defpath}"
    env = {**os.environ, "CONAN_HOME": str(tmp_path / "home"), "PATH": path, "PYTHONPATH": ""}

    def types(script, folder):
        folder.mkdir(exist_ok=True)
        script = script.replace("REPOSITORY", (tmp_path / "mxstack").as_uri())
        done = run("bash", "-ec", script, env=env, cwd=folder)
        print(done.stdout)
        return done.stdout.splitlines()[-1]

    return types


def test_every_command_of_the_two_pages_is_run():
    def headings(page):
        sections = (ROOT / page).read_text().split("\n## ")
        return [section.partition("\n")[0] for section in sections if "```sh" in section]

    assert headings("README.md") == [FIRST, "C++", "Fortran", "An exported model", "Tests"]
    assert (ROOT / ".ci/run").read_text().endswith(*scripts("README.md", "Tests"))
    assert headings("docs/start.md") == [
        *("With pip", "With Conan alone", "A first project", "Keeping a lockfile")
    ]


@slow
@pytest.mark.parametrize(("heading", "printed"), [("C++", AGREE), ("Fortran", "x = 1, y = 3")])
def test_the_readme_for_a_programmer(newcomer, clone, heading, printed):
    assert newcomer(*scripts("README.md", heading), clone) == printed


@slow
def test_the_readmes_first_screen(newcomer, clone, tmp_path):
    [script] = scripts("README.md", FIRST)
    (tmp_path / "server").mkdir()
    with (
        conan_server(tmp_path / "server") as server,
        Artifactory(COMMUNITY, **{"conan-local": server}) as artifactory,
    ):
        # Conan would ask for these on a terminal.
        login = f"export CONAN_LOGIN_USERNAME=writer CONAN_PASSWORD={PASSWORD}\n"
        newcomer(
            login + script.replace("https://artifactory.example.com", artifactory.address), clone
        )
        assert server.file("mxnet-core/*/_/_/*/package/*/*/conan_package.tgz")
    assert list(tmp_path.glob("home/p/b/onedn*/p/bin/dnnl.dll"))
    origins = {file.read_text() for file in tmp_path.glob("home/p/b/onedn*/p/origin.txt")}
    assert "source" in origins


@slow
def test_the_readme_for_someone_with_a_model(newcomer, clone):
    [script] = scripts("README.md", "An exported model")
    assert len(script.splitlines()) == 3
    stocks = run(sys.executable, "-c", EXPORT, cwd=clone).stdout.strip()
    assert newcomer(f"python3 -m venv ../venv; . ../venv/bin/activate\n{script}", clone) == stocks


@slow
def test_the_native_tests_as_a_contributor_runs_them(newcomer, clone):
    newcomer(*scripts("docs/engine.md", "Edit, build and test"), clone)
    [log] = clone.glob("build/Release/**/LastTest.log")
    assert log.read_text().count("Status: SUCCESS") == len(["formats", "passes", *ISAS])


@slow
@pytest.mark.parametrize("way", ["With pip", "With Conan alone"])
def test_a_first_project_without_a_checkout(newcomer, clone, tmp_path, way):
    tools = pip_programs("conan==2.35.0", "cmake==4.5.1")
    before = f'PATH="{tools}:$PATH"\n' * ("Conan" in way)
    steps = [*scripts("docs/start.md", way), *scripts("docs/start.md", "A first project")]
    assert newcomer(before + "".join(steps), tmp_path / "work") == AGREE


def test_a_lockfile_outlives_a_pull(clone, tmp_path):
    make, use = scripts("docs/start.md", "Keeping a lockfile")
    (tmp_path / "conanfile.txt").write_text(f"[requires]\n{TBB}\neigen/3.4.0\n")
    first, second = (Home(tmp_path / name, root=clone) for name in ("first", "second"))
    center = written(tmp_path / "center", ANOTHER_INDEX)
    for home in first, second:
        home.conan("remote", "add", "center", center, "--type=local-recipes-index", "--index=0")
    run("bash", "-ec", make, env=first.env, cwd=tmp_path)
    with (clone / "recipes/intel-tbb/conanfile.py").open("a") as recipe:
        recipe.write("# A later revision.\n")
    commit(clone)

    failed = second.conan("install", ".", cwd=tmp_path, check=False)
    assert failed.returncode and "not resolved" in failed.log, failed.log
    locked = re.search(rf"{TBB}#\w+", (tmp_path / "conan.lock").read_text())[0]
    assert locked in run("bash", "-ec", use, env=second.env, cwd=tmp_path).log
