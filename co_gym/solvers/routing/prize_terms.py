"""OP and PCTSP as one problem, so that they can share their solvers."""

from typing import NamedTuple

import numpy as np

from ...problem import Instance

NEARLY = 1 + 1e-14
"""What the order of adding can change a sum by."""


class Terms(NamedTuple):
    """Minimise `toll` × length + the `penalties` of the customers left out, on a round trip no
    longer than `limit` whose `prizes` reach `quota`."""

    toll: float
    penalties: np.ndarray  # (n + 1,)
    prizes: np.ndarray  # (n + 1,)
    quota: float
    """Infinite where the prizes fall short of it: the trip then visits every customer."""
    limit: float

    def cost(self, costs: np.ndarray, tour: list[int]) -> float:
        length = costs[[0, *tour], [*tour, 0]].sum()
        return float(self.toll * length + np.delete(self.penalties, [0, *tour]).sum())


def terms_of(instance: Instance) -> Terms:
    data = instance.data
    if instance.problem.maximize:  # to collect the most is to miss the least
        return Terms(0.0, data.prizes, data.prizes, 0.0, float(data.limit))
    return quota_terms(instance, data.prizes)


def quota_terms(instance: Instance, prizes: np.ndarray) -> Terms:
    quota = float(instance.data.quota)
    return Terms(
        1.0, instance.data.penalties, prizes, quota if prizes.sum() >= quota else np.inf, np.inf
    )
