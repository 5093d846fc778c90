"""The versions that the recipes list, so that no test names one that will change."""

from mxstack.helpers import index
from mxstack.project import default_reference


def onednn_by(maker):
    """The versions of oneDNN for CPUs that have this maker's binaries, oldest first."""
    pins = index.pins("onednn")
    return [v for v in pins if pins[v].get("maker") == maker and v not in index.sycl_onednn()]


MKL_VERSION = index.default_mkl()
SOURCE_VERSION = index.source_onednn()
INTELS_VERSION = onednn_by("Intel")[-1]
NEWEST_VERSION = onednn_by("conda-forge")[-1]

MKL, TBB, OPENMP, MPI = map(default_reference, ("mkl", "intel-tbb", "intel-openmp", "intel-mpi"))
SOURCE, INTELS, NEWEST = (f"onednn/{v}" for v in (SOURCE_VERSION, INTELS_VERSION, NEWEST_VERSION))
