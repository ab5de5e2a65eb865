"""TSP and ATSP by Helsgaun's LKH-3, through the optional package elkai.

LKH is for non-commercial use only, and so is elkai. It holds the GIL and cannot be interrupted, so
it runs in a process of its own. It writes each better tour to a file, so killing it loses none.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ...problem import Instance
from ...problems.routing.cycles import starting_at
from ...problems.routing.distances import ATT, CEILING, EUCLIDEAN, ROUNDED, distance_matrix
from ...support.child_process import Child
from ...support.extras import missing_extra
from ..base import Answer, Budget, Classical
from ..spare_processes import SpareProcesses, alarm_after
from ..watch import OUT_OF_TIME
from .construction import quick_order
from .precision import is_whole
from .stand_ins import avoided_cost

MAX_SIZE = 5000
LONGEST = 2e6
"""LKH multiplies costs by 100 and holds them in 32 bits, so they are scaled to at most this."""
AVOIDED_FACTOR = 50
"""A road to avoid costs LKH this many times the longest other one, which leaves those digits."""
GRACE_SECONDS = 0.1
"""LKH reads its clock only between trials, and it counts CPU time."""
_PLANE = {EUCLIDEAN: "EUC_2D", ROUNDED: "EUC_2D", CEILING: "CEIL_2D", ATT: "ATT"}

_idle = SpareProcesses(partial(Child, f"{__package__}.lkh_inside", light=True))


def needing_elkai(run: Callable[[Instance, Budget], Answer]) -> Classical:
    return Classical(run, MAX_SIZE, refusal=_missing)


def _missing(_: Instance) -> str | None:
    advice = missing_extra("elkai")
    return advice and f"LKH, which is for non-commercial use only, comes with elkai; {advice}"


def lkh_tour(instance: Instance, budget: Budget) -> Answer:
    """One run, of as many trials as there are cities."""
    found = [*range(instance.size)] if instance.size < 3 else _solved(instance, budget)
    if isinstance(found, list):
        return Answer(starting_at(found, 0))
    quick = quick_order(int(instance.data.metric), instance.data.geometry)
    return Answer(starting_at(quick.tolist(), 0), reason=found)


def _solved(instance: Instance, budget: Budget) -> list[int] | str:
    """A tour, or why there is none."""
    if budget.spent:
        return OUT_OF_TIME
    head, rows = _tsplib(instance)
    with TemporaryDirectory() as folder:
        latest = Path(folder) / "latest.tour"
        settings = {
            "PROBLEM_FILE": ":stdin:",
            "OUTPUT_TOUR_FILE": latest,
            "TRACE_LEVEL": 0,
            "RUNS": 1,
            "SEED": budget.seed % (2**31 - 1) + 1,  # it takes 0 for the time of day
            "MAX_TRIALS": instance.size,
            "TOTAL_TIME_LIMIT": budget.left,
            "INITIAL_PERIOD": 100,  # the default ascent takes seconds on 1,000 cities
            "CANDIDATE_SET_TYPE": "DELAUNAY" if "NODE_COORD_SECTION" in head else "ALPHA",
        }
        parameters = "".join(f"{name} = {value}\n" for name, value in settings.items())
        reply = _reply((parameters, head, rows), budget)
        if isinstance(reply, str):
            with suppress(OSError, ValueError, IndexError):
                written = latest.read_text().split("TOUR_SECTION")[1].split("-1")[0].split()
                reply = [*map(int, written)] if len(written) == instance.size else reply
    if isinstance(reply, list) and sorted(reply) == [*range(1, instance.size + 1)]:
        return [city - 1 for city in reply]
    if budget.spent:
        return OUT_OF_TIME
    why = f" ({reply})" if isinstance(reply, str) else ""
    return f"LKH gave no tour{why}, so a simpler rule built this one"


def _reply(request: tuple[str, str, np.ndarray], budget: Budget) -> list[int] | str:
    try:
        child = _idle.take()
    except ChildProcessError as error:
        return f"it {error}"
    alarm = alarm_after(budget, GRACE_SECONDS, child.kill)
    try:
        alarm.start()
        reply = child.ask(request)
    except BaseException as error:  # Ctrl-C too
        child.close()
        if not isinstance(error, ChildProcessError):
            raise
        return f"it {error}"
    finally:
        alarm.cancel()
    alarm.join()
    if isinstance(reply, str) or budget.spent:  # the alarm may have gone off
        child.close()
    else:
        _idle.append(child)
    return reply


def _tsplib(instance: Instance) -> tuple[str, np.ndarray]:
    """The head of a TSPLIB file with whole costs, and the rows of numbers that follow it."""
    metric, geometry, size = int(instance.data.metric), instance.data.geometry, instance.size
    if metric in _PLANE:
        points, kind = geometry - geometry.min(axis=0), _PLANE[metric]
        if metric == EUCLIDEAN or points.max() > LONGEST:
            points, kind = points / (points.max() or 1) * LONGEST, "EUC_2D"
        head = f"TYPE : TSP\nDIMENSION : {size}\nEDGE_WEIGHT_TYPE : {kind}\nNODE_COORD_SECTION"
        return head, np.rec.fromarrays([np.arange(1, size + 1), *points.T]).view(np.ndarray)

    given = distance_matrix(metric, geometry)
    np.fill_diagonal(given, given[0, 1])
    costs = given - given.min()
    ordinary = costs.max(where=given < avoided_cost(instance), initial=0)
    costs = np.minimum(costs, AVOIDED_FACTOR * ordinary or 1)
    if costs.max() > LONGEST or not is_whole(costs):
        costs = costs / costs.max() * LONGEST
    head = (
        f"TYPE : {'TSP' if (costs == costs.T).all() else 'ATSP'}\nDIMENSION : {size}\n"
        "EDGE_WEIGHT_TYPE : EXPLICIT\nEDGE_WEIGHT_FORMAT : FULL_MATRIX\nEDGE_WEIGHT_SECTION"
    )
    return head, np.rint(costs).astype(np.int32)
