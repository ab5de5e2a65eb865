"""Online matching: give each arrival a free slot at once, or decline it, for the most weight."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np

from ...arrays import Arrays
from ...errors import InputError, InvalidSolution, whole_number
from ...problem import Instance, Problem, Solution, Structure
from ...support.kernels import kernel
from ..inputs import present_rows, scaled
from ..opening import opened
from . import matching_days, matching_moves
from .matching_data import MAX_SLOTS, MAX_TYPES, built, names_of

DECLINE = 0


@dataclass(frozen=True)
class OnlineMatching(Problem):
    """Each step shows one arrival. Action 0 declines it, and action j + 1 gives it slot j. Arrivals
    of each type come at random at a known, steady rate, so their number is not known in advance.

    The node rows are "decline", the slots, and then the types. A solution lists an [arrival, slot]
    pair for each match, with the arrivals numbered in the order of their times.

    Data: `weights` (K, n), 0 where a type does not fit a slot; `rates` (K,), the arrivals expected
    in a day; `type_count`; `hours` (2,), the day's start and end, and `clock`, whether those are
    minutes after midnight; and the hidden `arrival_count`, with that many `times` and `types`.
    """

    name = "online-matching"
    maximize = True
    objective_name = "weight"
    default_size = 10
    max_size = MAX_SLOTS
    stores_matrix = True
    hides_outcomes = True
    vocabulary = 1
    generator_options = ("types", "demand", "fit", "distribution", "weights", "hours")
    reader_options = ("weights", "hours")
    training_sizes = (8, 12)
    move_feature_count: ClassVar[int] = matching_moves.COUNT

    types: int | None = None
    """Of generated days. By default there are 6 for every 5 slots."""
    demand: float = 2.4
    """The arrivals expected in a generated day, for each slot."""
    fit: float | None = None
    """The chance that a type fits a slot. By default it is 0.35, or 3.5 slots a type if less."""
    distribution: Literal["independent", "mixed"] = "independent"
    """With `mixed`, half of the days vary in demand, in fit, and in how alike the slots are."""
    weights: str | None = None
    """For files: the table of the types' rates and weights."""
    hours: str | None = None
    """For files: when the day starts and ends, as in 08:00-18:00."""

    def __post_init__(self) -> None:
        if self.types is not None:
            whole_number("types", self.types, 1, MAX_TYPES)
        if not 0 < self.demand <= matching_days.MAX_DEMAND:
            most = matching_days.MAX_DEMAND
            raise InputError(f"demand must be above 0 and at most {most}, not {self.demand:g}")
        if self.fit is not None and not 0 < self.fit <= 1:
            raise InputError(f"fit must be above 0 and at most 1, not {self.fit:g}")

    def generate(self, rng: np.random.Generator, count: int, size: int) -> Arrays:
        types, fit = self.types or round(1.2 * size), self.fit or min(0.35, 3.5 / size)
        mixed = self.distribution == "mixed"
        return matching_days.random_days(rng, (count, types, size), self.demand, fit, mixed)

    def build(
        self, weights: Any, rates: Any, arrivals: Iterable[tuple[float, Hashable]] = (),
        hours: tuple[float, float] = (0, 1), slots: Iterable[Hashable] | None = None,
    ) -> Instance:  # fmt: skip
        """`weights` is a matrix with a row for each type, or `{type: {slot: weight}}`, and `rates`
        a list or `{type: rate}` to match. `arrivals` are (time, type) pairs within the `hours`.
        `slots` names the slots to use; by default, all."""
        return built(self, weights, rates, arrivals, hours, slots)

    def other_future(
        self, instance: Instance, actions: Sequence[int], rng: np.random.Generator
    ) -> Instance:
        if (shown := len(actions) + 1) > instance.data.arrival_count:
            return instance  # the day is over
        labels = instance.labels
        data = matching_days.continued(instance.data, shown, rng)
        if labels is not None:
            slots, types, _ = names_of(instance)
            labels = (*slots, *types, *range(data.arrival_count))
        return replace(instance, data=data, labels=labels)

    def structure(self, batch: Arrays) -> Structure:
        return "edges"

    def edges(self, batch: Arrays) -> np.ndarray:
        first_type, weights = 1 + batch.weights.shape[2], scaled(batch.weights)
        edges = np.zeros((*batch.present.shape, batch.present.shape[1]), np.float32)
        edges[:, first_type:, 1:first_type] = weights
        edges[:, 1:first_type, first_type:] = weights.transpose(0, 2, 1)
        return edges

    def prepare(self, batch: Arrays) -> None:
        """Nodes are (1 for a slot and -1 for a type, the arrivals a day that fit it or are of it,
        its highest weight)."""
        weights, (count, types, slots) = batch.weights, batch.weights.shape
        rows = present_rows(batch.size + 1, slots + 1), present_rows(batch.type_count, types)
        batch.present = np.concatenate(rows, axis=1)
        batch.top = np.maximum(weights.max(axis=(1, 2)), 1e-300)
        demand = np.hstack([np.einsum("bk,bkn->bn", batch.rates, weights > 0), batch.rates])
        batch.nodes = np.zeros((count, 1 + slots + types, 3), np.float32)
        batch.nodes[:, 1:, 0] = batch.present[:, 1:] * np.repeat([1, -1], [slots, types])
        batch.nodes[:, 1:, 1] = demand / (1 + demand)
        batch.nodes[:, 1:, 2] = scaled(np.hstack([weights.max(axis=1), weights.max(axis=2)]))
        batch.worst = np.full(count, -1.0)

    def start(self, batch: Arrays) -> Arrays:
        count, slots = len(batch), batch.weights.shape[2]
        state = Arrays(
            mask=np.zeros((count, 1 + slots), np.bool_),
            # Of a slot: 1 while it is free, and then its weight for this arrival.
            marks=np.zeros((*batch.present.shape, 2), np.float32),
            # The share of the day that is left, that of the slots, and the demand for each of them.
            context=np.zeros((count, 3), np.float32),
            focus=np.full((count, 1), -1),  # the arrival's type
            free=present_rows(batch.size, slots),
            arrival=np.full(count, -1),
            left=np.zeros(count),  # the share of the day
        )
        return opened(partial(OnlineMatching.step, self), batch, state, DECLINE)

    def step(self, batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
        _step(
            batch.size, batch.weights, batch.top, batch.rates, batch.hours, batch.arrival_count,
            batch.times, batch.types, state.instance, state.free, state.arrival, state.left,
            state.mask, state.marks, state.context, state.focus, state.reward, state.done, actions,
        )  # fmt: skip

    def move_features(
        self, batch: Arrays, state: Arrays, rows: np.ndarray, actions: np.ndarray
    ) -> np.ndarray:
        types = state.focus[:, 0] - state.mask.shape[1]
        return matching_moves.move_features(
            batch.weights, batch.rates, state.instance, state.free, state.left, types, rows, actions
        )

    def check(self, instance: Instance, solution: Solution) -> float:
        data, (arrivals, slots) = instance.data, _pairs(solution).T
        for chosen, count, noun in (
            (arrivals, data.arrival_count, "an arrival"),
            (slots, instance.size, "a slot"),
        ):
            if ((chosen < 0) | (chosen >= count)).any():
                raise InvalidSolution(f"the solution names {noun} that the day does not have")
            if len(set(chosen.tolist())) < len(chosen):
                raise InvalidSolution(f"the solution matches {noun} twice")
        weights = data.weights[data.types[arrivals], slots]
        for at in np.flatnonzero(weights == 0):
            ((arrival, slot),) = self.to_labels(instance, [[arrivals[at], slots[at]]])
            raise InvalidSolution(f"arrival {arrival!r} does not fit slot {slot!r}")
        return float(weights.sum())

    def solution(self, instance: Instance, actions: Sequence[int]) -> Solution:
        return [[at, action - 1] for at, action in enumerate(actions) if action != DECLINE]

    def actions(self, instance: Instance, solution: Solution) -> list[int]:
        actions = [DECLINE] * max(1, int(instance.data.arrival_count))
        for arrival, slot in solution:
            actions[arrival] = slot + 1
        return actions

    def candidates(self, instance: Instance) -> Iterable[Solution]:
        """Every matching, slot by slot."""
        data = instance.data
        fits = data.weights[data.types[: data.arrival_count]] > 0

        def extend(slot: int, matched: dict[int, int]) -> Iterator[Solution]:
            if slot == instance.size:
                yield list(map(list, matched.items()))
                return
            yield from extend(slot + 1, matched)
            for arrival in set(np.flatnonzero(fits[:, slot]).tolist()) - matched.keys():
                yield from extend(slot + 1, matched | {arrival: slot})

        return extend(0, {})

    def to_labels(self, instance: Instance, solution: Solution) -> Solution:
        slots, _, arrivals = names_of(instance)
        return [[arrivals[arrival], slots[slot]] for arrival, slot in solution]

    def from_labels(self, instance: Instance, solution: Solution) -> Solution:
        if instance.labels is None:
            return solution
        # By their text, since a CSV file cannot tell the slot "7" from the arrival 7.
        slots, _, arrivals = (
            {str(name): at for at, name in enumerate(names)} for names in names_of(instance)
        )
        try:
            return [[arrivals[str(arrival)], slots[str(slot)]] for arrival, slot in solution]
        except KeyError as error:
            raise InvalidSolution(f"{error} is not an arrival or a slot of this day") from None
        except (TypeError, ValueError):
            raise InvalidSolution(_PAIRS) from None


_PAIRS = "a solution is a list of [arrival, slot] pairs"


def _pairs(solution: Any) -> np.ndarray:
    try:
        pairs = np.asarray(solution)
    except ValueError:
        raise InvalidSolution(_PAIRS) from None
    if pairs.shape == (0,):
        return np.zeros((0, 2), np.int64)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or pairs.dtype.kind not in "iu":
        raise InvalidSolution(_PAIRS)
    return pairs.astype(np.int64)


@kernel(error_model="numpy")
def _step(
    size: np.ndarray, weights: np.ndarray, top: np.ndarray, rates: np.ndarray, hours: np.ndarray,
    arrival_count: np.ndarray, times: np.ndarray, types: np.ndarray, instance: np.ndarray,
    free: np.ndarray, arrival: np.ndarray, left: np.ndarray, mask: np.ndarray, marks: np.ndarray,
    context: np.ndarray, focus: np.ndarray, reward: np.ndarray, done: np.ndarray,
    actions: np.ndarray,
) -> None:  # fmt: skip
    """A day on which nobody comes still has one step, which declines."""
    for row in range(len(actions)):
        if done[row]:
            continue
        own, kind = instance[row], -1
        if actions[row] != DECLINE:
            reward[row] = weights[own, types[own, arrival[row]], actions[row] - 1]
            free[row, actions[row] - 1] = False
        arrival[row] += 1
        done[row] = arrival[row] >= max(1, arrival_count[own])
        left[row], focus[row, 0] = 0.0, -1
        if arrival[row] < arrival_count[own]:
            kind, start, end = types[own, arrival[row]], hours[own, 0], hours[own, 1]
            left[row] = (end - times[own, arrival[row]]) / (end - start)
            focus[row, 0] = mask.shape[1] + kind
        mask[row, DECLINE], open_slots, coming = True, 0, 0.0
        for slot in range(size[own]):
            weight = weights[own, kind, slot] if kind >= 0 and free[row, slot] else 0.0
            mask[row, slot + 1] = weight > 0
            marks[row, slot + 1, 0], marks[row, slot + 1, 1] = free[row, slot], weight / top[own]
            open_slots += free[row, slot]
        for other in range(rates.shape[1]):
            coming += rates[own, other] * left[row]
        context[row, 0], context[row, 1] = left[row], open_slots / size[own]
        context[row, 2] = coming / (coming + open_slots + 1e-300)
