"""The checks of in_mxnet/check_*.py, as tests.

They need MXNet in a process of their own: the dynamic loader, oneDNN and the sanitizers read the
environment only at start-up, and a crash must not end the suite. So their names are read from the
source, and one child process runs a file's checks, case by case.
"""

import ast
import re
import subprocess
from contextlib import ExitStack, suppress
from multiprocessing import Pipe
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import pytest

IN_MXNET = Path(__file__).parent / "in_mxnet"


class Check(NamedTuple):
    file: Path
    name: str

    def __str__(self):
        return f"{self.file.stem}.{self.name}"


def checks_in(file):
    functions = (node for node in ast.parse(file.read_text()).body if hasattr(node, "name"))
    return [Check(file, node.name) for node in functions if node.name.lower().startswith("test")]


def each_check(*files, only="", without=None):
    """Repeat a test for each check of check_FILE.py, or of every such file, as its fixture `check`.

    The two patterns are searched for in `check_FILE.test_NAME`. Put this above any `parametrize`,
    so that the checks that share a process follow each other.
    """
    paths = [IN_MXNET / f"check_{file}.py" for file in files] or sorted(IN_MXNET.glob("check_*.py"))
    checks = [check for path in paths for check in checks_in(path)]
    for pattern in only.split("|"):
        assert any(re.search(pattern, str(check)) for check in checks), f"no check has '{pattern}'"
    chosen = [
        check
        for check in checks
        if re.search(only, str(check)) and not (without and re.search(without, str(check)))
    ]
    return pytest.mark.parametrize("check", chosen, ids=str, indirect=True)


class CheckProcess:
    """Runs the checks of one file. It starts when it is first asked, and again after a crash."""

    def __init__(self, file, python, env):
        self.command = [*python, "-u", "-Xfaulthandler", IN_MXNET / "run_checks.py", file]
        self.env = env
        self.child = None
        self.printed = ""

    def cases(self, name):
        labels = self._ask(name, None)
        assert labels, f"{name} has no cases"
        return labels

    def run(self, name, index):
        """Run one case, and return what it printed."""
        if failure := self._ask(name, index):
            pytest.fail(failure, pytrace=False)
        return self.printed

    def close(self):
        """A crash in a destructor counts too."""
        if self.child:
            with suppress(ConnectionError):
                self.connection.send(None)
            status, output = self._wait()
            assert not status, f"after its last check, the process gave {status}:\n{output}"

    def _start(self):
        with ExitStack() as stack:
            self.streams = [stack.enter_context(TemporaryFile("w+b", 0)) for _ in range(2)]
            self.connection, theirs = Pipe()
            stack.enter_context(self.connection)
            with theirs:
                self.child = subprocess.Popen(
                    [*self.command, str(theirs.fileno())],
                    env=self.env,
                    cwd=IN_MXNET,
                    stdin=subprocess.DEVNULL,
                    stdout=self.streams[0],
                    stderr=self.streams[1],
                    pass_fds=[theirs.fileno()],
                )
            self.files = stack.pop_all()

    def _ask(self, *request):
        if not self.child:
            self._start()
        try:
            self.connection.send(request)
            answer = self.connection.recv()
        except (EOFError, ConnectionError):
            status, output = self._wait()
            message = f"the process ended with {status}:\n{output}"
            raise pytest.fail.Exception(message, pytrace=False) from None
        self.printed = self._take_output()
        print(self.printed, end="")
        return answer

    def _take_output(self):
        output = b""
        for stream in self.streams:
            stream.seek(0)
            output += stream.read()
            stream.seek(0)
            stream.truncate()
        return output.decode(errors="replace")

    def _wait(self):
        child, self.child = self.child, None
        with self.files:
            return child.wait(), self._take_output()
