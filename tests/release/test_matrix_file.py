"""matrix.yml as people type it."""

import random
import re
import time

import pytest

from mxstack.conan import Conan
from mxstack.errors import Failure
from mxstack.release import matrix_file
from mxstack.release.caches import Caches
from mxstack.release.catalogue import Catalogue
from support.versions import MKL, SOURCE

PROFILES = ["linux-gcc", "windows-msvc"]
CLEAN = """\
format: 1
builds:
  - package: mxnet-core
    profiles: [linux-gcc]
    options:
      shared: [True, False]
      onednn_version: ["3.2.0"]
      mkl/*:interface: [lp64, ilp64]
    exclude:
      - shared: False
        mkl/*:interface: ilp64
"""


@pytest.fixture(scope="module")
def read(tmp_path_factory, empty):
    file = tmp_path_factory.mktemp("matrix") / "matrix.yml"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CONAN_HOME", str(file.parent / "home"))
        (file.parent / "home/profiles").mkdir(parents=True)
        (file.parent / "home/profiles/default").touch()
        catalogue = Catalogue(Caches(Conan(), [], prefer_servers=False))

    def read(text):
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return [str(each) for each in matrix_file.read(file, catalogue, PROFILES).lines]

    return read


def test_options_multiply_and_exclusions_subtract(read):
    start = "mxnet-core/0.1.0 linux-gcc mkl/*:interface="
    assert read(CLEAN) == [
        f"{start}lp64 onednn_version=3.2.0 shared=True",
        f"{start}ilp64 onednn_version=3.2.0 shared=True",
        f"{start}lp64 onednn_version=3.2.0 shared=False",
    ]


def test_a_package_with_no_version_is_the_one_that_its_recipe_makes(read):
    entries = "".join(f"- {{package: {name}, profiles: linux-gcc}}\n" for name in ("mkl", "onednn"))
    assert read(f"builds:\n{entries}") == [f"{MKL} linux-gcc", f"{SOURCE} linux-gcc"]


RETYPINGS = [
    lambda text: text.replace("True", "yes").replace("False", "no"),
    lambda text: text.replace("True", "ON").replace("False", "false"),
    lambda text: text.replace('"3.2.0"', "3.2"),
    lambda text: text.replace("[linux-gcc]", "linux-gcc"),
    lambda text: text.replace("[lp64, ilp64]", "[LP64, ilp64, lp64]"),
    lambda text: text.replace("mkl/*:", "mkl:").replace("package", "Package"),
    lambda text: text.replace("format: 1", "format: 1.0"),
    lambda text: text.replace("\n", "  # a remark\n\n"),
    lambda text: text.replace("\n", "\r\n"),
]


@pytest.mark.parametrize("seed", range(40))
def test_any_mix_of_habits_gives_the_same_result(read, seed):
    chance, text = random.Random(seed), CLEAN
    for retype in RETYPINGS:
        text = retype(text) if chance.random() < 0.5 else text
    assert read(text.encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"]))) == read(CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("options:", "optoins:", ":5: 'optoins' is not a key here. Did you mean 'options'?"),
        ("shared: [", "sharde: [", ":6: 'sharde' is not an option of mxnet-core"),
        ("onednn_version", "mxnet-core/*:Shared", ":7: the key 'mxnet-core/*:Shared' is repeated"),
        ("format: 1", "builds: []", ":2: the key 'builds' is repeated"),
        ('"3.2.0"', "3.20", ":7: '3.20' is not a value of mxnet-core/*:onednn_version"),
        ("[linux-gcc]", "[linux-gc]", ":4: 'linux-gc' is not a profile. Did you mean"),
        ("[linux-gcc]", "[]", ":4: the list is empty"),
        (" [linux-gcc]", "", ":4: expected one value"),
        ("    profiles: [linux-gcc]\n", "", ":3: the key 'profiles' is missing"),
        ("- shared", "- fPIC", ":10: 'fPIC' is not among this entry's options"),
        ("format: 1", "future: x\nformat: 2", ":2: this mxstack reads only `format: 1`"),
        ("      shared", "\tshared", ":6: not valid YAML"),
        ("lp64, ", "lp64\0, ", ":8: special characters are not allowed"),
        (
            'onednn_version: ["3.2.0"]',
            'onednn:primitives: "sum\\nshared=False"',
            ":7: expected one",
        ),
        ("format: 1", "format:\xa01", ":1: replace the no-break space"),
        (CLEAN, "# nothing\n", ":1: the file is empty"),
    ],
)
def test_a_mistake_is_named_with_its_line(read, old, new, message):
    with pytest.raises(Failure, match=re.escape(f"matrix.yml{message}")):
        read(CLEAN.replace(old, new))


def entry(options):
    return f"{{package: onednn, profiles: linux-gcc, {options}}}"


MANY = f"[{'yes, ' * 200}]"
PAST_THE_LIMITS = {
    "128 KiB": CLEAN + "#" * 200_000,
    "8 levels": "builds: " + "[" * 100_000,
    "configurations than": "builds: "
    + entry(f"options: {{shared: &m {MANY}, graph: *m, fPIC: *m}}"),
    "values than": "builds: "
    + entry(f"options: {{shared: no}}, exclude: [&a {{shared: [{'yes, ' * 999}]}}{', *a' * 99}]"),
    "exclusions than": "builds: "
    + entry(f"options: {{shared: no}}, exclude: [&a {{shared: yes}}{', *a' * 999}]"),
    "expected lines": "builds: &a [*a, *a]",
}


@pytest.mark.parametrize("message", PAST_THE_LIMITS)
def test_a_file_past_a_limit_is_refused_quickly(read, message):
    start = time.process_time()
    with pytest.raises(Failure, match=message):
        read(PAST_THE_LIMITS[message])
    assert time.process_time() - start < 2


def test_no_damage_gives_anything_but_a_result_or_a_line(read):
    chance = random.Random(0)
    for _ in range(400):
        data = bytearray(CLEAN.encode())
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(data))
            data[at : at + chance.randint(0, 9)] = chance.choices(b"[]{}:,-&*!?.\"'\n 1a\xe9", k=2)
        try:
            read(bytes(data))
        except Failure as failure:
            assert re.search(r"matrix\.yml:\d+: ", str(failure))
