"""An integer program exactly: by enumeration where it is tiny, and otherwise by HiGHS.

HiGHS sees loosened rows in place of those that it would get wrong. Where its optimum then breaks a
true row, that point is cut off or its range is split, and HiGHS runs again.
"""

import heapq
import math
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from ...arrays import Arrays
from ...problem import Instance
from ...problems.logic.bipartite import sparse_matrix
from ...problems.logic.integer_program import broken_rows
from ...problems.logic.program_data import ROUNDING_ALLOWANCE, SUM_ERROR
from ...rollouts import Rollouts
from ..base import Answer, Budget
from ..bounds import TOO_FINE, can_prove, rounding_blur
from ..milp import Model, Outcome
from ..proofs import INCONSISTENT, CheckedModel, worth_trying
from .program_enumeration import enumerate_points, halvings
from .program_search import answer_of, is_feasible, searched_values
from .safe_rows import Rows, safe_rows

TRIAL_HALVINGS, TRIAL_WORK = 16, 10_000_000
"""Enumeration comes first where so few halvings fix every variable."""
LAST_WORK = 5_000_000_000
"""It also comes last, for longer, where HiGHS can give no proof."""
MOST_RUNS = 300
RAW_SECONDS = 5.0
"""The most seconds for HiGHS on rows that may make it hang."""
LARGEST_RANGE = 2.0**30
BADLY_SCALED = "the constraints need more digits than HiGHS can be trusted with for a proof"
WIDE_RANGES = "the variables' ranges are too wide for a proof by HiGHS; tighten their bounds"
BARELY_MET = "a constraint is met only to within rounding error; tighten the variables' bounds"


class Box(NamedTuple):
    """A part of the search that is still open."""

    bound: float
    number: int
    low: np.ndarray
    high: np.ndarray
    cuts: list[Rows]


def exact(instance: Instance, budget: Budget) -> Answer:
    opening = Rollouts.of([instance])
    if opening.state.conflict[0]:
        return Answer(None, proved=True)
    search = _Search(instance, opening, searched_values(instance, opening, budget.share(0.25)))
    if halvings(opening) <= TRIAL_HALVINGS:
        search.enumerate(Budget(), TRIAL_WORK)  # milliseconds, so it need not watch the clock
    if search.boxes and not budget.spent:
        search.by_highs(budget)
    if search.boxes and search.reason and not budget.spent:
        search.enumerate(budget, LAST_WORK)
    return search.answer(opening)


class _Search:
    """Minimises `losses @ x`. There is a proof once no box is left."""

    def __init__(self, instance: Instance, opening: Rollouts, known: np.ndarray | None) -> None:
        self.instance, self.best, self.reason = instance, known, ""
        self.losses = -instance.data.sense * instance.data.costs
        self.low, self.high = opening.state.low[0], opening.state.high[0]
        self.numbers = count()
        self.boxes = [Box(-math.inf, next(self.numbers), self.low, self.high, [])]

    def answer(self, opening: Rollouts) -> Answer:
        data, found = self.instance.data, answer_of(opening, self.best)
        if not self.boxes and (self.best is None or _plainly_feasible(self.instance, self.best)):
            return replace(found, proved=True)
        least = min([self._loss(self.best), *(box.bound for box in self.boxes)])
        bound = float(data.offset - data.sense * least) if math.isfinite(least) else None
        return replace(found, bound=bound, reason=self.reason if self.boxes else BARELY_MET)

    def enumerate(self, budget: Budget, work: float) -> None:
        """A better point narrows the ranges, which may leave sums fine enough for a proof."""
        for _ in range(2):
            rollouts = self._narrowed(self.low, self.high)
            low, high = rollouts.state.low[0], rollouts.state.high[0]
            found, finished = enumerate_points(rollouts, self.best, budget, work)
            self._offer(found)
            losses = self.losses * (low < high)
            total = float(np.abs(losses) @ np.maximum(np.abs(low), np.abs(high)))
            if finished and (self.best is None or can_prove(losses, rounding_blur(losses, total))):
                self.boxes = []
            if not finished or not self.boxes:
                return
        self.reason = TOO_FINE

    def by_highs(self, budget: Budget) -> None:
        for run in range(MOST_RUNS):
            box = heapq.heappop(self.boxes)
            state = self._narrowed(box.low, box.high).state
            if not state.conflict[0]:
                box = box._replace(low=state.low[0], high=state.high[0])
                outcome = self._relaxed(box, budget)
                box = box._replace(bound=max(box.bound, _bound_of(outcome)))
                accepted = self._offer(outcome.values)
                if not outcome.proved and (accepted or outcome.values is None or budget.spent):
                    self.reason = outcome.reason or self.reason
                    self.boxes.append(box)
                    return
                if outcome.values is not None and not accepted:
                    if run == 0:  # half of the time is kept for enumeration
                        budget, self.reason = budget.share(0.5), BADLY_SCALED
                        self._offer(self._unchecked(box, min(budget.left / 2, RAW_SECONDS)))
                    self.boxes += self._parts(box, outcome.values)
            self.boxes = sorted(one for one in self.boxes if one.bound < self._loss(self.best))
            if not self.boxes or budget.spent:
                return

    def _relaxed(self, box: Box, budget: Budget) -> Outcome:
        model = CheckedModel(self.losses, box.low, box.high)
        for rows in (*safe_rows(self.instance, box.low, box.high), *box.cuts):
            model.add_rows(*rows)
        model.make_integer()
        outcome = model.solve(budget, self._start(box))
        if (np.maximum(-model.lower, model.upper)[box.low < box.high] > LARGEST_RANGE).any():
            return Outcome(outcome.values, False, None, WIDE_RANGES)
        return outcome

    def _unchecked(self, box: Box, seconds: float) -> np.ndarray | None:
        """HiGHS on the rows as they are. Its claims are worthless there, but not its points."""
        data, model = self.instance.data, Model(self.losses, box.low, box.high)
        model.highs.setOptionValue("presolve", "off")
        model.highs.setOptionValue("mip_feasibility_tolerance", 1e-10)
        model.add_rows(sparse_matrix(self.instance), data.row_lower, data.row_upper)
        model.make_integer()
        values = model.solve(Budget(seconds), self._start(box)).values
        return None if values is None else values.round()

    def _parts(self, box: Box, point: np.ndarray) -> list[Box]:
        """Boxes that hold all the solutions in `box`, and not `point`, which breaks a row."""
        data, (broken, activity) = self.instance.data, broken_rows(self.instance, point)
        if not len(broken) or ((point < box.low) | (point > box.high)).any():
            self.reason = INCONSISTENT
            return [box]
        row = sparse_matrix(self.instance)[broken[:1]].toarray()[0]
        # The way in which each variable would have to move to mend the row, if it has room
        ways = np.sign(row) * (-1 if activity[broken[0]] > data.row_upper[broken[0]] else 1)
        ways *= np.where(ways > 0, point < box.high, point > box.low)
        if not ways.any():
            return []
        if (point == np.where(ways > 0, box.low, box.high))[ways != 0].all():
            cut = Rows(ways[None], ways @ point + 1, np.inf)  # one of them must move
            return [box._replace(cuts=[*box.cuts, cut])]
        variable, parts = np.argmax(np.abs(row) * (box.low < box.high)), []
        value = point[variable]
        for ends in (box.low[variable], value - 1), (value, value), (value + 1, box.high[variable]):
            low, high = box.low.copy(), box.high.copy()
            low[variable], high[variable] = ends
            if ends[0] <= ends[1]:
                parts.append(Box(box.bound, next(self.numbers), low, high, box.cuts))
        return parts

    def _narrowed(self, low: np.ndarray, high: np.ndarray) -> Rollouts:
        """The opening state within these bounds, less what cannot match the best point."""
        if self.best is not None:
            least, most = worth_trying(self.losses, self.low, self.high, self.best)
            low, high = np.maximum(low, least), np.minimum(high, most)
        data = Arrays(**vars(self.instance.data) | {"lower": low, "upper": high})
        return Rollouts.of([replace(self.instance, data=data)])

    def _start(self, box: Box) -> np.ndarray | None:
        best = self.best
        return best if best is not None and ((box.low <= best) & (best <= box.high)).all() else None

    def _offer(self, point: np.ndarray | None) -> bool:
        """Keep the point if it is the best so far, and say whether it is a solution."""
        if point is None or not is_feasible(self.instance, point):
            return False
        if self.best is None or math.fsum((self.losses * (point - self.best)).tolist()) < 0:
            self.best = point
        return True

    def _loss(self, point: np.ndarray | None) -> float:
        return math.inf if point is None else math.fsum((self.losses * point).tolist())


def _bound_of(outcome: Outcome) -> float:
    return -math.inf if outcome.bound is None else outcome.bound


def _plainly_feasible(instance: Instance, point: np.ndarray) -> bool:
    """The checker allows a real row the rounding error of its largest possible terms, which can be
    far more than that of the terms at `point`."""
    data, matrix = instance.data, sparse_matrix(instance)
    activity, sizes = matrix @ point, abs(matrix) @ np.abs(point)
    excess = np.maximum(activity - data.row_upper, data.row_lower - activity)
    return bool((excess <= ROUNDING_ALLOWANCE + SUM_ERROR * sizes).all())
