"""Set cover by greedy choice, by local search with element weights, and by HiGHS."""

import heapq

import numpy as np

from ...problem import Instance
from ...support.kernels import kernel
from ...support.pauses import paused
from ...support.streams import stream
from ..base import Answer, Budget
from ..bounds import whole_above
from ..proofs import CheckedModel

MAX_SIZE = 20_000
STEPS_A_SET, MOST_STEPS = 100, 1_000_000
ROUND_STEPS, ROUND_WORK, MOST_ROUNDS = 50_000, 50_000_000, 20
"""The clock is read between rounds. Work counts the memberships visited, which bounds a round on
dense instances."""
SETS_COMPARED = 100
"""A large cover offers only this many of its sets for each removal."""

Links = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def greedy(instance: Instance, budget: Budget) -> Answer:
    """Chvátal's rule: take the set with the lowest cost per uncovered element."""
    return Answer(_greedy(_links(instance), instance.data.costs))


def weighting_search(instance: Instance, budget: Budget) -> Answer:
    """Swap sets while staying cheaper than the best cover. Elements gain weight while they are
    uncovered, which pushes the search out of local optima."""
    links, costs, rng = _links(instance), instance.data.costs, stream(budget.seed, "solving")
    best = _minimal(instance, _greedy(links, costs))
    weights = np.ones(instance.data.elements, np.int64)
    steps = min(STEPS_A_SET * instance.size, MOST_STEPS)
    for _ in range(MOST_ROUNDS):
        if steps == 0 or budget.spent:
            break
        found, taken = _search(links, costs, best, weights, rng.random(min(steps, ROUND_STEPS)))
        best = min(best, _minimal(instance, found), key=lambda chosen: costs[chosen].sum())
        steps -= taken
    return Answer(np.flatnonzero(best).tolist())


def exact(instance: Instance, budget: Budget) -> Answer:
    with paused():
        from scipy.sparse import csr_array
    data, size = instance.data, instance.size
    start = weighting_search(instance, budget.share(0.25)).solution
    known = np.isin(np.arange(size), start or [])
    holders = data.element_sets[: data.element_starts[-1]]
    model = CheckedModel(data.costs)
    rows = np.ones(len(holders)), holders, data.element_starts
    model.add_rows(csr_array(rows, shape=(int(data.elements), size)), lower=1)
    model.make_integer()
    outcome = model.solve(budget, known)
    assert outcome.values is not None  # it had a start
    chosen = _minimal(instance, np.flatnonzero(outcome.values))
    # Each element must pay at least the lowest cost per element among its sets.
    shares = data.costs / np.maximum(np.diff(data.set_starts), 1)
    paid = np.minimum.reduceat(shares[holders], data.element_starts[:-1]).sum()
    bound = max(whole_above(float(paid), data.costs), outcome.bound or 0.0, 0.0)
    return Answer(np.flatnonzero(chosen).tolist(), outcome.proved, bound, reason=outcome.reason)


def _links(instance: Instance) -> Links:
    data = instance.data
    return data.set_starts, data.set_elements, data.element_starts, data.element_sets


def _minimal(instance: Instance, cover: np.ndarray | list[int]) -> np.ndarray:
    """A cover as a mask (n,), without its needless sets, so that it can be played in any order."""
    chosen = np.isin(np.arange(instance.size), cover)
    return _prune(_links(instance), chosen, np.argsort(-instance.data.costs, kind="stable"))


@kernel()
def _prune(links: Links, chosen: np.ndarray, order: np.ndarray) -> np.ndarray:
    set_starts, set_elements, element_starts, _ = links
    covers = np.zeros(len(element_starts) - 1, np.int64)
    for one in order:
        for element in set_elements[set_starts[one] : set_starts[one + 1]]:
            covers[element] += chosen[one]
    for one in order:
        members, needed = set_elements[set_starts[one] : set_starts[one + 1]], False
        for element in members:
            needed |= covers[element] == 1
        if chosen[one] and not needed:
            chosen[one] = False
            for element in members:
                covers[element] -= 1
    return chosen


@kernel()
def _greedy(links: Links, costs: np.ndarray) -> list[int]:
    set_starts, set_elements, element_starts, element_sets = links
    gains, covered = set_starts[1:] - set_starts[:-1], np.zeros(len(element_starts) - 1, np.bool_)
    heap = [(costs[one] / gains[one], one) for one in range(len(costs)) if gains[one]]
    heapq.heapify(heap)
    picked = []
    while heap:
        price, one = heapq.heappop(heap)
        if gains[one] == 0:
            continue
        if costs[one] / gains[one] > price:  # stale: prices only rise
            heapq.heappush(heap, (costs[one] / gains[one], one))
            continue
        picked.append(one)
        for element in set_elements[set_starts[one] : set_starts[one + 1]]:
            if not covered[element]:
                covered[element] = True
                for other in element_sets[element_starts[element] : element_starts[element + 1]]:
                    gains[other] -= 1
    return picked


@kernel(error_model="numpy")
def _search(
    links: Links, costs: np.ndarray, start: np.ndarray, weights: np.ndarray, draws: np.ndarray
) -> tuple[np.ndarray, int]:
    """One step for each of `draws`, from the cover `start` (n,). Returns the best cover's sets and
    the steps taken. A set's score is the weight that adding it would cover, or that removing it
    would uncover."""
    set_starts, set_elements, element_starts, element_sets = links
    size, count = len(costs), len(weights)
    worth = 1 / np.maximum(costs, 1e-100)
    scores, moved = np.zeros(size, np.int64), np.full(size, -2)
    # With one covering set, the XOR of them all names it.
    covers, sole = np.zeros(count, np.int64), np.zeros(count, np.int64)
    chosen, bare, places = np.empty(size, np.int64), np.arange(count), np.arange(count)
    chosen_count, bare_count, cost, work, cursor = 0, count, 0.0, 0, 0

    def credit(element: int, amount: int) -> int:
        for entry in range(element_starts[element], element_starts[element + 1]):
            scores[element_sets[entry]] += amount
        return element_starts[element + 1] - element_starts[element]

    def toggle(one: int, change: int, bare_count: int) -> tuple[int, int]:
        """Add a set or, with a `change` of -1, remove it. Its own score stays the same."""
        own_score, work = scores[one], set_starts[one + 1] - set_starts[one]
        for entry in range(set_starts[one], set_starts[one + 1]):
            element = set_elements[entry]
            others = covers[element] - (change < 0)
            if others == 1:
                other = sole[element] ^ one if change < 0 else sole[element]
                scores[other] -= change * weights[element]
            elif others == 0:
                work += credit(element, -change * weights[element])
                if change < 0:
                    bare[bare_count], places[element] = element, bare_count
                else:
                    last = bare[bare_count - 1]
                    bare[places[element]], places[last] = last, places[element]
                bare_count -= change
            covers[element] += change
            sole[element] ^= one
        scores[one] = own_score
        return bare_count, work

    def better(one: int, rival: int, sign: int) -> bool:
        """By score per cost, and then by which has waited longer."""
        if rival < 0:
            return True
        lead = sign * (scores[one] * worth[one] - scores[rival] * worth[rival])
        return lead > 0 or (lead == 0 and moved[one] < moved[rival])

    for element in range(count):
        credit(element, weights[element])
    for one in range(size):
        if start[one]:
            bare_count, _ = toggle(one, 1, bare_count)
            chosen[chosen_count], chosen_count, cost = one, chosen_count + 1, cost + costs[one]
    best, target, added = chosen[:chosen_count].copy(), cost * (1 - 1e-9), -1

    for step, draw in enumerate(draws):
        while chosen_count and (cost >= target or bare_count == 0):
            if bare_count == 0 and cost < target:
                best, target = chosen[:chosen_count].copy(), cost * (1 - 1e-9)
            worst, place = -1, cursor % chosen_count
            for _ in range(min(chosen_count, SETS_COMPARED)):
                cursor = cursor + 1 if cursor + 1 < chosen_count else 0
                if chosen[cursor] != added and better(chosen[cursor], worst, -1):
                    worst, place = chosen[cursor], cursor
            one, chosen_count = chosen[place], chosen_count - 1
            chosen[place], moved[one], cost = chosen[chosen_count], step, cost - costs[one]
            bare_count, visited = toggle(one, -1, bare_count)
            work += visited
        for place in range(bare_count):
            weights[bare[place]] += 1
            work += credit(bare[place], 1)
        element, added = bare[int(draw * bare_count)], -1
        for entry in range(element_starts[element], element_starts[element + 1]):
            one = element_sets[entry]
            if moved[one] < step and better(one, added, 1):
                added = one
        if added < 0:
            added = element_sets[element_starts[element]]
        chosen[chosen_count], chosen_count, moved[added] = added, chosen_count + 1, step
        cost += costs[added]
        bare_count, visited = toggle(added, 1, bare_count)
        work += visited
        if work > ROUND_WORK:
            return best, step + 1
    return best, len(draws)
