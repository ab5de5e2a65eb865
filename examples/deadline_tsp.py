"""A variant of a built-in problem: TSP with a fine for each city that is reached too late."""

from dataclasses import dataclass

import numpy as np

import co_gym
from co_gym.problems import TSP


@dataclass(frozen=True)
class DeadlineTSP(TSP):
    """The clock starts at the tour's first city, and a unit of distance takes a unit of time."""

    name = "deadline-tsp"
    objective_name = "cost"

    deadline: float = 2.0
    fine: float = 0.2

    def prepare(self, batch):
        super().prepare(batch)
        batch.worst -= self.fine * batch.size

    def start(self, batch):
        state = super().start(batch)
        state.clock = np.zeros(len(batch))
        return state

    def step(self, batch, state, actions):
        rows = np.flatnonzero(~state.done)
        own, here = state.instance[rows], state.focus[rows, 1]
        legs = batch.geometry[own, actions[rows]] - batch.geometry[own, here]
        state.clock[rows] += np.linalg.norm(legs, axis=1) * (here >= 0)
        super().step(batch, state, actions)
        state.reward[rows] -= self.fine * (state.clock[rows] > self.deadline)

    def check(self, instance, solution):
        length = super().check(instance, solution)
        legs = np.linalg.norm(np.diff(instance.data.geometry[solution], axis=0), axis=1)
        return length + self.fine * (legs.cumsum() > self.deadline).sum()


def nearest_neighbour(instance):
    points, tour = instance.data.geometry, [0]
    while len(tour) < instance.size:
        distances = np.linalg.norm(points - points[tour[-1]], axis=1)
        distances[tour] = np.inf
        tour.append(int(distances.argmin()))
    return tour


co_gym.register(DeadlineTSP, heuristics={"nearest-neighbour": nearest_neighbour})
