"""MKL's configurations, and the check that a program really ran on one."""

import itertools
import re
from typing import NamedTuple

import yaml

from mxstack.helpers import index
from mxstack.project import CACHE
from support.consumers import assert_one_runtime
from support.home import ROOT, options

PINS = yaml.safe_load((ROOT / "recipes/mkl/conandata.yml").read_text())["sources"]
VERSION = index.default_mkl()
# What consumers/fortran/program.f90 prints.
FORTRAN_ANSWERS = [
    *("zdotc", "30", "0", "zdotu", "-10", "28", "cdotc", "30", "0", "zladiv", "3", "4"),
    *("dgesv", "3", "4", "2", "2", "vdsqrt", "5", "7"),
]
# Two ranks through shared memory, for either MPI.
ONE_MACHINE = {
    **dict(I_MPI_FABRICS="shm", I_MPI_HYDRA_BOOTSTRAP="fork"),
    **dict(OMPI_MCA_btl="self,vader", OMPI_MCA_pml="ob1", OMPI_MCA_rmaps_base_oversubscribe="1"),
    **dict(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1"),
}


def wheel(version, name):
    """A Linux wheel that the recipe has downloaded."""
    [file] = (CACHE / "downloads" / PINS[version]["Linux"][name]).iterdir()
    return file


class Mkl(NamedTuple):
    version: str
    linkage: str
    interface: str
    threading: str

    def __str__(self):
        return "-".join(self)

    @property
    def reference(self):
        return f"mkl/{self.version}"

    @property
    def options(self):
        linkage = {"shared": self.linkage != "static", "sdl": self.linkage == "sdl"}
        return options("mkl", **linkage, interface=self.interface, threading=self.threading)

    def assert_ran(self, installed, *command):
        output = installed.run(*command, env={"MKL_VERBOSE": "1", "MKL_NUM_THREADS": "2"}).stdout
        assert "mkl test passed" in output
        assert f"interface: {self.interface}" in output
        layer = "sequential" if self.threading == "sequential" else f"{self.threading}_thread"
        year = self.version.partition(".")[0]
        assert re.search(rf"oneMKL {year}.* {layer}", output), output[:400]
        assert_one_runtime(output, self.threading)


LINKAGES = ("shared", "static", "sdl")
ALL = [
    Mkl(*values)
    for values in itertools.product(
        (VERSION, "2025.3.1"), LINKAGES, ("lp64", "ilp64"), ("sequential", "gnu", "intel", "tbb")
    )
]
DEFAULT = Mkl(VERSION, "shared", "lp64", "gnu")
STATIC = Mkl(VERSION, "static", "ilp64", "intel")
# Neither of these is what the single library would pick by itself.
SDL = Mkl(VERSION, "sdl", "ilp64", "gnu")
SAMPLE = [
    DEFAULT,
    STATIC,
    SDL,
    Mkl("2025.3.1", "shared", "ilp64", "tbb"),
    Mkl("2025.3.1", "sdl", "lp64", "sequential"),
]
