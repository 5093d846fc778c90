"""The versions that the recipes list, so that no test names one that will change."""

from mxstack.helpers import index
from mxstack.project import default_reference


def onednn_in(folder):
    """The versions of one of oneDNN's recipes, oldest first."""
    recipe = index.RECIPES / "onednn" / folder
    return [version for version, place in index.folders("onednn").items() if place == recipe]


MKL_VERSION = index.default_mkl()
SOURCE_VERSION = index.source_onednn()
INTELS_VERSION = onednn_in("binary")[-1]
NEWEST_VERSION = onednn_in("conda-forge")[-1]

MKL, TBB, OPENMP, MPI = map(default_reference, ("mkl", "intel-tbb", "intel-openmp", "intel-mpi"))
SOURCE, INTELS, NEWEST = (f"onednn/{v}" for v in (SOURCE_VERSION, INTELS_VERSION, NEWEST_VERSION))
