"""What the problems with a depot share: their places, their test sets and their first state.

`size` counts customers. The depot is node row 0 and customer c is row c, in the data, in the
actions and in solutions.
"""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Arrays
from ...errors import InputError, InvalidSolution, whole_number
from ...problem import Instance, Problem
from ...support.kernels import kernel
from ...support.streams import checked_seed
from ..inputs import MAX_EXACT, checked_labels, distinct_indices, numbers
from .distances import EUCLIDEAN, MATRIX, checked_geometry
from .places import PlaceProblem, checked_length, place_data, place_features, shows_matrix
from .tsp import leg

KOOL_COUNT, KOOL_SIZE = 10_000, 100
"""Kool et al. (2019) draw each field for this many instances at once, at sizes up to this."""


Sampler = Callable[..., np.ndarray]


@dataclass(frozen=True)
class DepotProblem(PlaceProblem):
    vocabulary = 1

    @abstractmethod
    def draw_customers(self, points: np.ndarray, uniform: Sampler, integers: Sampler) -> Arrays:
        """The arrays that go with `points` (B, n + 1, 2), drawn in the order of Kool et al."""

    def generate(self, rng: np.random.Generator, count: int, size: int) -> Arrays:
        return self._batch(rng.random((count, size + 1, 2)), rng.random, rng.integers)

    def test_instances(self, seed: int, count: int, size: int) -> list[Instance]:
        if size > KOOL_SIZE:
            return super().test_instances(seed, count, size)
        # The legacy generator makes seed 1234 the published test set.
        legacy, instances = np.random.RandomState(checked_seed(seed)), []
        for done in range(0, count, KOOL_COUNT):
            points = np.hstack([legacy.random((KOOL_COUNT, rows, 2)) for rows in (1, size)])
            batch = self._batch(points, legacy.random, legacy.randint)
            instances += self.unstack(batch.take(np.arange(min(KOOL_COUNT, count - done))), size)
        return instances

    def _batch(self, points: np.ndarray, uniform: Sampler, integers: Sampler) -> Arrays:
        batch = self.draw_customers(points, uniform, integers)
        batch.geometry, batch.metric = points, np.full(len(points), EUCLIDEAN)
        return batch

    def build_places(self, *args: Any, **kwargs: Any) -> Instance:
        return instance_of_places(self, *args, **kwargs)


def instance_of_places(
    problem: Problem,
    coordinates: Any = None,
    costs: Any = None,
    metric: str = "euclidean",
    labels: Sequence[Hashable] | None = None,
    display: Any = None,
) -> Instance:
    """An instance that holds only its places so far. The depot comes first in each array."""
    geometry, code = checked_geometry(coordinates, costs, metric, problem.max_size + 1)
    size = whole_number("the number of customers", len(geometry) - 1, 1, problem.max_size)
    if code == MATRIX and geometry.min() < 0:
        raise InputError(f"costs must be 0 or more, not {geometry.min():g}")
    data = place_data(geometry, code, display)
    return Instance(problem, size, data, labels=checked_labels(labels, size + 1))


def prepare_places(batch: Arrays, features: int) -> np.ndarray:
    """Add `present`, `longest` (B,), which no distance exceeds, and `nodes`.

    Returns the view (B, N, features) of `nodes` that is left for the customers' own features.
    Those are 0 or more, so the -1 in the depot's row tells it apart.
    """
    places = place_features(batch, batch.size + 1)
    width = places.shape[2]
    batch.nodes = np.empty((*batch.present.shape, width + features), np.float32)
    for column in range(width):  # NumPy is slow at copying along so short an axis
        batch.nodes[:, :, column] = places[:, :, column]
    batch.nodes[:, 0, width:] = -1
    return batch.nodes[:, 1:, width:]


def leaving_depot(batch: Arrays) -> Arrays:
    """A first state in which every customer is `waiting`, and legal."""
    waiting = batch.present.copy()
    waiting[:, 0] = False
    return Arrays(
        mask=waiting.copy(),
        context=np.zeros((len(batch), 2), np.float32),
        focus=np.zeros((len(batch), 2), np.int64),  # the depot and the current place
        waiting=waiting,
    )


def ways_home(batch: Arrays) -> tuple[np.ndarray, np.ndarray]:
    """Each place's distance to the depot (B, N), and the length (B,) that observations show as 1:
    the side of the unit square, or a matrix's `unit`."""
    ordinary = getattr(batch, "ordinary", batch.longest)
    home, side = _ways_home(batch.metric, batch.geometry, batch.nodes, batch.size, ordinary)
    return home, np.maximum(batch.unit if shows_matrix(batch) else side, 1e-300)


def with_depot(values: np.ndarray) -> np.ndarray:
    """Customers' values (B, n) as float64 (B, n + 1), with 0 for the depot."""
    padded = np.zeros((len(values), values.shape[1] + 1))
    padded[:, 1:] = values
    return padded


def customer_values(name: str, values: Any, instance: Instance) -> np.ndarray:
    """A user's array of one amount a place, checked."""
    amounts = numbers(name, values, (None,), low=0)
    if len(amounts) != instance.size + 1 or amounts[0] != 0:
        raise InputError(
            f"{name} must be {instance.size + 1} numbers: 0 for the depot, then the rest"
        )
    if amounts.sum() >= MAX_EXACT:
        raise InputError(f"{name} must add up to less than 2^53")
    return amounts


def check_customers(instance: Instance, stops: np.ndarray) -> None:
    if ((stops < 0) | (stops > instance.size)).any():
        raise InvalidSolution("the solution names customers that the instance does not have")
    if not stops.all():
        raise InvalidSolution("a solution lists customers only, and leaves the depot out")


def checked_trip(instance: Instance, trip: Any) -> tuple[np.ndarray, float]:
    """The customers of one round trip from the depot, and its length."""
    customers = distinct_indices(trip, instance.size + 1, "customers")
    check_customers(instance, customers)
    return customers, checked_length(instance, np.append(customers, 0))


@kernel(error_model="numpy")
def _ways_home(
    metric: np.ndarray, geometry: np.ndarray, nodes: np.ndarray, size: np.ndarray,
    ordinary: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    home, side = np.zeros(nodes.shape[:2]), np.empty(len(nodes))
    for row in range(len(nodes)):
        real = shown = 0.0
        for place in range(1, size[row] + 1):
            home[row, place] = leg(metric[row], geometry, row, place, 0)
            if metric[row] == MATRIX and home[row, place] > ordinary[row]:
                continue
            x, y = nodes[row, place, 0] - nodes[row, 0, 0], nodes[row, place, 1] - nodes[row, 0, 1]
            real += home[row, place]
            shown += np.sqrt(x * x + y * y)
        side[row] = real / shown if shown > 0 else 0.0
    return home, side
