"""A vector env's observations, as read-only views of the arrays that its episodes run on."""

import numpy as np

from ..rollouts import Rollouts
from ..support.kernels import kernel


def add_shown_nodes(fresh: Rollouts) -> None:
    """Keep the observation's `nodes` in the state, so that a step only has to update its marks."""
    if hasattr(fresh.state, "marks"):
        fresh.state._shown_nodes = fresh.nodes(fresh.state)


def views_of(rollouts: Rollouts) -> dict[str, np.ndarray]:
    """All of the observation but `moves`. The batch has a row for each rollout, or one for all."""
    batch, state = rollouts.batch, rollouts.state
    nodes = batch.nodes
    if hasattr(state, "marks"):
        nodes = state._shown_nodes
        _write_marks(nodes, state.marks)
    arrays = {
        "nodes": nodes,
        "present": batch.present,
        "context": state.context,
        "focus": state.focus,
        "action_mask": state.mask,
        **rollouts.edge_keys(),
    }
    count = len(state.mask)
    for key, array in arrays.items():
        if len(array) == count:
            view = arrays[key] = array.view()
            view.setflags(False)
        else:
            arrays[key] = np.broadcast_to(array, (count, *array.shape[1:]))
    return arrays


@kernel()
def _write_marks(nodes: np.ndarray, marks: np.ndarray) -> None:
    """NumPy is several times slower at copying along so short an axis."""
    features = nodes.shape[2] - marks.shape[2]
    for row in range(len(marks)):
        for mark in range(marks.shape[2]):
            column = np.uint64(features + mark)
            for node in range(marks.shape[1]):
                nodes[row, node, column] = marks[row, node, mark]
