"""A Conan home outside the checkout that has the binaries of earlier runs, and today's recipes."""

import fcntl
import itertools
from contextlib import contextmanager
from functools import cached_property

from mxstack.conan import Conan
from mxstack.release.exports import export_all
from support.home import Home


@contextmanager
def exclusive(path):
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def is_alone(file):
    """Take the exclusive lock, unless another process has a lock on the file."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


class KeptHome:
    """The workers of a run share one home, so that nothing is built twice. A run that overlaps
    with it may have other recipes, and takes the next home that is free."""

    def __init__(self, cache, run_id):
        self.cache, self.run_id = cache, run_id
        self.is_locked = False

    def _claims(self, number):
        """Each worker holds a shared lock on a file that has the id of their run."""
        path = self.cache / f"test-home-{number}.lock"
        self.claim = path.open("a")
        if is_alone(self.claim):
            path.write_text(self.run_id)
        if path.read_text() != self.run_id:
            self.claim.close()
            return False
        fcntl.flock(self.claim, fcntl.LOCK_SH)
        return True

    @cached_property
    def folder(self):
        self.cache.mkdir(parents=True, exist_ok=True)
        with exclusive(self.cache / "test-homes.lock"):
            return self.cache / f"test-home-{next(filter(self._claims, itertools.count()))}"

    @contextmanager
    def locked(self):
        """Two Conan processes cannot use one cache at once. This may be nested."""
        if self.is_locked:
            yield
            return
        with exclusive(self.folder.with_suffix(".busy")):
            self.is_locked = True
            try:
                yield
            finally:
                self.is_locked = False

    @cached_property
    def home(self):
        with self.locked():
            home = Home(self.folder)
            export_all(Conan(home.folder))
            home.conan("remove", "*#!latest", "--confirm")
        return home

    def close(self):
        """The last worker to leave removes the sources and the build folders."""
        if "folder" in vars(self):
            with self.claim:
                if is_alone(self.claim) and "home" in vars(self):
                    self.home.conan("cache", "clean")
