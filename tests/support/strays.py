"""Files that lie in a checkout and are not the project's."""

from support.home import track

SECRET = b"a stray " + b"secret"
STRAYS = (
    "LICENSE.key",
    "ci/mxstack/release/sign/team.key",
    "ci/mxstack/team.key",
    "ci/team.key",
    "common/team.key",
    "docs/team.key",
    "profiles/.env",
    "profiles/from-linux/team.key",
    "recipes/mkl/glue/team.key",
    "engine/src/build/team.key",
    "templates/command/new/mxstack/.env",
    "test_package/team.key",
)
# Only git can tell these from the project's.
LIKE_SOURCE = ("ci/mxstack/passwords.py", "docs/notes.md", "profiles/private")


def scatter(checkout, *, git=True):
    if git:
        track(checkout)
    for name in STRAYS + LIKE_SOURCE * git:
        (checkout / name).parent.mkdir(exist_ok=True)
        (checkout / name).write_bytes(SECRET)
    return checkout


def leaked(folder):
    small = (f for f in folder.rglob("*") if f.is_file() and f.stat().st_size == len(SECRET))
    return [file for file in small if file.read_bytes() == SECRET]
