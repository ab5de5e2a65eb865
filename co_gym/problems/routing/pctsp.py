"""The prize-collecting TSP, and its stochastic form: reach a quota of prize on a short round trip,
and pay a penalty for each customer left out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from ...arrays import Arrays
from ...errors import InputError, InvalidSolution
from ...problem import Instance, Solution
from ...support.kernels import kernel
from ..inputs import ROUNDING_ALLOWANCE, allowance, numbers
from .depot import (
    Sampler,
    checked_trip,
    customer_values,
    leaving_depot,
    prepare_places,
    ways_home,
    with_depot,
)
from .prize_tour import PrizeTourProblem, half_tour_length
from .tsp import leg


@dataclass(frozen=True)
class PCTSP(PrizeTourProblem):
    """The depot is legal once the quota is reached or every customer is visited, and the step to it
    pays the penalties.

    Data: `prizes` and `penalties` (n + 1,), and `quota`, less its rounding allowance.
    """

    name = "pctsp"
    maximize = False
    objective_name = "cost"

    paid: ClassVar[str] = "prizes"
    """The array of the data that counts towards the quota."""

    def draw_customers(self, points: np.ndarray, uniform: Sampler, integers: Sampler) -> Arrays:
        count, size = len(points), points.shape[1] - 1
        return Arrays(
            penalties=with_depot(uniform((count, size)) * (3 * half_tour_length(size) / size)),
            prizes=with_depot(uniform((count, size)) * (4 / size)),
            quota=np.full(count, 1 - ROUNDING_ALLOWANCE),
        )

    def build(self, prizes: Any, penalties: Any, quota: float, **places: Any) -> Instance:
        instance = self.build_places(**places)
        data = instance.data
        data.prizes = customer_values("prizes", prizes, instance)
        data.penalties = customer_values("penalties", penalties, instance)
        data.quota = np.asarray(numbers("quota", quota, (), low=0) * (1 - allowance(data.prizes)))
        return instance

    def prepare(self, batch: Arrays) -> None:
        features, penalties = prepare_places(batch, 2), batch.penalties[:, 1:]
        batch.top_prize = np.maximum(batch.prizes.max(axis=1), 1e-300)
        batch.all_prizes = np.maximum(batch.prizes.sum(axis=1), 1e-300)
        # A penalty is worth comparing with the usual distance between neighbours.
        spacing = ways_home(batch)[1] / np.sqrt(batch.size)
        features[:, :, 0] = batch.prizes[:, 1:] / batch.top_prize[:, None]
        features[:, :, 1] = penalties / (penalties + spacing[:, None])
        batch.worst = -1 - (batch.size + 1) * batch.longest - penalties.sum(axis=1)

    def set_out(self, batch: Arrays) -> Arrays:
        state = leaving_depot(batch)
        state.mask[:, 0] = batch.quota <= 0
        state.context[:, 0] = np.minimum(batch.quota, batch.all_prizes) / batch.all_prizes
        state.context[:, 1] = batch.quota / (batch.quota + batch.top_prize)
        state.collected = np.zeros(len(batch))
        state.visited = np.zeros(len(batch), np.int64)
        del state.waiting  # the mask says it all
        return state

    def drive(self, batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
        _step(
            batch.geometry, batch.metric, batch.size, getattr(batch, self.paid), batch.penalties,
            batch.quota, batch.top_prize, batch.all_prizes, state.instance, state.mask,
            state.context, state.focus, state.collected, state.visited, state.reward, state.done,
            actions,
        )  # fmt: skip

    def check(self, instance: Instance, solution: Solution) -> float:
        (customers, length), data = checked_trip(instance, solution), instance.data
        prize = getattr(data, self.paid)[customers].sum()
        if prize < data.quota and len(customers) < instance.size:
            raise InvalidSolution(f"the tour collects {prize:.11g}; the quota is {data.quota:.11g}")
        return length + float(np.delete(data.penalties, customers).sum())


@dataclass(frozen=True)
class SPCTSP(PCTSP):
    """PCTSP in which `prizes` are only expected. The quota counts `true_prizes` (n + 1,), and each
    of those reaches the observation only once it is collected."""

    name = "spctsp"
    hides_outcomes = True
    paid = "true_prizes"

    def draw_customers(self, points: np.ndarray, uniform: Sampler, integers: Sampler) -> Arrays:
        batch = super().draw_customers(points, uniform, integers)
        luck = with_depot(uniform((len(points), points.shape[1] - 1)))
        batch.true_prizes = 2 * luck * batch.prizes
        return batch

    def build(
        self, prizes: Any, penalties: Any, quota: float, true_prizes: Any = None, **places: Any
    ) -> Instance:
        if true_prizes is None:
            raise InputError("spctsp needs true_prizes, beside the expected prizes")
        instance = super().build(prizes, penalties, quota, **places)
        data = instance.data
        data.true_prizes = customer_values("true_prizes", true_prizes, instance)
        data.quota = np.asarray(float(quota) * (1 - allowance(data.true_prizes)))
        return instance

    def other_future(
        self, instance: Instance, actions: Sequence[int], rng: np.random.Generator
    ) -> Instance:
        data, visited = instance.data, list(actions)
        drawn = 2 * rng.random(len(data.prizes)) * data.prizes
        drawn[visited] = data.true_prizes[visited]
        return replace(instance, data=Arrays(**vars(data) | {"true_prizes": drawn}))


def clairvoyant(instance: Instance) -> Instance:
    """The PCTSP instance that a player of SPCTSP would face if it knew the true prizes."""
    data = Arrays(**vars(instance.data))
    data.prizes = vars(data).pop("true_prizes")
    return replace(instance, problem=PCTSP(), data=data)


@kernel(error_model="numpy")
def _step(
    geometry: np.ndarray, metric: np.ndarray, size: np.ndarray, prizes: np.ndarray,
    penalties: np.ndarray, quota: np.ndarray, top_prize: np.ndarray, all_prizes: np.ndarray,
    instance: np.ndarray, mask: np.ndarray, context: np.ndarray, focus: np.ndarray,
    collected: np.ndarray, visited: np.ndarray, reward: np.ndarray, done: np.ndarray,
    actions: np.ndarray,
) -> None:  # fmt: skip
    for row in range(len(actions)):
        if done[row]:
            continue
        own, stop = instance[row], actions[row]
        reward[row] = -leg(metric[own], geometry, own, focus[row, 1], stop)
        focus[row, 1] = stop
        if stop == 0:
            for place in range(1, mask.shape[1]):
                reward[row] -= mask[row, place] * penalties[own, place]
            done[row] = True
            continue
        mask[row, stop] = False
        collected[row] += prizes[own, stop]
        visited[row] += 1
        missing = max(quota[own] - collected[row], 0.0)
        mask[row, 0] = missing == 0 or visited[row] == size[own]
        context[row, 0] = min(missing, all_prizes[own]) / all_prizes[own]
        context[row, 1] = missing / (missing + top_prize[own])
