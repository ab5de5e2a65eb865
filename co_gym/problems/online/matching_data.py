"""A user's own slots, types and arrivals as an instance of online matching, and their names."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Arrays
from ...errors import InputError, whole_number
from ...problem import Instance, Problem
from ..inputs import numbers

MAX_SLOTS, MAX_TYPES, MAX_ARRIVALS = 1000, 2000, 10_000


class Names(NamedTuple):
    """An instance's `labels` are these three, one after the other."""

    slots: Sequence[Hashable]
    types: Sequence[Hashable]
    arrivals: Sequence[Hashable]


def names_of(instance: Instance) -> Names:
    slots, types, labels = instance.size, int(instance.data.type_count), instance.labels
    if labels is None:
        return Names(range(slots), range(types), range(instance.data.arrival_count))
    return Names(labels[:slots], labels[slots : slots + types], labels[slots + types :])


def shares_left(data: Arrays) -> np.ndarray:
    """The share of the day that is left at each arrival."""
    start, end = data.hours
    return (end - data.times[: data.arrival_count]) / (end - start)


def built(
    problem: Problem, weights: Any, rates: Any, arrivals: Iterable[tuple[float, Hashable]],
    hours: Any, slots: Iterable[Hashable] | None,
) -> Instance:  # fmt: skip
    """An arrival's name is its position among those given, whatever the order of their times."""
    types, slots, matrix = _weights(weights, None if slots is None else list(slots))
    start, end = hours = numbers("hours", hours, (2,))
    if start >= end:
        raise InputError(f"the day must end after it starts, but hours are {start:g} to {end:g}")
    times, kinds = _arrivals(arrivals, types)
    for time in times[(times < start) | (times > end)]:
        raise InputError(f"an arrival at {time:g} lies outside the hours, {start:g} to {end:g}")
    order, width = np.argsort(times, kind="stable"), max(1, len(times))
    data = Arrays(
        weights=matrix,
        rates=_rates(rates, types),
        type_count=np.asarray(len(types)),
        hours=hours,
        clock=np.asarray(False),
        arrival_count=np.asarray(len(times)),
        times=np.resize(times[order], width),
        types=np.resize(kinds[order], width),
    )
    labels = (*slots, *types, *order.tolist())
    plain = labels == (*range(len(slots)), *range(len(types)), *range(len(times)))
    return Instance(problem, len(slots), data, labels=None if plain else labels)


def _weights(weights: Any, slots: list[Any] | None) -> tuple[list[Any], list[Any], np.ndarray]:
    """The names of the types and of the slots, and the matrix (K, n)."""
    if isinstance(weights, Mapping):
        if not all(isinstance(row, Mapping) for row in weights.values()):
            raise InputError("weights must be a matrix, or a dict such as {type: {slot: weight}}")
        types, known = list(weights), {slot: 0 for row in weights.values() for slot in row}
    else:
        weights = numbers("weights", weights, (None, None))
        types, known = list(range(len(weights))), dict.fromkeys(range(weights.shape[1]), 0)
    slots = list(known) if slots is None else slots
    whole_number("the number of slots", len(slots), 1, MAX_SLOTS)
    whole_number("the number of types", len(types), 1, MAX_TYPES)
    for slot in (one for one in slots if one not in known):
        raise InputError(f"the slot {slot!r} has no weights")
    if len(set(map(str, slots))) < len(slots):
        raise InputError("two slots have names that read the same; rename one")
    if isinstance(weights, Mapping):
        matrix = [[row.get(slot, 0) for slot in slots] for row in weights.values()]
    else:
        matrix = weights[:, slots]
    return types, slots, numbers("weights", matrix, (None, None), low=0)


def _rates(rates: Any, types: list[Any]) -> np.ndarray:
    if isinstance(rates, Mapping):
        for kind in (one for one in types if one not in rates):
            raise InputError(f"the rates do not fit the types: {kind!r} has no rate")
        for kind in rates.keys() - set(types):
            raise InputError(f"the rates do not fit the types: {kind!r} has a rate, but no weights")
        rates = [rates[kind] for kind in types]
    rates = numbers("rates", rates, (None,), low=0)
    if len(rates) != len(types):
        raise InputError(
            f"the rates do not fit the types: there are {len(rates):,} rates, and weights for "
            f"{len(types):,} types"
        )
    if rates.sum() > MAX_ARRIVALS:
        raise InputError(
            f"the rates add up to {rates.sum():,.0f} arrivals a day; the limit is {MAX_ARRIVALS:,}"
        )
    return rates


def _arrivals(arrivals: Any, types: list[Any]) -> tuple[np.ndarray, np.ndarray]:
    index = {kind: at for at, kind in enumerate(types)}
    try:
        pairs = [(time, index[kind]) for time, kind in arrivals]
    except KeyError as error:
        raise InputError(f"an arrival is of the type {error}, which has no weights") from None
    except (TypeError, ValueError):
        raise InputError("arrivals must be a list of (time, type) pairs") from None
    whole_number("the number of arrivals", len(pairs), 0, MAX_ARRIVALS)
    times = numbers("the arrivals' times", [time for time, _ in pairs], (None,))
    return times, np.array([kind for _, kind in pairs], np.int64)
