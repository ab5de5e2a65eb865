"""CVRPLIB `.sol` files. They count customers from 1 and skip the depot, whatever their ids."""

import re

from ..problem import Instance, Solution
from ..problems.routing.sdvrp import SDVRP
from .base import SolutionFormat, Source

_ROUTE = re.compile(r"route\s*#?\s*\d*\s*:(.*)", re.IGNORECASE)
_DAMAGED_ROUTE = re.compile(r"\d|route\b", re.IGNORECASE)


def _read(source: Source, instance: Instance) -> Solution:
    """Other lines, such as `Cost`, are passed over: the checker finds the cost itself."""
    routes, seen = [], set()
    for line, text in source.lines():
        if match := _ROUTE.fullmatch(text):
            tokens = match[1].split()
            route = [source.whole(token, line, "a customer", 1, instance.size) for token in tokens]
            for customer in route:
                if customer in seen and not isinstance(instance.problem, SDVRP):
                    raise source.error(f"customer {customer} is visited twice", line)
                seen.add(customer)
            routes.append(route)
        elif _DAMAGED_ROUTE.match(text):
            raise source.error(f"expected 'Route #k: c1 c2 ...', not {text[:40]!r}", line)
    if not routes:
        raise source.error("found no line of the form 'Route #k: c1 c2 ...'")
    return instance.problem.to_labels(instance, [route for route in routes if route])


def _write(instance: Instance, solution: Solution, length: float) -> str:
    routes = instance.problem.from_labels(instance, solution)
    lines = [
        f"Route #{number}: {' '.join(map(str, route))}" for number, route in enumerate(routes, 1)
    ]
    return "\n".join([*lines, f"Cost {length}"]) + "\n"


SOL = SolutionFormat(_read, _write)
