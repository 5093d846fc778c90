"""The groups of slow tests."""

# The tests that are too slow for CI, as `pytest.mark.full` names them. Each takes under an hour.
GROUPS = (
    "arm",
    "backends",
    "cluster",
    "command",
    "conans",
    "core",
    "differential",
    "fork",
    "fuzz",
    "macos",
    "manual",
    "mingw",
    "mkl",
    "models",
    "msvc",
    "msvc-onednn",
    "netlib",
    "numpy",
    "onednn",
    "projects",
    "promises",
    "release",
    "stack",
    "sycl",
    "tools",
    "units",
    "untrimmed",
    "versions",
    "wheel",
)

# This group repeats the quick tests below on the oldest Conan and libraries that the command
# accepts.
OLDEST = "conans"
REPEATED_ON_THE_OLDEST = (
    "tests/command/test_list.py",
    "tests/command/test_steps.py",
    "tests/command/test_turns.py",
    "tests/release/test_artifactory.py",
    "tests/release/test_conans.py",
    "tests/release/test_deploy.py::test_several_references_share_one_folder",
    "tests/release/test_logins.py",
    "tests/release/test_matrix.py",
    "tests/release/test_mirror.py",
    "tests/release/test_promote.py",
    "tests/release/test_publish.py",
    "tests/release/test_sbom.py",
)
FILES_ON_THE_OLDEST = {name.partition("::")[0] for name in REPEATED_ON_THE_OLDEST}
