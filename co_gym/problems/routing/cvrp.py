"""Capacitated vehicle routing: serve every customer once, on round trips of limited load."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, permutations, product
from typing import Any, Literal

import numpy as np

from ...arrays import Arrays
from ...errors import InputError, InvalidSolution
from ...problem import Instance, Problem, Solution
from ...support.kernels import kernel
from ...support.memory import AHEAD, prefetch
from ..inputs import allowance, flat_indices, numbers
from .depot import (
    DepotProblem,
    Sampler,
    check_customers,
    customer_values,
    leaving_depot,
    prepare_places,
    with_depot,
)
from .distances import leg_lengths
from .mixed_points import mixed_points
from .places import checked_length
from .tsp import leg

LARGEST_DEMAND = 9
CAPACITIES = {1: 10, 10: 20, 20: 30, 50: 40, 100: 50, 200: 80, 500: 100, 1000: 250}
"""By size, and interpolated in between. From 10 to 100 they are those of Kool et al. (2019)."""

Routes = list[list[int]]


@dataclass(frozen=True)
class CVRP(DepotProblem):
    """An action drives to a customer whose demand fits, or to the depot to reload. The step to the
    last customer includes the way home. The number of routes is free.

    Data: `demands` (n + 1,), `capacity`, and `limit`, the capacity with its rounding allowance.
    A solution is a list of routes, each a list of customers.
    """

    name = "cvrp"
    maximize = False
    objective_name = "length"
    place_arrays = ("demands",)
    generator_options = ("capacity", "distribution", "rounding")

    capacity: float | None = None
    """By default a file's own; that of generated instances grows with the size."""
    distribution: Literal["uniform", "mixed"] = "uniform"
    """With `mixed`, points take many shapes, and each instance has a capacity of its own."""
    rounding: Literal["file", "none"] = "file"
    """With `none`, the points of an EUC_2D or CEIL_2D file get exact distances."""

    def __post_init__(self) -> None:
        if self.capacity is not None and numbers("capacity", self.capacity, ()) <= 0:
            raise InputError(f"capacity must be above 0, not {self.capacity:g}")

    def generate(self, rng: np.random.Generator, count: int, size: int) -> Arrays:
        batch = super().generate(rng, count, size)
        if self.distribution == "mixed":
            batch.geometry = mixed_points(rng, count, size + 1)
            if self.capacity is None:
                factors = np.exp(rng.uniform(-0.8, 1, count) * rng.integers(2, size=count))
                batch.capacity = np.maximum(LARGEST_DEMAND, (batch.capacity * factors).round())
                batch.limit = batch.capacity.copy()
        return batch

    def test_instances(self, seed: int, count: int, size: int) -> list[Instance]:
        published = self.distribution == "uniform"
        return (DepotProblem if published else Problem).test_instances(self, seed, count, size)

    def draw_customers(self, points: np.ndarray, uniform: Sampler, integers: Sampler) -> Arrays:
        count, size = len(points), points.shape[1] - 1
        if self.capacity is not None and self.capacity < LARGEST_DEMAND:
            raise InputError(f"capacity must be {LARGEST_DEMAND} or more, the largest demand drawn")
        usual = round(float(np.interp(size, list(CAPACITIES), list(CAPACITIES.values()))))
        capacity = np.full(count, float(self.capacity or usual))
        demands = with_depot(integers(1, LARGEST_DEMAND + 1, (count, size)))
        return Arrays(demands=demands, capacity=capacity, limit=capacity.copy())

    def build(self, demands: Any, capacity: float, **places: Any) -> Instance:
        instance = self.build_places(**places)
        data = instance.data
        data.demands = customer_values("demands", demands, instance)
        data.capacity = numbers("capacity", capacity, ())
        if data.capacity <= 0:
            raise InputError(f"capacity must be above 0, not {data.capacity:g}")
        data.limit = np.asarray(data.capacity * (1 + allowance(data.demands)))
        for customer in np.flatnonzero(data.demands > data.capacity):
            raise InputError(
                f"customer {self.to_labels(instance, customer)!r} has a demand of "
                f"{data.demands[customer]:.15g}, above the capacity of {data.capacity:.15g}"
            )
        return instance

    def prepare(self, batch: Arrays) -> None:
        prepare_places(batch, 1)[:, :, 0] = batch.demands[:, 1:] / batch.capacity[:, None]
        batch.heaviest = batch.demands.max(axis=1)
        # Even with split deliveries each route finishes a customer, so there are at most 3n legs.
        batch.worst = -1 - 3 * batch.size * batch.longest

    def set_out(self, batch: Arrays) -> Arrays:
        state = leaving_depot(batch)
        state.context[:, 0] = 1  # the share of the capacity left; then that of customers served
        state.room = batch.limit.copy()
        state.served = np.zeros(len(batch), np.int64)
        return state

    def drive(self, batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
        _step(
            batch.geometry, batch.metric, batch.size, batch.demands, batch.limit, batch.heaviest,
            state.instance, state.mask, state.context, state.focus, state.waiting, state.room,
            state.served, state.reward, state.done, actions,
        )  # fmt: skip

    def check(self, instance: Instance, solution: Solution) -> float:
        (stops, owners, length), data = checked_routes(instance, solution), instance.data
        loads = np.bincount(owners, data.demands[stops])
        for number in np.flatnonzero(loads > data.limit):
            raise InvalidSolution(
                f"route {number + 1} carries {loads[number]:.15g}; "
                f"the capacity is {data.capacity:.15g}"
            )
        check_each_served_once(instance, stops)
        return length

    def solution(self, instance: Instance, actions: Sequence[int]) -> Solution:
        return routes_of(actions)

    def actions(self, instance: Instance, solution: Solution) -> list[int]:
        return stops_of(solution)

    def candidates(self, instance: Instance) -> Iterable[Solution]:
        return all_routes(instance.size)


def routes_of(stops: Iterable[int]) -> Routes:
    """Cut a sequence of stops at the depot."""
    return [list(run) for away, run in groupby(stops, bool) if away]


def stops_of(routes: Routes) -> list[int]:
    """The routes in a row, with the depot between them."""
    return [stop for route in routes if len(route) for stop in (0, *route)][1:]


def all_routes(size: int) -> Iterable[Routes]:
    for order in permutations(range(1, size + 1)):
        for pieces in product(*([[stop], [stop, 0]] for stop in order[:-1]), [order[-1:]]):
            yield routes_of([stop for piece in pieces for stop in piece])


def check_each_served_once(instance: Instance, stops: np.ndarray) -> None:
    visits = np.bincount(stops, minlength=1)
    if visits.max() > 1:
        raise InvalidSolution("the solution repeats customers")
    if visits.sum() < instance.size:
        raise InvalidSolution(f"the routes serve {visits.sum()} of {instance.size} customers")


def checked_visits(instance: Instance, solution: Solution) -> tuple[np.ndarray, np.ndarray]:
    """The customer and the route number of each visit."""
    lists = (list, tuple, np.ndarray)
    if not isinstance(solution, lists) or not all(isinstance(one, lists) for one in solution):
        raise InvalidSolution("a solution is a list of routes, each a list of customers")
    # All are checked at once, since there may be as many routes as customers.
    stops = flat_indices(list(chain.from_iterable(solution)), "customers")
    owners = np.arange(len(solution)).repeat(list(map(len, solution)))
    check_customers(instance, stops)
    if not np.diff(np.sort(owners * (instance.size + 1) + stops)).all():
        raise InvalidSolution("the solution repeats customers")
    return stops, owners


def checked_routes(instance: Instance, solution: Solution) -> tuple[np.ndarray, np.ndarray, float]:
    """The same, and the length of all routes."""
    stops, owners = checked_visits(instance, solution)
    driven = np.zeros(len(stops) + len(solution), np.int64)
    driven[np.arange(len(stops)) + owners] = stops
    checked_length(instance, driven)
    legs = leg_lengths(
        int(instance.data.metric), instance.data.geometry, np.roll(driven, 1), driven
    )
    lengths = np.bincount(np.cumsum(np.roll(driven, 1) == 0), legs)
    return stops, owners, float(sum(lengths.tolist()))


@kernel(error_model="numpy", _nrt=False)
def _step(
    geometry: np.ndarray, metric: np.ndarray, size: np.ndarray, demands: np.ndarray,
    limit: np.ndarray, heaviest: np.ndarray, instance: np.ndarray, mask: np.ndarray,
    context: np.ndarray, focus: np.ndarray, waiting: np.ndarray, room: np.ndarray,
    served: np.ndarray, reward: np.ndarray, done: np.ndarray, actions: np.ndarray,
) -> None:  # fmt: skip
    width = mask.shape[1]
    for row in range(len(actions)):
        if row + AHEAD < len(actions):
            prefetch(geometry, instance[row + AHEAD], actions[row + AHEAD])
            prefetch(demands, instance[row + AHEAD], actions[row + AHEAD])
        if done[row]:
            continue
        own, stop = np.uint64(instance[row]), np.uint64(actions[row])  # spares checks of the sign
        reward[row] = -leg(metric[own], geometry, own, focus[row, 1], actions[row])
        focus[row, 1] = stop
        if stop == 0:
            free = limit[own]
            for place in range(width):
                mask[row, place] = waiting[row, place]
        else:
            free = room[row] - demands[own, stop]
            waiting[row, stop] = mask[row, stop] = False
            mask[row, 0] = True
            served[row] += 1
            if free < heaviest[own]:
                for place in range(width):
                    mask[row, place] &= demands[own, place] <= free
        room[row] = free
        context[row, 0] = free / limit[own]
        context[row, 1] = served[row] / size[own]
        if served[row] == size[own]:
            reward[row] -= leg(metric[own], geometry, own, actions[row], 0)
            done[row] = True
