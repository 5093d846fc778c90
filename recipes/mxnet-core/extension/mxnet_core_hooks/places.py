"""An executor's lists of arrays, where the bound symbol has another order than the user's."""

from typing import Any


class Places:
    def __init__(self, symbol: Any, order: "list[int]") -> None:
        """Takes the user's symbol, and what Model.order_in gives."""
        names, states = symbol.list_inputs(), set(symbol.list_auxiliary_states())
        self._arguments = ranks([place for place in order if names[place] not in states])
        self._states = ranks([place for place in order if names[place] in states])

    def arrange_call(self, call: "dict[str, Any]") -> None:
        for name in ("args", "args_grad", "grad_req", "aux_states"):
            if name in call:
                order = self._states if name == "aux_states" else self._arguments
                call[name] = arranged(call[name], order)

    def restore(self, executor: Any) -> None:
        executor.arg_arrays = arranged(executor.arg_arrays, inverse(self._arguments))
        executor.grad_arrays = arranged(executor.grad_arrays, inverse(self._arguments))
        executor.aux_arrays = arranged(executor.aux_arrays, inverse(self._states))


def inverse(order: "list[int]") -> "list[int]":
    return sorted(range(len(order)), key=order.__getitem__)


def ranks(places: "list[int]") -> "list[int]":
    return inverse(inverse(places))


def arranged(given: Any, order: "list[int]") -> Any:
    """All else goes by name, or is for MXNet to refuse."""
    by_place = isinstance(given, list) and len(given) == len(order)
    return [given[i] for i in order] if by_place else given
