"""What a release saved or exported opens with the same results."""

import sys

import pytest

from support.home import GLOBAL_CONF, ROOT, run

# It wrote version 2 of `_core_model`, and version 1 of `Model.save`.
COMMIT = "595b2d1"


@pytest.mark.full("promises")
def test_what_its_own_wheel_stores(core, tmp_path):
    old, home, site = (tmp_path / name for name in ("mxstack", "home", "site"))
    run("git", "clone", "--quiet", "--no-checkout", ROOT, old)
    run("git", "checkout", "--quiet", COMMIT, cwd=old)
    home.mkdir()
    (home / "remotes.json").write_text('{"remotes": []}')
    (home / "global.conf").write_text(GLOBAL_CONF)
    env = {**core.installed.env, "CONAN_HOME": str(home)}
    run(old / "mxstack", "wheel", "--to", tmp_path, env=env)
    pip = (sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", site)
    run(*pip, *tmp_path.glob("*.whl"))
    script = ROOT / "tests/core/in_mxnet/stored.py"
    run(sys.executable, "-B", script, "write", tmp_path, env={"PYTHONPATH": str(site)})
    assert "the same" in core.python(script, "check", tmp_path).stdout
