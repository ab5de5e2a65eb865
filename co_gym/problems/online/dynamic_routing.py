"""Dynamic routing: one vehicle collects the prizes of requests that appear during the day."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np

from ...arrays import Arrays
from ...errors import InputError, InvalidSolution, whole_number
from ...problem import Instance, Problem, Solution
from ..inputs import checked_labels, numbers, present_rows
from ..opening import opened
from . import day_demand, day_moves
from .day import (
    CLOSES,
    DEADLINE,
    IDLE,
    IDLE_NAMES,
    OPENS,
    PRIZE,
    RELEASE,
    STANDS,
    START_X,
    START_Y,
    SURVEYED,
    UNIT,
    survey_days,
)
from .day_check import last_moment, moves_of
from .day_data import Map, check_scales, request_fault, setting_of
from .driving import CONTEXT, MARKS, NOW, drive
from .random_days import random_days


@dataclass(frozen=True)
class DynamicRouting(Problem):
    """An action drives to a released request that is still in reach. Or it passes the time until
    the next release, in place or on the way to one of nine stands.

    The node rows are those ten idle moves, and then the requests in the order of release. A
    solution lists the moves in order: a request by its index, and the k-th idle move as -1 - k.
    """

    name = "dynamic-routing"
    maximize = True
    objective_name = "prize"
    default_size = 60
    max_size = 2000
    hides_outcomes = True
    vocabulary = IDLE
    generator_options: ClassVar[tuple[str, ...]] = ("distribution", "city", "speed", "radius")
    reader_options: ClassVar[tuple[str, ...]] = ("speed", "radius")
    move_feature_count: ClassVar[int] = day_moves.COUNT
    blank_feature_count: ClassVar[int] = day_demand.GRID
    scorer_settings: ClassVar[dict[str, Any]] = {"baseline": "shared", "batch": 48, "rollouts": 8}

    distribution: Literal["uniform", "city", "mixed"] = "uniform"
    """With `city`, most requests come from hot spots that change over the day. `mixed` draws
    either kind for each day, and sometimes another speed."""
    city: int | None = None
    """A seed that fixes the hot spots for all days. By default each day has new ones."""
    speed: float | None = None
    """In distance for a unit of time; 1 by default."""
    radius: float | None = None
    """Of your own days: how far the area reaches from the start, in each direction."""

    def __post_init__(self) -> None:
        check_scales(self.speed, self.radius)
        if self.city is not None:
            whole_number("city", self.city, 0, 2**32 - 1)
            if self.distribution != "city":
                raise InputError("the option city needs distribution=city")

    def generate(self, rng: np.random.Generator, count: int, size: int) -> Arrays:
        return random_days(rng, count, size, self.distribution, self.city, self.speed)

    def build(
        self, coordinates: Any, releases: Any, deadlines: Any, prizes: Any = None,
        start: Any = None, opens: float | None = None, closes: float | None = None,
        degrees: bool = False, labels: Sequence[Hashable] | None = None,
    ) -> Instance:  # fmt: skip
        """Without a `start` or `opens`, the day begins at the first request's place or release."""
        points = numbers("coordinates", coordinates, (None, 2))
        size = whole_number("the number of requests", len(points), 1, self.max_size)
        times = numbers("releases", releases, (size,)), numbers("deadlines", deadlines, (size,))
        worth = np.ones(size) if prizes is None else numbers("prizes", prizes, (size,))
        requests, names = np.column_stack([points, *times, worth]), checked_labels(labels, size)
        order = np.lexsort([*requests.T, requests[:, RELEASE]])
        requests = requests[order]
        names = order.tolist() if names is None else [names[at] for at in order]
        place = Map.of(requests[0, :2] if start is None else start, degrees)
        opens = requests[0, RELEASE] if opens is None else opens
        setting = setting_of(place, opens, closes, self.speed or 1.0, self.radius or 0.0)
        for name, request in zip(names, requests, strict=True):
            release, deadline, prize = request[RELEASE:]
            if fault := request_fault(release, deadline, prize, setting[CLOSES]):
                raise InputError(f"the request {name!r} {fault}")
            request[:2] = place.flat(*request[:2])
        data = Arrays(requests=requests, setting=setting)
        return Instance(self, size, data, labels=(*names, *_idle_labels(set(names))))

    def prepare(self, batch: Arrays) -> None:
        """A node's one fixed feature is its kind: -1 to wait, 0 for a stand and 1 for a request."""
        batch.surveys = np.zeros((*batch.requests.shape[:2], SURVEYED))
        survey_days(batch.requests, batch.setting, batch.size, 0, batch.surveys)
        batch.present = present_rows(IDLE + batch.size, IDLE + batch.requests.shape[1])
        batch.nodes = batch.present[..., None].astype(np.float32)
        batch.nodes[:, 0], batch.nodes[:, 1:IDLE] = -1, 0
        batch.worst = np.full(len(batch), -1.0)

    def start(self, batch: Arrays) -> Arrays:
        count, setting = len(batch), batch.setting
        first = np.maximum(setting[:, OPENS], batch.requests[:, 0, RELEASE])
        state = Arrays(
            mask=np.zeros(batch.present.shape, np.bool_),
            # Of a legal move: its x and y, its prize, its travel time, and the time to spare.
            marks=np.zeros((*batch.present.shape, MARKS), np.float32),
            # The vehicle's x and y, the share of the day gone, and the time left.
            context=np.zeros((count, CONTEXT), np.float32),
            focus=np.zeros((count, 1), np.int64),  # the request just served, or else the wait
            vehicle=np.column_stack([setting[:, START_X], setting[:, START_Y], first]),
            known=np.zeros(count, np.int64),
            served=np.zeros(batch.requests.shape[:2], np.bool_),
        )
        return opened(partial(DynamicRouting.step, self), batch, state, -1)

    def step(self, batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
        drive(
            batch.requests, batch.setting, batch.surveys, batch.size, state.instance, state.vehicle,
            state.known, state.served, state.mask, state.marks, state.context, state.focus,
            state.reward, state.done, actions,
        )  # fmt: skip

    def move_features(
        self, batch: Arrays, state: Arrays, rows: np.ndarray, actions: np.ndarray
    ) -> np.ndarray:
        # Where every day has other hot spots, there is no map to learn.
        mapped = self.distribution == "uniform" or self.city is not None
        return day_moves.move_features(
            batch.requests, batch.setting, batch.surveys, state.instance, state.vehicle,
            state.known, rows, actions, mapped,
        )  # fmt: skip

    def credit_clock(self, batch: Arrays, state: Arrays) -> np.ndarray:
        units = batch.surveys[np.arange(len(batch)), batch.size - 1, UNIT]
        return state.vehicle[:, NOW] / units[state.instance]

    def check(self, instance: Instance, solution: Solution) -> float:
        return last_moment(instance, solution).prize

    def solution(self, instance: Instance, actions: Sequence[int]) -> Solution:
        """Without the idle moves after the last request served."""
        moves = moves_of(actions)
        while moves and moves[-1] < 0:
            moves.pop()
        return moves

    def actions(self, instance: Instance, solution: Solution) -> list[int]:
        end, releases = last_moment(instance, solution), instance.data.requests[:, RELEASE]
        waits = 0 if end.over else 1 + len(np.unique(releases[releases > end.time]))
        return [move + IDLE if move >= 0 else -1 - move for move in solution] + [0] * waits

    def candidates(self, instance: Instance) -> Iterable[Solution]:
        """Every valid sequence of moves."""
        moves = range(-1 - int(instance.data.setting[STANDS]), instance.size)

        def extend(solution: list[int]) -> Iterator[Solution]:
            with suppress(InvalidSolution):
                self.check(instance, solution)
                yield solution
                for move in moves:
                    yield from extend([*solution, move])

        return extend([])

    def from_labels(self, instance: Instance, solution: Solution) -> Solution:
        """The labels end with the idle moves' names, where negative indices find them."""
        found = super().from_labels(instance, solution)
        if instance.labels is None or not isinstance(found, list):
            return found
        count = len(instance.labels)
        return [one - count if one in range(instance.size, count) else one for one in found]

    def other_future(
        self, instance: Instance, actions: Sequence[int], rng: np.random.Generator
    ) -> Instance:
        """The same day up to these actions' end, with other requests after it."""
        now, requests = last_moment(instance, moves_of(actions)).time, instance.data.requests.copy()
        later = requests[:, RELEASE] > now
        if later.any():
            last = min(instance.data.setting[CLOSES], 2 * requests[-1, RELEASE] - now)
            drawn = requests[rng.integers(len(requests), size=later.sum())]
            windows = (drawn[:, DEADLINE] - drawn[:, RELEASE]) * rng.uniform(0.5, 1.5, len(drawn))
            drawn[:, :2] += rng.normal(0, requests[:, :2].std(axis=0), (len(drawn), 2))
            drawn[:, RELEASE] = np.sort(last - (last - now) * rng.random(len(drawn)))
            drawn[:, DEADLINE] = drawn[:, RELEASE] + windows
            drawn[:, PRIZE] *= rng.uniform(0.5, 1.5, len(drawn))
            requests[later] = drawn
        return replace(instance, data=Arrays(**vars(instance.data) | {"requests": requests}))

    def mirrored(self, instance: Instance, symmetry: int) -> Instance:
        """Never, since an agent should learn where a city's demand lies."""
        return instance

    def subset(self, instance: Instance, size: int, rng: np.random.Generator) -> Instance:
        if size >= instance.size:
            return instance
        return self._day_of(instance, instance.data.requests, size, rng)

    def recombined(self, instance: Instance, other: Instance, rng: np.random.Generator) -> Instance:
        """Each request keeps its place and time, so the mixture is another day of the same city."""
        if not np.array_equal(instance.data.setting, other.data.setting):
            return instance
        pool = np.concatenate([instance.data.requests, other.data.requests])
        return self._day_of(instance, pool, instance.size, rng)

    def _day_of(
        self, like: Instance, pool: np.ndarray, size: int, rng: np.random.Generator
    ) -> Instance:
        requests = pool[rng.permutation(len(pool))[:size]]
        requests = requests[requests[:, RELEASE].argsort(kind="stable")]
        return Instance(like.problem, size, Arrays(requests=requests, setting=like.data.setting))


def _idle_labels(taken: set[Hashable]) -> Iterator[str]:
    """Last to first, so that the negative indices of a solution find them."""
    for name in reversed(IDLE_NAMES):
        while name in taken:  # a customer may be called north
            name = f"({name})"
        yield name
