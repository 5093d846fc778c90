"""Only what shipped.txt lists leaves a checkout."""

import json
from pathlib import Path

from support.home import ROOT, Home, copy_checkout, tracked

FOR_DEVELOPERS = ("tests/", ".ci/", ".clang-", ".git")


def test_the_list_is_what_git_has():
    listed = (ROOT / "shipped.txt").read_text().splitlines()
    names = {file.relative_to(ROOT).as_posix() for file in tracked()}
    wanted = {name for name in names if not name.startswith(FOR_DEVELOPERS)}
    edits = [f"add the line {name}" for name in sorted(wanted - set(listed))]
    edits += [f"remove the line {name}" for name in sorted(set(listed) - wanted)]
    assert not edits, "In shipped.txt:\n" + "\n".join(edits)
    assert listed == sorted(wanted), "Run `LC_ALL=C sort -u -o shipped.txt shipped.txt`."


def test_a_recipe_exports_no_stray_file_and_refuses_unlisted_code(tmp_path):
    checkout = copy_checkout(tmp_path / "checkout")
    home = Home(tmp_path / "home", index=False)
    (checkout / "recipes/mkl/glue/team.key").write_text("secret")
    reference = json.loads(home.conan("export", checkout / "recipes/mkl", "-f=json").stdout)
    path = home.conan("cache", "path", reference["reference"], "--folder=export_source")
    sources = Path(path.stdout.strip())
    assert (sources / "glue/anchor.c").is_file()
    assert not list(sources.rglob("team.key"))

    (checkout / "recipes/mkl/glue/new.c").write_text("int forgotten;")
    done = home.conan("export", checkout / "recipes/mkl", check=False)
    assert done.returncode
    assert "Add these lines to shipped.txt" in done.log
    assert "recipes/mkl/glue/new.c" in done.log
