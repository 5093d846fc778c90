"""A second Conan home, for the confs and plugins that the user's own must not get."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from mxstack.conan import Conan


@contextmanager
def scratch_home(confs: Mapping[str, object]) -> Iterator[Conan]:
    with TemporaryDirectory(ignore_cleanup_errors=True) as home:
        # The file is a template, and a path may have any sign.
        lines = "".join(f"{name}={value}\n" for name, value in confs.items())
        Path(home, "global.conf").write_text(f"{{% raw %}}{lines}{{% endraw %}}", "utf-8")
        yield Conan(Path(home))
