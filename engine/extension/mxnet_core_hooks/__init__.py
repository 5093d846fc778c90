"""Patches MXNet's Python package to fill the gaps in its extension API.

An extension sees the arrays only when it runs, too late to leave a node to MXNet. These hooks see
them when a model is bound or called. The extension embeds this package's source, and runs it on
load.
"""

from mxnet_core_hooks.blocks import hook_blocks
from mxnet_core_hooks.executors import hook_executors
from mxnet_core_hooks.grad_req import hook_mark_variables
from mxnet_core_hooks.loading import hook_loading
from mxnet_core_hooks.operators import hook_operators
from mxnet_core_hooks.ranks import hook_shape_inference
from mxnet_core_hooks.running_stats import hook_autograd, hook_executor_passes
from mxnet_core_hooks.symbols import hook_symbols

hook_autograd()
hook_blocks()
hook_executor_passes()
hook_executors()
hook_loading()
hook_mark_variables()
hook_operators()
hook_shape_inference()
hook_symbols()
