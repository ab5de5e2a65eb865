"""Knapsack by greedy choice, and by dynamic programming over undominated packings.

The DP keeps (weight, value) pairs instead of a table indexed by weight, so real weights and huge
capacities cost nothing extra. Pairs that cannot beat the best packing found are dropped.
"""

from collections.abc import Sequence

import numpy as np

from ...arrays import Arrays
from ...problem import Instance
from ...support.kernels import kernel
from ..base import Answer, Budget
from ..bounds import TOO_FINE, are_whole, can_prove, rounding_blur, whole_below

MAX_STATE_BYTES = 250_000_000
"""Past this the DP stops, as it does when time runs out, and reports its bound."""
CORE_SIZE, CORE_PACKINGS = 100, 1000


def greedy(instance: Instance, budget: Budget) -> Answer:
    """Best value per weight first, skipping the items that do not fit."""
    return Answer(_filled(instance, []))


def core(instance: Instance, budget: Budget) -> Answer:
    """Greedy is rarely wrong far from the first item that it must skip. Keep its choice there, and
    run the DP with a bounded number of packings on the items round that one."""
    data, order = instance.data, _by_worth(instance)
    order = order[data.weights[order] <= data.limit]
    misfit = int(np.searchsorted(np.cumsum(data.weights[order]), data.limit, side="right"))
    first = max(0, misfit - CORE_SIZE // 2)
    kept, doubtful = order[:first], order[first : first + CORE_SIZE]
    room = np.maximum(data.limit - data.weights[kept].sum(), 0.0)
    items = Arrays(weights=data.weights[doubtful], values=data.values[doubtful], limit=room)
    part = Instance(instance.problem, len(doubtful), items)
    chosen = _programme(part, [], budget, CORE_PACKINGS).solution
    packings = (
        _filled(instance, [*kept.tolist(), *doubtful[chosen].tolist()]),
        _filled(instance, []),
    )
    return Answer(max(packings, key=lambda packed: data.values[packed].sum()))


def exact(instance: Instance, budget: Budget) -> Answer:
    known = core(instance, budget).solution if instance.size > CORE_SIZE else None
    return _programme(instance, known or [], budget)


def _programme(
    instance: Instance, known: list[int], budget: Budget, width: int | None = None
) -> Answer:
    """Improve on the packing `known`. A `width` keeps only so many packings, and proves nothing."""
    data, limit = instance.data, float(instance.data.limit)
    order = _by_worth(instance)
    order = order[data.weights[order] <= limit]
    weights, values = data.weights[order], data.values[order]
    # (2, n + 1): the weight and the value of the first k items
    prefix = np.pad(np.cumsum([weights, values], axis=1), ((0, 0), (1, 0)))
    whole = are_whole(values)

    best = _filled(instance, known)
    best_value = float(data.values[best].sum())
    pairs = np.zeros((1, 2))  # (weight, value), both rising
    packed = np.zeros((1, len(order) // 8 + 1), np.uint8)  # each pair's items, as bits
    for item in range(len(order)):
        pairs, packed = _extend(pairs, packed, item, weights[item], values[item], limit)
        ceilings, leader, end, value = _look_ahead(pairs, item + 1, weights, values, prefix, limit)
        if value > best_value:
            chosen = np.flatnonzero(np.unpackbits(packed[leader], bitorder="little"))
            items = np.concatenate([order[chosen], order[item + 1 : end]])
            if data.weights[items].sum() <= limit:  # a difference of long sums may have hidden more
                best, best_value = items.tolist(), value
        if whole:
            ceilings = np.floor(ceilings * (1 + 1e-15) + 1e-6)
        hopeful = np.flatnonzero(ceilings > best_value)
        if width is not None and len(hopeful) > width:
            hopeful = np.sort(hopeful[np.argpartition(-ceilings[hopeful], width)[:width]])
        pairs, packed = pairs[hopeful], packed[hopeful]
        if not len(pairs):
            break
        if budget.spent or 2 * (pairs.nbytes + packed.nbytes) > MAX_STATE_BYTES:
            ceiling = whole_below(float(ceilings.max()), values)
            return Answer(_filled(instance, best), bound=ceiling if _is_fine(weights) else None)
    if width is None and not (_is_fine(weights) and _is_fine(values)):
        return Answer(_filled(instance, best), reason=TOO_FINE)
    return Answer(_filled(instance, best), proved=width is None)


def _is_fine(amounts: np.ndarray) -> bool:
    """Whether sums tell the amounts apart. The errors of a long sum mostly cancel, so that they
    grow with the root of its length."""
    return can_prove(amounts, rounding_blur(amounts) / max(len(amounts), 1) ** 0.5)


def _by_worth(instance: Instance) -> np.ndarray:
    weights, values = instance.data.weights, instance.data.values
    with np.errstate(over="ignore"):
        worth = np.divide(values, weights, out=np.full(len(values), np.inf), where=weights > 0)
    return np.argsort(-worth, kind="stable")


def _filled(instance: Instance, items: Sequence[int]) -> list[int]:
    """The items, and greedily whatever else fits: an episode ends only when nothing does."""
    return filled_in_order(instance, items, _by_worth(instance))


def filled_in_order(instance: Instance, items: Sequence[int], order: np.ndarray) -> list[int]:
    weights, limit = instance.data.weights.tolist(), float(instance.data.limit)
    packed, taken = list(items), set(items)
    load = sum(weights[item] for item in items)
    for item in order.tolist():
        if item not in taken and weights[item] <= limit - load:
            packed.append(item)
            load += weights[item]
    return packed


@kernel()
def _extend(
    pairs: np.ndarray, packed: np.ndarray, item: int, weight: float, value: float, limit: float
) -> tuple[np.ndarray, np.ndarray]:
    """Merge the packings without the item and those with it, keeping the undominated ones."""
    count = len(pairs)
    merged = np.empty((2 * count, 2))
    merged_packed = np.empty((2 * count, packed.shape[1]), np.uint8)
    without = adding = kept = 0
    while True:
        fits = adding < count and pairs[adding, 0] + weight <= limit
        if not fits and without == count:
            return merged[:kept], merged_packed[:kept]
        add = fits and (without == count or pairs[adding, 0] + weight < pairs[without, 0])
        source = adding if add else without
        new_weight, new_value = pairs[source, 0] + add * weight, pairs[source, 1] + add * value
        adding, without = adding + add, without + (not add)
        if kept and new_value <= merged[kept - 1, 1]:
            continue
        if kept and new_weight == merged[kept - 1, 0]:
            kept -= 1
        merged[kept, 0], merged[kept, 1] = new_weight, new_value
        for byte in range(packed.shape[1]):
            merged_packed[kept, byte] = packed[source, byte]
        merged_packed[kept, item >> 3] |= add << (item & 7)
        kept += 1


@kernel()
def _look_ahead(
    pairs: np.ndarray, first: int, weights: np.ndarray, values: np.ndarray,
    prefix: np.ndarray, limit: float,
) -> tuple[np.ndarray, int, int, float]:  # fmt: skip
    """Complete each packing with the items from `first` on, in order, while they fit.

    Returns each one's ceiling, which adds a fraction of the next item, and for the best
    completion its pair, the end of its run of items and its value.
    """
    ceilings = np.empty(len(pairs))
    leader, leader_end, leader_value = 0, first, -1.0
    end = max(first, np.searchsorted(prefix[0], prefix[0, first] + limit, side="right") - 1)
    for index in range(len(pairs)):
        room = limit - pairs[index, 0]
        while prefix[0, end] - prefix[0, first] > room:
            end -= 1
        value = ceilings[index] = pairs[index, 1] + (prefix[1, end] - prefix[1, first])
        if end < len(weights):
            spare = room - (prefix[0, end] - prefix[0, first])
            ceilings[index] += spare * values[end] / weights[end]
        if value > leader_value:
            leader, leader_end, leader_value = index, end, value
    return ceilings, leader, leader_end, leader_value
