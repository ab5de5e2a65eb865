"""The orienteering problem: collect the most prize on one round trip of limited length."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ...arrays import Arrays
from ...errors import InputError, InvalidSolution
from ...problem import Instance, Solution
from ...support.kernels import kernel
from ..inputs import ROUNDING_ALLOWANCE, allowance, numbers, scaled
from .depot import (
    Sampler,
    checked_trip,
    customer_values,
    leaving_depot,
    prepare_places,
    ways_home,
    with_depot,
)
from .distances import EUCLIDEAN, MATRIX, ROUNDED, between
from .prize_tour import PrizeTourProblem, half_tour_length
from .roads import longest_ordinary, shortest_paths
from .tsp import leg


@dataclass(frozen=True)
class OP(PrizeTourProblem):
    """A customer is legal if the way there and home fits, and the depot if the road to it does.

    Data: `prizes` (n + 1,), and `limit`, the longest length with its rounding allowance.
    """

    name = "op"
    maximize = True
    objective_name = "prize"
    place_arrays = ("prizes",)
    generator_options = ("prize", "max_length")

    prize: Literal["distance", "uniform", "constant"] = "distance"
    """`distance` pays more the farther a customer is from the depot."""
    max_length: float | None = None
    """Of generated instances. By default about half of a tour through every customer."""

    def __post_init__(self) -> None:
        if self.max_length is not None:
            numbers("max_length", self.max_length, (), low=0)

    def draw_customers(self, points: np.ndarray, uniform: Sampler, integers: Sampler) -> Arrays:
        count, size = len(points), points.shape[1] - 1
        if self.prize == "constant":
            prizes = with_depot(np.ones((count, size)))
        elif self.prize == "uniform":
            prizes = with_depot((1 + integers(0, 100, (count, size))) / 100)
        else:
            prizes = _distance_prizes(points)
        length = half_tour_length(size) if self.max_length is None else self.max_length
        limit = np.full(count, length * (1 + ROUNDING_ALLOWANCE))
        return Arrays(prizes=prizes, limit=limit)

    def build(self, prizes: Any, max_length: float, **places: Any) -> Instance:
        instance = self.build_places(**places)
        data = instance.data
        data.prizes = customer_values("prizes", prizes, instance)
        share = ROUNDING_ALLOWANCE
        if data.metric == MATRIX:
            roads = data.geometry[data.geometry < np.inf]
            share = allowance(roads)
        data.limit = np.asarray(numbers("max_length", max_length, (), low=0) * (1 + share))
        # Points are taken to have no detour that beats the direct way, and so is a full matrix.
        if data.metric == ROUNDED:
            raise InputError("op needs the triangle inequality, which the metric 'rounded' breaks")
        if data.metric == MATRIX and data.geometry.max() <= longest_ordinary(data.geometry):
            home = data.geometry[0]
            sooner = (data.geometry + home).min(axis=1) * (1 + share) < home
            for customer in np.flatnonzero(sooner & (home <= data.limit)):
                raise InputError(
                    f"from {self.to_labels(instance, customer)!r} a detour reaches the depot "
                    "sooner than the direct way; op needs shortest-path costs"
                )
        return instance

    def prepare(self, batch: Arrays) -> None:
        prepare_places(batch, 1)[:, :, 0] = scaled(batch.prizes[:, 1:])
        batch.home, batch.side = ways_home(batch)
        if batch.metric[0] == MATRIX:
            for row in range(len(batch)):
                count = batch.size[row] + 1
                batch.home[row, :count] = shortest_paths(
                    batch.geometry[row, :count, :count].copy(), 0
                )
        batch.worst = np.full(len(batch), -1.0)

    def set_out(self, batch: Arrays) -> Arrays:
        state = leaving_depot(batch)
        there = batch.geometry[:, 0] if batch.metric[0] == MATRIX else batch.home
        state.mask = batch.present & (there + batch.home <= batch.limit[:, None])
        state.context[:, 0] = batch.limit > 0
        state.context[:, 1] = batch.limit / (batch.limit + batch.side)
        state.length = np.zeros(len(batch))
        return state

    def drive(self, batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
        _step(
            batch.geometry, batch.metric, batch.prizes, batch.limit, batch.home, batch.side,
            state.instance, state.mask, state.context, state.focus, state.waiting, state.length,
            state.reward, state.done, state.failed, actions,
        )  # fmt: skip

    def check(self, instance: Instance, solution: Solution) -> float:
        (customers, length), limit = checked_trip(instance, solution), float(instance.data.limit)
        if length > limit:
            raise InvalidSolution(f"the tour is {length:.11g} long; the limit is {limit:.11g}")
        return float(instance.data.prizes[customers].sum())


@kernel(error_model="numpy")
def _distance_prizes(points: np.ndarray) -> np.ndarray:
    """(B, n + 1), in hundredths: 1 at the farthest customer."""
    prizes = np.empty(points.shape[:2])
    for row in range(len(points)):
        for place in range(points.shape[1]):
            prizes[row, place] = leg(EUCLIDEAN, points, row, 0, place)
        farthest = prizes[row].max()
        for place in range(1, points.shape[1]):
            prizes[row, place] = (1 + np.floor(prizes[row, place] / farthest * 99)) / 100
    return prizes


@kernel(error_model="numpy")
def _step(
    geometry: np.ndarray, metric: np.ndarray, prizes: np.ndarray, limit: np.ndarray,
    home: np.ndarray, side: np.ndarray, instance: np.ndarray, mask: np.ndarray,
    context: np.ndarray, focus: np.ndarray, waiting: np.ndarray, length: np.ndarray,
    reward: np.ndarray, done: np.ndarray, failed: np.ndarray, actions: np.ndarray,
) -> None:  # fmt: skip
    for row in range(len(actions)):
        if done[row]:
            continue
        own, stop = instance[row], actions[row]
        length[row] += leg(metric[own], geometry, own, focus[row, 1], stop)
        focus[row, 1] = stop
        waiting[row, stop] = False
        reward[row] = prizes[own, stop]
        left = max(limit[own] - length[row], 0.0)
        context[row, 0] = left / max(limit[own], 1e-300)
        context[row, 1] = left / (left + side[own])
        if stop == 0:
            done[row] = True
            continue
        if metric[own] == EUCLIDEAN:  # with no choice of metric inside it, the loop vectorises
            x, y = geometry[own, stop, 0], geometry[own, stop, 1]
            for place in range(mask.shape[1]):
                way = between(
                    EUCLIDEAN, x, y, geometry[own, place, 0], geometry[own, place, 1], False
                )
                mask[row, place] = waiting[row, place] & (way + home[own, place] <= left)
        else:
            for place in range(mask.shape[1]):
                way = leg(metric[own], geometry, own, stop, place)
                mask[row, place] = waiting[row, place] & (way + home[own, place] <= left)
        mask[row, 0] = True
        if metric[own] == MATRIX and geometry[own, stop, 0] > home[own, stop]:
            mask[row, 0] = length[row] + geometry[own, stop, 0] <= limit[own]
            done[row] = failed[row] = not mask[row].any()
