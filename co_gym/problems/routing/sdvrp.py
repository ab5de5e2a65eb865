"""Vehicle routing with split deliveries: a customer may be served by several routes."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import permutations, product

import numpy as np

from ...arrays import Arrays
from ...errors import InvalidSolution
from ...problem import Instance, Solution
from ...support.kernels import kernel
from .cvrp import CVRP, checked_routes, routes_of
from .tsp import leg


@dataclass(frozen=True)
class SDVRP(CVRP):
    """CVRP under the delivery rule of Kool et al. (2019): each visit delivers all that the customer
    still needs, or else all that the vehicle still has.

    The routes therefore fix the amounts, and their order matters.
    """

    name = "sdvrp"

    def set_out(self, batch: Arrays) -> Arrays:
        state = super().set_out(batch)
        state.room = batch.capacity.copy()
        state.needed = batch.demands.copy()
        state.marks = (
            (batch.demands / batch.capacity[:, None]).astype(np.float32)[:, :, None].copy()
        )
        return state

    def drive(self, batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
        _step(
            batch.geometry, batch.metric, batch.size, batch.capacity, batch.limit, state.instance,
            state.mask, state.context, state.focus, state.marks, state.waiting, state.needed,
            state.room, state.served, state.reward, state.done, actions,
        )  # fmt: skip

    def check(self, instance: Instance, solution: Solution) -> float:
        length = checked_routes(instance, solution)[2]
        capacity = float(instance.data.capacity)
        crumb = float(instance.data.limit) - capacity
        needs = dict(enumerate(instance.data.demands[1:].tolist(), 1))
        for number, route in enumerate(solution, 1):
            aboard = capacity
            for customer in route:
                if customer not in needs or (aboard <= crumb and needs[customer] > 0):
                    name = self.to_labels(instance, customer)
                    raise InvalidSolution(f"route {number} has nothing to deliver to {name!r}")
                if needs[customer] <= aboard + crumb:
                    aboard = max(aboard - needs.pop(customer), 0.0)
                else:
                    needs[customer] -= aboard
                    aboard = 0.0
        if needs:
            served = instance.size - len(needs)
            raise InvalidSolution(f"the routes serve {served} of {instance.size} customers in full")
        return length

    def candidates(self, instance: Instance) -> Iterable[Solution]:
        """Customers in the order of their last delivery. A route may end at a later one."""
        for order in permutations(range(1, instance.size + 1)):
            onward = [
                [[stop], [stop, 0], *([stop, later, 0] for later in order[position + 1 :])]
                for position, stop in enumerate(order[:-1])
            ]
            for pieces in product(*onward, [[order[-1]]]):
                yield routes_of([stop for piece in pieces for stop in piece])


def deliveries(instance: Instance, routes: Solution) -> list[list[float]]:
    """What each visit of each route delivers. Under CVRP's rules, that is the whole demand."""
    needed, limit = instance.data.demands.tolist(), float(instance.data.limit)
    capacity, amounts = float(instance.data.capacity), list[list[float]]()
    for route in routes:
        carried = 0.0
        amounts.append([])
        for customer in route:
            fits = carried + needed[customer] <= limit
            amounts[-1].append(part := needed[customer] if fits else max(0, capacity - carried))
            needed[customer] -= part
            carried += part
    return amounts


@kernel(error_model="numpy")
def _step(
    geometry: np.ndarray, metric: np.ndarray, size: np.ndarray, capacity: np.ndarray,
    limit: np.ndarray, instance: np.ndarray, mask: np.ndarray, context: np.ndarray,
    focus: np.ndarray, marks: np.ndarray, waiting: np.ndarray, needed: np.ndarray, room: np.ndarray,
    served: np.ndarray, reward: np.ndarray, done: np.ndarray, actions: np.ndarray,
) -> None:  # fmt: skip
    width = mask.shape[1]
    for row in range(len(actions)):
        if done[row]:
            continue
        own, stop = instance[row], actions[row]
        crumb = limit[own] - capacity[own]  # what rounding can leave behind
        reward[row] = -leg(metric[own], geometry, own, focus[row, 1], stop)
        focus[row, 1] = stop
        if stop == 0:
            room[row] = capacity[own]
            for place in range(width):
                mask[row, place] = waiting[row, place]
        else:
            finished = needed[row, stop] <= room[row] + crumb
            amount = needed[row, stop] if finished else room[row]
            needed[row, stop] -= amount
            room[row] = max(room[row] - amount, 0.0)
            marks[row, stop, 0] = needed[row, stop] / capacity[own]
            waiting[row, stop] = mask[row, stop] = not finished
            served[row] += finished
            mask[row, 0] = True
            if room[row] <= crumb:
                for place in range(width):
                    mask[row, place] &= needed[row, place] == 0
        context[row, 0] = room[row] / capacity[own]
        context[row, 1] = served[row] / size[own]
        if served[row] == size[own]:
            reward[row] -= leg(metric[own], geometry, own, stop, 0)
            done[row] = True
