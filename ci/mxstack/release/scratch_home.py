"""A temporary Conan home, for confs and plugins that must stay out of the user's."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from mxstack.conan import Conan


@contextmanager
def scratch_home(confs: Mapping[str, object]) -> Iterator[Conan]:
    with TemporaryDirectory(ignore_cleanup_errors=True) as home:
        # global.conf is a Jinja template, and a path may contain Jinja's delimiters.
        lines = "".join(f"{name}={value}\n" for name, value in confs.items())
        Path(home, "global.conf").write_text(f"{{% raw %}}{lines}{{% endraw %}}", "utf-8")
        yield Conan(Path(home))
