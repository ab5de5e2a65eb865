"""Simulated annealing for the heaviest independent set, or with `joined` the heaviest clique.

A move adds one node and drops the members that it clashes with. Both kinds of set are searched on
the graph as it is stored, so a sparse graph's complement is never built.
"""

import numpy as np

from ...problem import Instance
from ...support.kernels import kernel
from ..base import Budget
from ..watch import is_set, watched
from .cooling import accepts, cooling

HEAT = 0.35
"""The first temperature, over the mean weight."""


def anneal(
    instance: Instance, start: np.ndarray, joined: bool, budget: Budget, polishing: bool = False
) -> np.ndarray:
    """A set (n,) no lighter than `start` (n,), to which no node can be added."""
    data, rng = instance.data, np.random.default_rng(budget.seed)
    graph = data.offsets, data.neighbours, data.node_weights
    members, best = start.copy(), start.copy()
    hot = HEAT * data.node_weights.mean()
    sweep_cost = instance.size + int(data.offsets[-1]) // 100
    for temperatures in cooling(hot, instance.size, sweep_cost, budget, polishing):
        watched(budget, instance.size, _sweep, *graph, joined, members, best, temperatures, rng)
    return maximal(instance, best, joined)


def maximal(instance: Instance, members: np.ndarray, joined: bool) -> np.ndarray:
    """The set (n,) with whatever still fits, heaviest first: an episode ends when nothing does."""
    data = instance.data
    heaviest_first = np.argsort(-data.node_weights, kind="stable")
    return fill(data.offsets, data.neighbours, joined, members, heaviest_first)


def as_list(members: np.ndarray) -> list[int]:
    return np.flatnonzero(members).tolist()


@kernel()
def fill(
    offsets: np.ndarray, neighbours: np.ndarray, joined: bool, members: np.ndarray,
    order: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """The set (n,) with each node of `order` that fits in its turn."""
    members, count = members.copy(), members.sum()
    for node in order:
        if members[node]:
            continue
        touching = 0
        for other in neighbours[offsets[node] : offsets[node + 1]]:
            touching += members[other]
            if touching and not joined:
                break
        if touching == (count if joined else 0):
            members[node] = True
            count += 1
    return members


@kernel(nogil=True)
def _sweep(
    offsets: np.ndarray, neighbours: np.ndarray, weights: np.ndarray, joined: bool,
    members: np.ndarray, best: np.ndarray, temperatures: np.ndarray, rng: np.random.Generator,
    halt: np.ndarray,
) -> None:  # fmt: skip
    size = len(weights)
    touching = np.zeros(size)  # the weight of the members among each node's neighbours
    listed = np.empty(size, np.int64)  # the members; kept up only for a clique
    dropped = np.empty(size, np.int64)
    beside = np.full(size, -1)  # a node that this one is known to be a neighbour of
    count, total, record = 0, 0.0, 0.0
    for node in range(size):
        record += best[node] * weights[node]
        if members[node]:
            listed[count] = node
            count += 1
            total += weights[node]
            for entry in range(offsets[node], offsets[node + 1]):
                touching[neighbours[entry]] += weights[node]

    for temperature in temperatures:
        for node in range(size):
            if is_set(halt):
                break
            loss = total - touching[node] if joined else touching[node]
            if members[node] or not accepts(weights[node] - loss, temperature, rng):
                continue
            clashes = 0
            for entry in range(offsets[node], offsets[node + 1]):
                other = neighbours[entry]
                touching[other] += weights[node]
                if joined:
                    beside[other] = node
                elif members[other]:
                    dropped[clashes] = other
                    clashes += 1
            if joined:
                for place in range(count):
                    if beside[listed[place]] == node:
                        listed[place - clashes] = listed[place]
                    else:
                        dropped[clashes] = listed[place]
                        clashes += 1
                count += 1 - clashes
                listed[count - 1] = node
            members[node] = True
            total += weights[node]
            for place in range(clashes):
                other = dropped[place]
                members[other] = False
                total -= weights[other]
                for entry in range(offsets[other], offsets[other + 1]):
                    touching[neighbours[entry]] -= weights[other]
        if total > record:
            record = total
            for node in range(size):
                best[node] = members[node]
