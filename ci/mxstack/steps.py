"""One line on the screen for each step of a command, and the whole log in a file."""

import argparse
import re
import sys
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from mxstack import conan

# The progress prefix of a line from Make or Ninja.
PROGRESS = re.compile(r"\[ *(?P<done>\d+)(%|/(?P<of>[1-9]\d*))\]")
FAULT = re.compile(r"\b(error|Error|FAILED|Failed|undefined reference|No space left)\b")
SHORT_SECONDS = 10
MOST_LINES, LONGEST_LINE, WIDTH = 12, 300, 64


def add_arguments(parser: argparse.ArgumentParser) -> None:
    text = "show the whole log, which otherwise goes only to a file in the Conan home"
    parser.add_argument("-v", "--verbose", action="store_true", help=text)


class Step:
    """One progress line. It is redrawn on a terminal, and only appended to on a pipe."""

    def __init__(self, title: str, *, among_log: bool) -> None:
        self.title, self.outcome = title, ""
        self.warnings: list[str] = []
        self._start, self._percent, self._among_log = time.monotonic(), 0, among_log
        self._redraws = sys.stdout.isatty() and not among_log
        self._shown = ""
        self._show(title)
        if among_log:
            print()

    def _show(self, line: str) -> None:
        whole = "\r" + line.ljust(len(self._shown))
        print(whole if self._redraws else line.removeprefix(self._shown), end="", flush=True)
        self._shown = "" if self._among_log else line

    def _timed(self, line: str) -> str:
        return f"{line:<{WIDTH}} {time.monotonic() - self._start:6.1f} s"

    def advance(self, percent: int) -> None:
        if self._redraws:
            self._show(self._timed(f"{self.title} {percent}%"))
        elif self._percent + 25 <= percent < 100 and time.monotonic() - self._start > SHORT_SECONDS:
            self._percent = percent // 25 * 25
            self._show(f"{self._shown} {self._percent}%")

    def end(self) -> None:
        line = self.title if self._redraws or self._among_log else self._shown
        self._show(self._timed(f"{line}: {self.outcome}" if self.outcome else line))
        print()
        for warning in dict.fromkeys(self.warnings):
            print(f"  {warning}", file=sys.stderr)


class Cause:
    """Collects the lines of a log that explain a failure."""

    def __init__(self) -> None:
        self._faults: dict[str, None] = {}
        self._last: deque[str] = deque(maxlen=MOST_LINES)
        self._advice, self._in_cmake_error = "", False

    def read(self, line: str) -> None:
        self._advice = self._advice or conan.hint(line)
        line = line.rstrip()[:LONGEST_LINE]
        if line.startswith("ERROR: "):
            self._last.clear()
        # CMake gives the reason in the indented lines after its heading.
        continues = self._in_cmake_error and not line[:1].strip()
        self._in_cmake_error = continues or line.startswith("CMake Error")
        if (FAULT.search(line) or (continues and line)) and len(self._faults) < MOST_LINES:
            self._faults[line] = None
        if line:
            self._last.append(line)

    def __str__(self) -> str:
        lines = [*(line for line in self._faults if line not in self._last), *self._last]
        return "".join(f"\n  {line}" for line in lines) + self._advice


class Steps:
    def __init__(self, home: Path, command: str, *, verbose: bool) -> None:
        self.log, self._verbose, self._mode = home / f"mxstack-{command}.log", verbose, "w"

    @contextmanager
    def step(self, title: str) -> Iterator[Step]:
        step = Step(title, among_log=self._verbose)
        try:
            yield step
        except BaseException as error:
            step.outcome = "failed" if isinstance(error, Exception) else "interrupted"
            raise
        finally:
            step.end()

    def conan(
        self, step: Step, *arguments: object, failure: str, program: Sequence[str] = conan.COMMAND
    ) -> None:
        """Run a long command of Conan's as a part of this step."""
        cause = Cause()
        with self.log.open(self._mode, buffering=1, encoding="utf-8") as log:
            self._mode = "a"

            def read(line: str) -> None:
                log.write(line)
                cause.read(line)
                if self._verbose:
                    sys.stderr.write(line)
                elif found := PROGRESS.match(line):
                    step.advance(100 * int(found["done"]) // int(found["of"] or 100))
                elif ": WARN: " in line:
                    step.warnings.append(line.strip())

            log.write(f"==== {step.title}\n")
            if not conan.succeeds(*arguments, on_line=read, program=program):
                raise conan.ConanFailed(f"{failure}:{cause}\nThe whole log is in {self.log}.")
