"""Runs MXNet's models without MXNet, and makes them faster within it."""

from mxnet_core._binding import runtime_info
from mxnet_core._extension import Node, Report, load, report
from mxnet_core._model import Model
from mxnet_core._reports import Description, Profile
from mxnet_core._version import __version__

__all__ = [
    "Description",
    "Model",
    "Node",
    "Profile",
    "Report",
    "__version__",
    "load",
    "report",
    "runtime_info",
]
