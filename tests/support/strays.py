"""Files that lie in a checkout and are not the project's."""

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
    "recipes/mxnet-core/src/build/team.key",
    "templates/command/new/mxstack/.env",
    "test_package/team.key",
)


def scatter(checkout):
    for name in STRAYS:
        (checkout / name).parent.mkdir(exist_ok=True)
        (checkout / name).write_bytes(SECRET)
    return checkout


def leaked(folder):
    small = (f for f in folder.rglob("*") if f.is_file() and f.stat().st_size == len(SECRET))
    return [file for file in small if file.read_bytes() == SECRET]
