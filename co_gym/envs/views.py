"""A vector env's observations, as read-only views of the arrays that its episodes run on."""

from operator import is_
from typing import Any

import numpy as np

from ..arrays import Arrays
from ..capabilities import ListsEdges
from ..rollouts import Rollouts
from ..support.kernels import kernel
from . import row_copier


def add_shown_nodes(fresh: Rollouts) -> None:
    """Keep the observation's `nodes` in the state, so that a step only has to update its marks."""
    state, fixed = fresh.state, fresh.batch.nodes
    if hasattr(state, "marks"):
        count, rows, marks = state.marks.shape
        state._shown_nodes = np.empty((count, rows, fixed.shape[2] + marks), np.float32)
        own = fixed if len(fixed) == count else fixed.take(state.instance, axis=0)
        _write_columns(state._shown_nodes, own, 0)
        our_graph = isinstance(fresh.problem, ListsEdges) and not fresh.problem.is_variant
        if our_graph and count >= row_copier.LEAST_ROWS:
            # A step changes few of a graph's marks, so it writes them where they are shown. A
            # user's code may count on `marks` being contiguous.
            _write_columns(state._shown_nodes, state.marks, fixed.shape[2])
            state.marks = state._shown_nodes[:, :, fixed.shape[2] :]


def marks_are_shown(state: Arrays) -> bool:
    """Whether `marks` is a view of the shown nodes. In a copy of the env, it no longer is."""
    return hasattr(state, "marks") and state.marks.base is state._shown_nodes


class Views:
    """It makes the views anew only when an array has been replaced."""

    def __init__(self) -> None:
        self._sources: tuple[Any, ...] = (None,)
        self._views: dict[str, np.ndarray] = {}

    def of(self, rollouts: Rollouts) -> dict[str, np.ndarray]:
        """All of the observation but `moves`, in a new dict."""
        batch, state = rollouts.batch, rollouts.state
        if hasattr(state, "marks") and not marks_are_shown(state):
            _write_columns(state._shown_nodes, state.marks, batch.nodes.shape[2])
        sources = batch, state, state.context, state.focus, state.mask
        if not all(map(is_, sources, self._sources)):
            arrays = {
                "nodes": getattr(state, "_shown_nodes", batch.nodes),
                "present": batch.present,
                "context": state.context,
                "focus": state.focus,
                "action_mask": state.mask,
                **rollouts.edge_keys(),
            }
            self._views = {key: _view(array, len(state)) for key, array in arrays.items()}
            self._sources = sources
        return self._views.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of a view would no longer follow the array."""
        return Views, ()


def _view(array: np.ndarray, count: int) -> np.ndarray:
    """A batch has a row for each env, or one for them all."""
    if len(array) != count:
        return np.broadcast_to(array, (count, *array.shape[1:]))
    view = array.view()
    view.flags.writeable = False
    return view


@kernel(_nrt=False)
def _write_columns(nodes: np.ndarray, part: np.ndarray, first: int) -> None:
    """NumPy is several times slower at copying along so short an axis."""
    for row in range(len(part)):
        for column in range(part.shape[2]):
            place = np.uint64(first + column)
            for node in range(part.shape[1]):
                nodes[row, node, place] = part[row, node, column]
