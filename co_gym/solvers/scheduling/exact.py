"""Proofs for shops, and the default solver, which tries for one only where it has a chance."""

import math
from dataclasses import replace

import numpy as np

from ...problem import Instance
from ...support.extras import missing_extra
from ...support.pauses import paused
from ..agent_names import PRETRAINED, agents_module
from ..automatic import SECONDS
from ..base import Answer, Budget, Request
from ..watch import QUICK_SIZE, watched
from .branch_and_bound import branch_and_bound
from .cp_sat import by_cp_sat, is_modelled_exactly
from .floor import Floor, Schedule, floor_of, schedule_of
from .lower_bound import concluded, good_enough, lower_bound
from .rules import best_rule
from .tabu import searched

MAX_SIZE, MAX_OPTIONS = 200, 10_000
MOST_BRANCHED, NODES_BEFORE_CP_SAT = 64, 100_000
"""Our own search takes this many operations. Where CP-SAT can follow, it gives way soon."""
TINY, NODES_BEFORE_TABU = 25, 1000
"""A shop of this many operations is often proved at once, before tabu search is even compiled."""
HOPEFUL_OPERATIONS = 160
"""CP-SAT often proves a shop of this many in the default time, and of twice as many in 16 times
that. An option beyond an operation's first counts half."""
AGENT_OPERATIONS = 700
"""From about this many, tabu search gets further from the shipped agent's schedule than from a
rule's, most of all where the jobs flow one way."""
AGENT_STEP_SECONDS, AGENT_SLOT_SECONDS = 2e-5, 6e-8
"""Roughly what the agent takes for an operation, and for each action that it considers there."""
WARM_UP_SHARE, PROOF_SHARE = 0.2, 0.85
ROUNDED = "CP-SAT takes whole numbers, and these durations have too many digits for a proof"


def too_many_options(instance: Instance) -> str | None:
    if (options := int(instance.data.option_starts[-1])) > MAX_OPTIONS:
        counted = "counting each once for every machine that can do it"
        return f"it has {options:,} operations, {counted}, and the limit is {MAX_OPTIONS:,}"
    return None


def exact(instance: Instance, budget: Budget) -> Answer:
    attempt = _Attempt(instance, budget)
    attempt.prove(budget)
    if missing_extra("ortools"):
        attempt.search(budget)
    return replace(attempt.answer(), method=None)


def default(instance: Instance, given: Budget) -> Answer:
    budget = given if given.chosen else Budget(SECONDS, given.seed)
    attempt = _Attempt(instance, budget)
    effort = (len(attempt.floor.jobs) + len(attempt.floor.durations)) / 2
    if effort <= HOPEFUL_OPERATIONS * (budget.left / SECONDS) ** 0.25:
        attempt.prove(budget.share(PROOF_SHARE))
    elif effort >= AGENT_OPERATIONS:
        attempt.ask_the_agent(budget)
    attempt.search(budget, tireless=True)
    return attempt.answer()


class _Attempt:
    """The best schedule and the best bound so far, in ticks."""

    def __init__(self, instance: Instance, budget: Budget) -> None:
        self.instance, self.rng = instance, np.random.default_rng(budget.seed)
        self.floor: Floor = floor_of(instance)
        self.bound, self.best = lower_bound(self.floor), best_rule(self.floor, budget, self.rng)
        self.method = self.searcher = "tabu-search"
        self.reason = ""

    @property
    def is_open(self) -> bool:
        return self.best.makespan > good_enough(self.floor, self.bound)

    def search(self, budget: Budget, tireless: bool = False) -> None:
        if self.is_open:
            found = searched(self.floor, self.best, self.bound, budget, self.rng, tireless)
            if found.makespan < self.best.makespan:
                self.best, self.method = found, self.searcher

    def ask_the_agent(self, budget: Budget) -> None:
        slots = len(self.instance.data.slot_jobs)
        needed = len(self.floor.jobs) * (AGENT_STEP_SECONDS + AGENT_SLOT_SECONDS * slots)
        if not self.is_open or needed > budget.left:
            return
        with paused():
            agent = agents_module("loading").load(PRETRAINED)
        (answer,) = agent.answers([self.instance], Request(max(budget.left, needed)))
        start = schedule_of(self.instance, answer.solution)
        found = searched(self.floor, start, self.bound, Budget(0), self.rng)  # only to measure it
        if found.makespan < self.best.makespan:
            self.best = found
            self.method = self.searcher = f"{PRETRAINED}+polish"

    def prove(self, budget: Budget) -> None:
        if self.is_open and len(self.floor.jobs) <= TINY:
            self._branch(budget, NODES_BEFORE_TABU)
        self.search(budget.at_most())
        missing = missing_extra("ortools")
        if not is_modelled_exactly(self.floor, self.best.makespan):
            self.reason = ROUNDED
        elif missing:
            self.reason = f"a proof needs CP-SAT, but {missing}"
        if self.is_open and len(self.floor.jobs) <= MOST_BRANCHED:
            self._branch(budget.share(0.5), math.inf if self.reason else NODES_BEFORE_CP_SAT)
        if not missing:
            self.search(budget.share(WARM_UP_SHARE))
        if not missing and self.is_open and not budget.spent:
            found, self.bound = by_cp_sat(self.floor, self.best, self.bound, budget)
            improved, self.best = found.makespan < self.best.makespan, found
            self.method = "exact" if improved or not self.is_open else self.method

    def _branch(self, budget: Budget, nodes: float) -> None:
        order, options = self.best.order.copy(), self.best.options.copy()
        size = 0 if nodes < math.inf else QUICK_SIZE + 1
        makespan, ended = watched(
            budget, size, branch_and_bound, self.floor, order, options, self.best.makespan,
            float(nodes),
        )  # fmt: skip
        self.best = Schedule(order, options, makespan)
        if ended:
            self.bound, self.method = makespan, "exact"

    def answer(self) -> Answer:
        answer = concluded(self.instance, self.floor, self.best, self.bound, self.reason)
        return replace(answer, method=self.method)
