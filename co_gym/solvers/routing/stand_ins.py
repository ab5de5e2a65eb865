"""Instances with the same best solutions as a user's, but costs that a solver can work with.

A cost of 1e18 swallows every ordinary one that is added to it, and `inf` cannot be subtracted. Both
are replaced by a price that is just high enough to outweigh all that the other roads could save.
"""

from dataclasses import replace

import numpy as np

from ...arrays import Arrays
from ...problem import Instance
from ...problems.routing.cvrp import CVRP
from ...problems.routing.distances import MATRIX, distance_matrix
from ...problems.routing.op import OP
from ...problems.routing.roads import cost_bands, longest_ordinary

WORTH_LOWERING = 8
"""Costs are left alone unless they would shrink by this factor."""


def for_search(instance: Instance) -> Instance:
    """With finite, moderate costs. Roads that cost `data.avoided` or more, if that is set, stand
    for prohibitive or missing ones."""
    if instance.data.metric != MATRIX:
        return instance
    if isinstance(instance.problem, OP):
        return _without_roads_past_the_limit(instance)
    given = instance.data.geometry
    costs, _, avoided = _lowered(instance, given)
    if costs.max() == np.inf:
        price = _price(instance, costs.max(where=costs < np.inf, initial=0) - costs.min())
        costs, avoided = np.minimum(costs, price), min(avoided, price)
    if costs is given and avoided == np.inf:
        return instance
    return _with(instance, geometry=costs, avoided=avoided)


def for_proof(instance: Instance) -> tuple[Instance, bool]:
    """With no cost higher than it was, and missing roads still missing. True if the solutions rank
    as they did; otherwise an optimum holds only if it uses no road that was changed."""
    if isinstance(instance.problem, OP):  # its costs are no part of its objective
        return instance, True
    given = distance_matrix(int(instance.data.metric), instance.data.geometry)
    costs, ranks_alike, _ = _lowered(instance, given)
    if costs is given:
        return instance, True
    return _with(instance, geometry=costs, metric=MATRIX), ranks_alike


def eased(stand_in: Instance) -> Instance:
    """With the roads to avoid made cheap enough for a search to pass through them on its way."""
    costs, avoided = stand_in.data.geometry, avoided_cost(stand_in)
    price = 2 * costs.max(where=costs < avoided, initial=0) or avoided
    return _with(stand_in, geometry=np.minimum(costs, price), avoided=min(price, avoided))


def avoided_cost(instance: Instance) -> float:
    return float(getattr(instance.data, "avoided", np.inf))


def _lowered(instance: Instance, costs: np.ndarray) -> tuple[np.ndarray, bool, float]:
    """The costs with their highest group lowered; whether solutions rank alike under them; and the
    least cost of a prohibitive road."""
    lows, highs = cost_bands(costs)
    if not len(highs):
        return costs, True, np.inf
    # The group is that of the prohibitive roads, or else of those near the longest.
    ordinary = longest_ordinary(costs)
    prohibitive = ordinary < highs[-1]
    first = np.argmax(highs > (ordinary if prohibitive else highs[-1] / 2))
    low, spread = lows[first], highs[:first].max(initial=0) - costs.min()

    # At this price, as at their own, fewer of these roads beat any saving among them or elsewhere.
    price = _price(instance, spread + (highs[-1] - low))
    if WORTH_LOWERING * price < low:
        lowered = np.where(costs < low, costs, costs - low + price)
        return lowered, True, price if prohibitive else np.inf
    price = _price(instance, spread)
    if prohibitive and WORTH_LOWERING * price < low:
        lowered, high = costs.copy(), costs >= low
        lowered[high] = price * (1 + np.log2(costs[high] / low))
        return lowered, False, price
    return costs, True, low if prohibitive else np.inf


def _price(instance: Instance, spread: float) -> float:
    """More than two solutions can differ by, if their roads differ by `spread` at most. A power of
    two, which is whole where the costs are."""
    legs = (3 if isinstance(instance.problem, CVRP) else 1) * (instance.size + 1)
    penalties = getattr(instance.data, "penalties", np.zeros(1)).sum()
    return float(2 ** np.ceil(np.log2((legs + 1) * spread + 1.01 * penalties or 1)))


def _without_roads_past_the_limit(instance: Instance) -> Instance:
    costs, limit = instance.data.geometry, float(instance.data.limit)
    if costs.max() <= 4 * limit:
        return instance
    limit = min(limit, (instance.size + 2) * costs.max(where=costs <= limit, initial=0))
    usable = costs <= instance.data.limit
    return _with(instance, geometry=np.where(usable, costs, 2 * limit or 1), limit=limit)


def _with(instance: Instance, **changes: np.ndarray | float) -> Instance:
    arrays = {name: np.asarray(value) for name, value in changes.items()}
    return replace(instance, data=Arrays(**vars(instance.data) | arrays))
