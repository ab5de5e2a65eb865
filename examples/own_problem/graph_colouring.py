"""Graph colouring, added to co-gym from outside. Shapes: B instances, R rollouts, N nodes."""

from dataclasses import dataclass

import numpy as np

import co_gym


@dataclass(frozen=True)
class GraphColouring(co_gym.Problem):
    """An action gives a node the lowest colour that no neighbour has. Some order is optimal.
    A solution lists the nodes of each colour."""

    name = "graph-colouring"
    maximize = False
    objective_name = "colours"
    stores_matrix = True

    density: float = 0.5  # a field is an option

    def generate(self, rng, count, size):
        upper = np.triu(rng.random((count, size, size)) < self.density, 1)
        return co_gym.Arrays(adjacent=upper | upper.transpose(0, 2, 1))

    def structure(self, batch):
        return "edges"

    def edges(self, batch):
        return batch.adjacent.astype(np.float32)

    def prepare(self, batch):
        degrees = batch.adjacent.sum(axis=2) / batch.size[:, None]
        batch.nodes = degrees[:, :, None].astype(np.float32)
        batch.present = np.arange(degrees.shape[1]) < batch.size[:, None]
        batch.worst = -1.0 - batch.size

    def start(self, batch):
        return co_gym.Arrays(
            mask=batch.present.copy(),
            marks=np.zeros((*batch.present.shape, 2), np.float32),  # colour; saturation
            context=np.zeros((len(batch), 1), np.float32),  # colours used
            focus=np.full((len(batch), 1), -1),  # the node coloured last
            used=np.zeros(len(batch), np.int64),
            blocked=np.zeros_like(batch.adjacent),  # (B, node, colour)
        )

    def step(self, batch, state, actions):
        rows = np.flatnonzero(~state.done)
        own, node = state.instance[rows], actions[rows]
        colour = state.blocked[rows, node].argmin(axis=1)
        is_new = colour == state.used[rows]
        state.blocked[rows, :, colour] |= batch.adjacent[own, node]
        state.used[rows] += is_new
        state.mask[rows, node] = False
        state.reward[rows] = -1.0 * is_new
        state.done[rows] = ~state.mask[rows].any(axis=1)

        state.marks[rows, node, 0] = (colour + 1) / batch.size[own]
        state.marks[rows, :, 1] = state.blocked[rows].sum(axis=2) / state.used[rows, None]
        state.context[rows, 0] = state.used[rows] / batch.size[own]
        state.focus[rows, 0] = node

    def check(self, instance, solution):
        if sorted(node for group in solution for node in group) != list(range(instance.size)):
            raise co_gym.InvalidSolution("each node needs exactly one colour")
        if any(instance.data.adjacent[group][:, group].any() for group in solution):
            raise co_gym.InvalidSolution("two neighbours share a colour")
        return len(solution)

    def solution(self, instance, actions):
        colours = np.full(instance.size, -1)
        for node in actions:
            taken = set(colours[instance.data.adjacent[node]])
            colours[node] = min(set(range(instance.size)) - taken)
        return [np.flatnonzero(colours == one).tolist() for one in range(colours.max() + 1)]

    def actions(self, instance, solution):
        return [node for group in solution for node in group]

    def candidates(self, instance):
        for colours in np.ndindex(*[instance.size] * instance.size):
            yield [np.flatnonzero(np.equal(colours, one)).tolist() for one in set(colours)]


def largest_first(instance):
    degrees = instance.data.adjacent.sum(axis=1)
    return instance.problem.solution(instance, np.argsort(-degrees, kind="stable"))


co_gym.register(GraphColouring, heuristics={"largest-first": largest_first})
