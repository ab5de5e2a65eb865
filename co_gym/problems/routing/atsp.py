"""The asymmetric travelling salesman problem, on any cost matrix."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from ...arrays import Arrays
from ...errors import whole_number
from ...problem import Instance
from ...support.kernels import kernel
from ..features import MOST_DESCRIBED, rollout_starts
from . import assignment_moves
from .distances import EUCLIDEAN, MATRIX, MAX_MATRIX_SIZE, distance_matrix
from .mixed_points import UNIFORM_SHARE, mixed_points
from .tsp import TourProblem


@dataclass(frozen=True)
class ATSP(TourProblem):
    """Costs are uniform on [0, 1). With `triangle`, each is then cut to the shortest path, so that
    no detour is cheaper than the direct way."""

    name = "atsp"
    max_size = MAX_MATRIX_SIZE
    stores_matrix = True
    generator_options = ("triangle", "distribution")
    move_feature_count, most_described = assignment_moves.COUNT, MOST_DESCRIBED
    needs_attention = True

    triangle: bool = False
    distribution: Literal["uniform", "mixed"] = "uniform"
    """With `mixed`, many matrices are more like roads, and some are symmetric."""

    def generate(self, rng: np.random.Generator, count: int, size: int) -> Arrays:
        costs = rng.random((count, size, size))
        if self.distribution == "mixed":
            for own in costs:
                own[:] = _reshaped(rng, own)
        costs[:, np.arange(size), np.arange(size)] = 0
        if self.triangle:
            _shorten(costs)
        return Arrays(geometry=costs, metric=np.full(count, MATRIX))

    def set_out(self, batch: Arrays) -> Arrays:
        state = super().set_out(batch)
        # The assignment that `move_features` keeps from step to step.
        state.successors = np.full(batch.present.shape, -1, np.int32)
        state.prices = np.zeros(batch.present.shape)
        return state

    def move_features(
        self, batch: Arrays, state: Arrays, rows: np.ndarray, actions: np.ndarray
    ) -> np.ndarray:
        waiting = state.mask
        if batch.blocked.any():  # a city still waits though no road leads there from here
            waiting = np.where(batch.blocked[state.instance, None], state.allowed, waiting)
        return assignment_moves.move_features(
            batch.geometry, batch.unit, state.instance, waiting, state.focus, state.successors,
            state.prices, rows, actions, rollout_starts(rows),
        )  # fmt: skip

    def build(self, *args: Any, **kwargs: Any) -> Instance:
        return self.adopt(super().build(*args, **kwargs))

    def adopt(self, instance: Instance) -> Instance:
        """Any TSP instance is an ATSP instance too, once its distances are written out."""
        if not isinstance(instance.problem, TourProblem) or instance.problem.is_variant:
            return super().adopt(instance)
        data = instance.data
        if data.metric != MATRIX:
            whole_number("the number of cities", instance.size, 1, self.max_size)
            costs = distance_matrix(int(data.metric), data.geometry)
            data = Arrays(geometry=costs, metric=np.asarray(MATRIX), display=data.geometry)
        return replace(instance, problem=self, data=data)


def _reshaped(rng: np.random.Generator, uniform: np.ndarray) -> np.ndarray:
    """Left alone, cut to the shortest paths, or turned into detours over distances in a plane."""
    if rng.random() < UNIFORM_SHARE:
        return uniform
    costs = np.minimum(uniform, uniform.T) if rng.random() < 0.3 else uniform
    if rng.random() < 0.6:
        points = mixed_points(rng, 1, len(costs))[0]
        return distance_matrix(EUCLIDEAN, points) * (1 + 2 * rng.random() ** 2 * costs)
    if rng.random() < 0.6:
        _shorten(costs[None])
    return costs


@kernel()
def _shorten(batch: np.ndarray) -> None:
    """Floyd–Warshall on each matrix, in place."""
    for costs in batch:
        for via in range(len(costs)):
            onward = costs[via].copy()
            for a in range(len(costs)):
                first_leg = costs[a, via]
                for b in range(len(costs)):
                    costs[a, b] = min(costs[a, b], first_leg + onward[b])
