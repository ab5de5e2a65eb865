"""Random days of online matching. Shapes: B days, K types, n slots, T places for arrivals."""

import numpy as np

from ...arrays import Arrays
from ...errors import InputError
from .matching_data import MAX_ARRIVALS

MAX_DEMAND = 100
MOST_WEIGHTS = 100_000_000
BUSIEST = 2.0
"""A `mixed` day has up to this many times the usual demand, or as many times less."""


def random_days(
    rng: np.random.Generator, shape: tuple[int, int, int], demand: float, fit: float, mixed: bool
) -> Arrays:
    """Weights (B, K, n) are exponential, and the types' shares are uniform on the simplex."""
    count, types, slots = shape
    expected = demand * slots
    # So many places that a day would overflow them less than once in a billion.
    width = int((most := expected * BUSIEST**mixed) + 6 * most**0.5 + 10)
    if width > MAX_ARRIVALS or count * max(types * slots, width) > MOST_WEIGHTS:
        raise InputError(
            "these days would exceed the limit of size; use fewer days, slots, types or less demand"
        )
    weights, shares = rng.exponential(size=shape), rng.exponential(size=(count, types))
    fits, totals = np.full((count, 1, 1), fit), np.full((count, 1), expected)
    if mixed:
        varied = rng.random((count, 1, 1)) < 0.5
        crowded, alike, uneven, busy, twins = varied * rng.random((5, count, 1, 1))
        fits += (1 - fit) * crowded**3
        weights = weights ** (1 - alike) * rng.exponential(size=(count, types, 1)) ** alike
        shares **= 1 + 2 * uneven[:, 0] ** 2
        totals *= BUSIEST ** (2 * busy - varied)[:, 0]
    rates = totals * shares / shares.sum(axis=1, keepdims=True)
    weights *= rng.random(shape) < fits
    if mixed:  # some slots are copies of the one before
        own = np.arange(slots) * (rng.random((count, 1, slots)) >= twins)
        weights = np.take_along_axis(weights, np.maximum.accumulate(own, axis=2), axis=2)
    return Arrays(
        weights=weights,
        rates=rates,
        type_count=np.full(count, types),
        hours=np.tile([0.0, 1.0], (count, 1)),
        clock=np.zeros(count, np.bool_),
        **_arrivals(rng, rates, np.minimum(rng.poisson(totals[:, 0]), width), width),
    )


def continued(data: Arrays, kept: int, rng: np.random.Generator) -> Arrays:
    """One day, with new arrivals after the first `kept`."""
    (start, end), now = data.hours, data.times[kept - 1]
    count = min(rng.poisson(data.rates.sum() * (end - now) / (end - start)), MAX_ARRIVALS)
    later = _arrivals(rng, data.rates[None], np.array([count]), count)
    new = {
        "arrival_count": np.asarray(kept + count),
        "times": np.append(data.times[:kept], now + (end - now) * later["times"]),
        "types": np.append(data.types[:kept], later["types"]),
    }
    return Arrays(**vars(data) | new)


def _arrivals(
    rng: np.random.Generator, rates: np.ndarray, counts: np.ndarray, width: int
) -> dict[str, np.ndarray]:
    """`counts` (B,) arrivals at times from 0 to 1, with zeros in the places that are left."""
    times, draws = rng.random((2, len(counts), width))
    used = np.arange(width) < counts[:, None]
    types = [
        np.searchsorted(ends[:-1], own * ends[-1], "right")
        for ends, own in zip(rates.cumsum(axis=1), draws, strict=True)
    ]
    times = np.sort(np.where(used, times, 1), axis=1)
    return {"arrival_count": counts, "times": times * used, "types": np.array(types) * used}
