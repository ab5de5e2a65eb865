"""The travelling salesman problem: visit every city once and return, as briefly as possible."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ...arrays import Arrays
from ...errors import InputError, InvalidSolution
from ...problem import Instance, Solution
from ...rollouts import replay
from ...support.kernels import kernel
from ...support.memory import AHEAD, prefetch
from ...support.streams import checked_seed
from ..inputs import checked_labels, distinct_indices
from . import insertion as inserting
from .cycles import starting_at
from .distances import EUCLIDEAN, MATRIX, between, checked_geometry
from .mixed_points import mixed_points
from .places import PlaceProblem, checked_length, place_data, place_features


@dataclass(frozen=True)
class TourProblem(PlaceProblem):
    """An action picks the next city; the first picks the start. A solution lists each city once."""

    maximize = False
    objective_name = "length"

    @property
    def free_start(self) -> bool:
        return True

    def build(
        self,
        coordinates: Any = None,
        costs: Any = None,
        metric: str = "euclidean",
        labels: Sequence[Hashable] | None = None,
        display: Any = None,
    ) -> Instance:
        geometry, code = checked_geometry(coordinates, costs, metric, self.max_size)
        data = place_data(geometry, code, display)
        return Instance(self, len(geometry), data, labels=checked_labels(labels, len(geometry)))

    def prepare(self, batch: Arrays) -> None:
        batch.nodes = place_features(batch, batch.size)
        batch.worst = -1 - batch.size * batch.longest

    def set_out(self, batch: Arrays) -> Arrays:
        count = len(batch)
        return Arrays(
            mask=batch.present.copy(),
            context=np.zeros((count, 1), np.float32),  # the share of cities visited
            focus=np.full((count, 2), -1),  # the first city and the current one
            visited=np.zeros(count, np.int64),
        )

    def drive(self, batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
        _append(batch, state, actions)

    def check(self, instance: Instance, solution: Solution) -> float:
        tour = distinct_indices(solution, instance.size, "cities")
        if len(tour) < instance.size:
            raise InvalidSolution(f"the tour visits {len(tour)} of {instance.size} cities")
        return checked_length(instance, tour)

    def to_labels(self, instance: Instance, solution: Solution) -> Solution:
        """A tour is reported from the first city, which is usually the user's home."""
        if isinstance(solution, list) and 0 in solution and not self.is_variant:
            solution = starting_at(solution, 0)
        return super().to_labels(instance, solution)


@dataclass(frozen=True)
class TSP(TourProblem):
    """Symmetric distances, from points or from a matrix."""

    name = "tsp"
    retires_nodes = True
    generator_options = ("distribution", "rounding")
    action_options = ("insertion",)

    distribution: Literal["uniform", "clustered", "mixed"] = "uniform"
    rounding: Literal["file", "none"] = "file"
    """With `none`, the points of an EUC_2D or CEIL_2D file get exact distances."""
    insertion: bool = False
    """Whether a picked city joins the tour at its cheapest place, instead of at its end."""

    @property
    def free_start(self) -> bool:
        return not self.insertion

    def generate(self, rng: np.random.Generator, count: int, size: int) -> Arrays:
        if self.distribution == "uniform":
            # Two 32-bit coordinates from each draw, since drawing dominates a vector env's reset.
            bits = rng.integers(2**64, size=count * size, dtype=np.uint64).view(np.uint32)
            points = (bits * 2.0**-32).reshape(count, size, 2)
        elif self.distribution == "mixed":
            points = mixed_points(rng, count, size)
        else:
            centres = rng.random((count, max(2, round(size**0.5 / 2)), 2))
            chosen = rng.integers(centres.shape[1], size=(count, size, 1))
            points = rng.normal(np.take_along_axis(centres, chosen, axis=1), 0.05)
        return Arrays(geometry=points, metric=np.full(count, EUCLIDEAN))

    def test_instances(self, seed: int, count: int, size: int) -> list[Instance]:
        if self.distribution != "uniform":
            return super().test_instances(seed, count, size)
        # The legacy generator makes seed 1234 the test set of Kool et al. (2019).
        points = np.random.RandomState(checked_seed(seed)).uniform(size=(count, size, 2))
        return self.unstack(Arrays(geometry=points, metric=np.full(count, EUCLIDEAN)), size)

    def build(self, *args: Any, **kwargs: Any) -> Instance:
        instance = super().build(*args, **kwargs)
        costs = instance.data.geometry
        if instance.data.metric == MATRIX and (costs != costs.T).any():
            raise InputError("the costs are not symmetric, so this is an atsp instance")
        return instance

    def parts(self, instance: Instance, places: np.ndarray) -> Arrays:
        """A batch of smaller instances, each made of the points in one row of `places` (B, n)."""
        (count, size), data = places.shape, instance.data
        batch = Arrays(metric=np.full(count, data.metric), size=np.full(count, size))
        if data.metric == MATRIX:
            # A part may have to use a missing road, which then only counts as a very long one.
            very_long = size * getattr(data, "avoided", np.inf)
            costs = data.geometry[places[:, :, None], places[:, None]]
            batch.geometry = np.minimum(costs, very_long)
            batch.sketch = data.sketch[places]
        else:
            batch.geometry = data.geometry[places]
        return batch

    def sparse_edges(self, batch: Arrays) -> Arrays | None:
        return inserting.neighbour_graph(batch) if self.insertion else None

    def start(self, batch: Arrays) -> Arrays:
        return (
            inserting.start(batch, self.set_out(batch)) if self.insertion else super().start(batch)
        )

    def step(self, batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
        (inserting.step if self.insertion else super().step)(batch, state, actions)

    def solution(self, instance: Instance, actions: Sequence[int]) -> Solution:
        if not self.insertion:
            return list(actions)
        return inserting.tour_so_far(replay(instance, actions).state)

    def tidied(self, instance: Instance, solution: Solution) -> Solution:
        """Anticlockwise from the leftmost city."""
        if instance.data.metric == MATRIX:
            return solution
        x, y = instance.data.geometry[solution].T
        direction = -1 if x @ np.roll(y, -1) < y @ np.roll(x, -1) else 1
        return np.roll(solution[::direction], -x[::direction].argmin()).tolist()

    def actions(self, instance: Instance, solution: Solution) -> list[int]:
        """Insertion cannot build every tour: where no order is found, there are no actions."""
        if not self.insertion:
            return list(solution)
        metric, geometry = int(instance.data.metric), instance.data.geometry
        if metric == MATRIX:
            geometry = inserting.usable_costs(geometry)
        order = inserting.building_order(metric, geometry, solution)
        built = -replay(instance, order).state.total[0]
        return order if math.isclose(built, self.check(instance, solution)) else []


@kernel(inline="always")
def leg(metric: int, geometry: np.ndarray, own: Any, a: Any, b: Any) -> float:
    """A distance in row `own` of a batch. Slicing that row out would cost more than the step."""
    if metric == MATRIX:
        return geometry[own, a, b]
    xa, ya = geometry[own, a, 0], geometry[own, a, 1]
    return between(metric, xa, ya, geometry[own, b, 0], geometry[own, b, 1], a == b)


def _append(batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
    _step(
        batch.geometry, batch.metric, batch.size, state.instance, state.mask, state.context,
        state.focus, state.visited, state.reward, state.done, actions,
    )  # fmt: skip


@kernel(error_model="numpy", _nrt=False)
def _step(
    geometry: np.ndarray, metric: np.ndarray, size: np.ndarray, instance: np.ndarray,
    mask: np.ndarray, context: np.ndarray, focus: np.ndarray, visited: np.ndarray,
    reward: np.ndarray, done: np.ndarray, actions: np.ndarray,
) -> None:  # fmt: skip
    # Unsigned indices spare Numba its check for negative ones.
    for row in range(len(actions)):
        if row + AHEAD < len(actions):
            prefetch(geometry, instance[row + AHEAD], actions[row + AHEAD])
        if done[row]:
            continue
        own, city, count = np.uint64(instance[row]), np.uint64(actions[row]), visited[row] + 1
        if count == 1:
            focus[row, 0] = city
        else:
            reward[row] = -leg(metric[own], geometry, own, np.uint64(focus[row, 1]), city)
        focus[row, 1] = city
        mask[row, city] = False
        visited[row] = count
        context[row, 0] = np.float32(count) / np.float32(size[own])
        if count == size[own]:
            reward[row] -= leg(metric[own], geometry, own, city, np.uint64(focus[row, 0]))
            done[row] = True
