"""The best possible policy for online matching, by a stochastic DP over the sets of free slots.

Let V(S, t) be the weight still to be expected with the slots S free and the share t of the day
left. An arrival takes the slot whose weight most exceeds V(S, t) − V(S − slot, t), if any does, and
dV/dt is that surplus, summed over the types at their rates. A set is a number, with a bit a slot.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ...arrays import Arrays
from ...errors import InputError
from ...problem import Instance
from ...support.kernels import kernel
from ..agent_names import PRETRAINED, agents_module
from ..base import Answer, Budget, Classical, Request
from ..oracles.base import Valuation, Values
from .matching_rules import THRESHOLD, Following, Rule, best_surplus

MAX_SLOTS = 16
MAX_VALUES, MAX_WORK = 8_000_000, 3e9
"""A value and its slope take 16 bytes. Work is the values times the pairs that fit."""
LEAST_STEPS = 16
TABLE_SHARE, LEAST_SECONDS = 0.7, 0.05
"""Of the default solver's time: the most for the table, and the least for the agent."""
OUT_OF_TIME = "time ran out before the DP's table was full, so `threshold` played"


class Table:
    """V and its slope, by the classical Runge-Kutta method. Steps are shortest near the day's end,
    where V bends most."""

    def __init__(self, weights: np.ndarray, rates: np.ndarray) -> None:
        self.weights, self.rates, self.steps = weights, rates, _steps(weights, rates)
        self.times = np.linspace(0, 1, self.steps + 1) ** 2
        self.values, self.slopes = np.zeros((2, self.steps + 1, 1 << weights.shape[1]))
        self.slopes[0], self.filled = _slope(weights, rates, self.values[0]), 0

    def fill(self, budget: Budget | None = None) -> bool:
        """False if time runs out. Another call goes on from there."""
        while self.filled < self.steps:
            if budget is not None and budget.spent:
                return False
            at, model = self.filled, (self.weights, self.rates)
            span, value = self.times[at + 1] - self.times[at], self.values[at]
            second = _slope(*model, value + span / 2 * self.slopes[at])
            third = _slope(*model, value + span / 2 * second)
            fourth = _slope(*model, value + span * third)
            value = value + span / 6 * (self.slopes[at] + 2 * (second + third) + fourth)
            self.values[at + 1], self.slopes[at + 1] = value, _slope(*model, value)
            self.filled += 1
        return True

    def after(self, free: np.ndarray, left: float) -> np.ndarray:
        """(1 + n,): V as things are, and then without each slot. Between steps it is a cubic."""
        bits = free << np.arange(len(free))
        sets, at = bits.sum() - np.append(0, bits), min(int(self.steps * left**0.5), self.steps - 1)
        span = self.times[at + 1] - self.times[at]
        x = (left - self.times[at]) / span
        values, slopes = self.values[at : at + 2, sets], span * self.slopes[at : at + 2, sets]
        rise = x * x * (3 - 2 * x) * (values[1] - values[0])
        return values[0] + rise + x * (1 - x) * ((1 - x) * slopes[0] - x * slopes[1])


def table_of(instance: Instance) -> Table:
    return _table(instance.data.weights.tobytes(), instance.data.rates.tobytes())


@lru_cache(maxsize=1)  # a user's days share their slots and types
def _table(weights: bytes, rates: bytes) -> Table:
    own = np.frombuffer(rates).copy()
    return Table(np.frombuffer(weights).reshape(len(own), -1).copy(), own)


def too_large(instance: Instance) -> str | None:
    weights, rates = instance.data.weights, instance.data.rates
    if instance.size > MAX_SLOTS:
        return f"it has {instance.size:,} slots, and the DP takes up to {MAX_SLOTS}"
    values = _steps(weights, rates) << instance.size
    if values > MAX_VALUES or values * np.count_nonzero(weights) > MAX_WORK:
        return (
            f"{rates.sum():,.0f} arrivals a day of {len(rates):,} types are too many for the DP "
            f"at {instance.size} slots"
        )
    return None


def _best_rule(instance: Instance, budget: Budget | None) -> Rule:
    table = table_of(instance)
    table.fill()

    def rule(offered: np.ndarray, kind: int, free: np.ndarray, left: float) -> int:
        values = table.after(free, left)
        return best_surplus(offered, values[0] - values[1:])

    return rule


class _BestPolicy(Following):
    def __call__(self, instance: Instance, budget: Budget) -> Answer:
        table = table_of(instance)
        if not table.fill(budget):
            return replace(THRESHOLD.run(instance, budget), reason=OUT_OF_TIME)
        expected = f"this is the best policy, which expects {table.values[-1, -1]:,.5g} a day"
        return replace(super().__call__(instance, budget), reason=expected)


def default(instance: Instance, budget: Budget) -> Answer:
    """The best policy where it can be had, and otherwise the shipped agent."""
    if not too_large(instance) and table_of(instance).fill(budget.share(TABLE_SHARE)):
        return replace(STOCHASTIC_DP.run(instance, budget), method="stochastic-dp")
    agent = agents_module("loading").load(PRETRAINED)
    (answer,) = agent.answers([instance], Request(max(budget.left, LEAST_SECONDS)))
    return replace(answer, method=PRETRAINED)


def _expected_values(instance: Instance) -> Values:
    if reason := too_large(instance):
        raise InputError(f"the oracle cannot take this instance: {reason}")
    table, data = table_of(instance), instance.data
    table.fill()

    def values(actions: Sequence[int], state: Arrays) -> np.ndarray:
        weights = np.append(0, data.weights[data.types[len(actions)]])
        return weights + table.after(state.free[0], state.left[0])

    return values


STOCHASTIC_DP = Classical(_BestPolicy(_best_rule, heeds_time=False), MAX_SLOTS, refusal=too_large)
ORACLE = Valuation(_expected_values, MAX_SLOTS, expected=True)


def _steps(weights: np.ndarray, rates: np.ndarray) -> int:
    """The longest then holds fewer than two arrivals, which keeps the method stable."""
    return LEAST_STEPS + int(rates[weights.any(axis=1)].sum())


@kernel(nogil=True, fastmath=True)
def _slope(weights: np.ndarray, rates: np.ndarray, values: np.ndarray) -> np.ndarray:
    """dV/dt (2ⁿ,), in blocks of sets that fit the processor's cache."""
    slope, width = np.zeros(len(values)), min(len(values), 256)
    costs, best = np.empty((weights.shape[1], width)), np.empty(width)
    for first in range(0, len(values), width):
        block = slope[first : first + width]
        for slot in range(weights.shape[1]):
            for at in range(width):
                own, without = np.uint64(first + at), np.uint64((first + at) & ~(1 << slot))
                costs[slot, at] = values[own] - values[without] if own != without else 1e300
        for kind in range(len(rates)):
            best[:] = 0
            for slot in range(weights.shape[1]):
                weight = weights[kind, slot]
                if weight > 0:
                    for at in range(width):
                        best[at] = max(best[at], weight - costs[slot, at])
            for at in range(width):
                block[at] += rates[kind] * best[at]
    return slope
