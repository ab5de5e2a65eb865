"""Episodes made ahead in bulk, since those of a vector env end a few at a time."""

from operator import is_
from typing import Any

import numpy as np

from ..arrays import widened
from ..problem import Instance
from ..rollouts import Rollouts
from .row_copier import RowCopier
from .views import marks_are_shown


class Spares:
    """The `fresh` episodes, which take the place of `playing` ones in order.

    Each env keeps its own row of the batch, so a restart copies the instance along with its first
    state. Only where all the envs play one instance do they share it.
    """

    def __init__(self, playing: Rollouts, fresh: Rollouts, instances: list[Instance]) -> None:
        self._playing, self._fresh, self._instances = playing, fresh, instances
        self._used, self.left = 0, len(fresh.state)
        if fresh.batch is not playing.batch:
            if not playing.owns_batch:
                playing.take_own_batch()
            if len(fresh.batch) < len(fresh.state):
                fresh.take_own_batch()
            playing.batch = widened(playing.batch, fresh.batch)
            fresh.batch = widened(fresh.batch, playing.batch)
        self._pair_arrays()

    def deal(self, rows: np.ndarray) -> list[Instance]:
        """Restart `rows`, and return their new instances if those are kept."""
        if not all(map(is_, vars(self._playing.state).values(), self._state)):
            self._pair_arrays()  # a user's problem has replaced an array instead of writing to it
        first = self._used
        self._copier.copy(rows, first)
        self._used, self.left = first + len(rows), self.left - len(rows)
        return self._instances[first : self._used]

    def __getstate__(self) -> dict[str, Any]:
        """A copy pairs its arrays again, since what was a view no longer is."""
        return vars(self) | {"_state": [None]}

    def _pair_arrays(self) -> None:
        playing, fresh = self._playing, self._fresh
        self._state = list(vars(playing.state).values())
        names = vars(playing.state).keys() - {"instance"}
        if marks_are_shown(playing.state) and marks_are_shown(fresh.state):
            names.remove("marks")  # they are copied with the shown nodes
        pairs = [(getattr(playing.state, name), getattr(fresh.state, name)) for name in names]
        if fresh.batch is not playing.batch:
            pairs += [
                (one, getattr(fresh.batch, name)) for name, one in vars(playing.batch).items()
            ]
        self._copier = RowCopier(*zip(*pairs, strict=True))
