"""Integer programs by greedy choice, and by tabu search that crosses in and out of feasibility."""

import numpy as np

from ...problem import Instance, Solution
from ...problems.logic.bipartite import entry_rows
from ...problems.logic.bound_propagation import Program, Ranges, narrow
from ...problems.logic.integer_program import actions_to, broken_rows, pairs_of, values_of
from ...rollouts import Rollouts
from ...support.kernels import kernel
from ..base import Answer, Budget
from .reduced_gains import reduced_gains
from .rounds import MOST_WORK, add, discard, new_set, rounds

WORK_PER_ENTRY = 4000
SAMPLES = 60
"""Variables to compare for one move, where there are more."""
PATIENCE = (2000, 200, 20)
"""Moves without a new best before going back to it; rounds take these in turn. Long walks suit
small programs, and short ones large programs, where a long walk spoils more than it mends."""
TRUST = (0.85, 0.6)
"""How far rounds go by reduced gains instead of plain ones, also in turn."""
PRICING_STEPS = 200
PRICE_GROWTH, WORTH_GROWTH, LEAST_PRICE = 1.01, 1.03, 0.6
TENURE = 8
SECONDS_TO_LIST = 4e-6
"""For each variable: the time that is kept for listing the solution and its actions."""


def greedy(instance: Instance, budget: Budget) -> Answer:
    """Fix each variable at the better end of its range, in the order of objective per use of the
    rows, and propagate. On a user's model it can run into a dead end."""
    opening = Rollouts.of([instance])
    values = _greedy_values(instance, opening)
    return answer_of(opening, values if is_feasible(instance, values) else None)


def tabu_search(instance: Instance, budget: Budget) -> Answer:
    rollouts = Rollouts.of([instance])
    if rollouts.state.conflict[0]:
        return Answer(None, proved=True)
    return answer_of(rollouts, searched_values(instance, rollouts, budget))


def polish(instance: Instance, solution: Solution, budget: Budget) -> Solution:
    values = _improved(instance, Rollouts.of([instance]), values_of(instance, solution), budget)
    return solution if values is None else pairs_of(values)


def searched_values(instance: Instance, opening: Rollouts, budget: Budget) -> np.ndarray | None:
    """The tabu search's best point (n,), from an opening state that is no dead end."""
    return _improved(instance, opening, _greedy_values(instance, opening), budget)


def answer_of(opening: Rollouts, values: np.ndarray | None) -> Answer:
    """With its actions, so that a large program is not prepared again. This uses `opening` up."""
    if values is None:
        return Answer(None)
    return Answer(pairs_of(values), actions=actions_to(opening, np.arange(len(values)), values))


def is_feasible(instance: Instance, values: np.ndarray) -> bool:
    """Whether the checker accepts these whole values (n,)."""
    within = (instance.data.lower <= values) & (values <= instance.data.upper)
    return bool(within.all()) and not len(broken_rows(instance, values)[0])


def _greedy_values(instance: Instance, rollouts: Rollouts) -> np.ndarray:
    data, batch, state = instance.data, rollouts.batch, rollouts.state.take(np.zeros(1, np.int64))
    use = _row_use(Program.of(batch))
    order = np.argsort(-np.abs(data.costs) / np.maximum(use, 1e-30), kind="stable")
    if not state.conflict[0]:
        _fix_in_order(Program.of(batch), Ranges.of(state), order)
    return state.low[0]


def _improved(
    instance: Instance, rollouts: Rollouts, values: np.ndarray, budget: Budget
) -> np.ndarray | None:
    best = values.copy() if is_feasible(instance, values) else None
    budget = Budget(budget.left - SECONDS_TO_LIST * instance.size, budget.seed)
    if budget.spent:
        return best
    data, rng = instance.data, np.random.default_rng(budget.seed)
    # The unit of a row's price makes its typical coefficient worth a typical cost.
    sums = np.bincount(entry_rows(data.starts), np.abs(data.coefficients), len(data.allowance))
    units = (np.abs(data.costs).mean() or 1.0) * np.diff(data.starts) / np.maximum(sums, 1e-30)
    program, low, high = Program.of(rollouts.batch), rollouts.state.low[0], rollouts.state.high[0]
    steps = min(PRICING_STEPS, MOST_WORK // (10 * max(len(data.variables), len(units)) + 1))
    gains, reduced = program.gains[0], reduced_gains(program, low, high, units, steps)
    for turn, work in enumerate(rounds(len(data.variables), WORK_PER_ENTRY, budget)):
        merits = gains + TRUST[turn % len(TRUST)] * (reduced - gains)
        patience = PATIENCE[turn % len(PATIENCE)]
        _search(program, low, high, units, merits, values, work, patience, rng)
        best = values.copy() if is_feasible(instance, values) else best
    return best


@kernel()
def _row_use(program: Program) -> np.ndarray:
    """(n,): the sum of each variable's coefficients, as shares of their rows' spans."""
    use = np.zeros(program.size[0])
    for row in range(program.row_count[0]):
        span = max(program.spans[0, row], 1e-9)
        for entry in range(program.starts[0, row], program.starts[0, row + 1]):
            use[program.variables[0, entry]] += abs(program.coefficients[0, entry]) / span
    return use


@kernel()
def _fix_in_order(program: Program, ranges: Ranges, order: np.ndarray) -> None:
    only = np.int64(0)  # for a literal, Numba would compile `narrow` again
    for variable in order:
        low, high = ranges.low[0, variable], ranges.high[0, variable]
        value = high if program.gains[0, variable] > 0 else low
        if low < high and not narrow(program, ranges, only, only, variable, value, value):
            return


@kernel(nogil=True, error_model="numpy")
def _search(
    program: Program, low: np.ndarray, high: np.ndarray, units: np.ndarray, merits: np.ndarray,
    best: np.ndarray, work: int, patience: int, rng: np.random.Generator,
) -> None:  # fmt: skip
    """Improve `best` (n,) in place; while nothing feasible is known, it holds the last point.

    From a feasible point a move improves the objective, and from any other it repairs one violated
    row. Moves are ranked by `merits` (n,) less priced violation. A row's price grows while it is
    violated, and the worth of the merits while none is.
    """
    starts, variables, factors = program.starts[0], program.variables[0], program.coefficients[0]
    use_starts, use_rows = program.use_starts[0], program.use_rows[0]
    use_factors, gains = program.use_coefficients[0], program.gains[0]
    floors = program.row_lower[0] - program.allowance[0]
    ceilings = program.row_upper[0] + program.allowance[0]
    size, count = len(best), len(units)
    values, activity, prices = np.zeros(size), np.zeros(count), np.zeros(count)
    barred = np.zeros((size, 2), np.int64)  # until when each variable may not fall, and not rise
    violated, changed = new_set(count), new_set(size)

    def excess(row: int, level: float) -> float:
        return max(level - ceilings[row], floors[row] - level, 0.0)

    def move(variable: int, step: float) -> float:
        values[variable] += step
        add(changed, variable)
        for use in range(use_starts[variable], use_starts[variable + 1]):
            row = use_rows[use]
            activity[row] += use_factors[use] * step
            if excess(row, activity[row]) > 0:
                add(violated, row)
            else:
                discard(violated, row)
        return gains[variable] * step

    def score(variable: int, step: float, worth: float) -> float:
        total = worth * merits[variable] * step
        for use in range(use_starts[variable], use_starts[variable + 1]):
            row = use_rows[use]
            added = excess(row, activity[row] + use_factors[use] * step)
            added -= excess(row, activity[row])
            total -= max(prices[row], LEAST_PRICE * worth) * units[row] * added
        return total

    def free_run(variable: int, direction: float) -> float:
        """How far the variable can go before it breaks a row."""
        run = np.inf
        for use in range(use_starts[variable], use_starts[variable + 1]):
            row, rate = use_rows[use], use_factors[use] * direction
            run = min(run, ((ceilings[row] if rate > 0 else floors[row]) - activity[row]) / rate)
        return np.floor(run)

    gain, record, worth, found_at, turn = 0.0, -np.inf, 1.0, 0, 0
    for variable in range(size):
        gain += move(variable, best[variable])
    while True:
        turn += 1
        improved = violated[-1] == 0 and gain > record
        if improved or (record > -np.inf and turn - found_at > patience):
            while changed[-1]:
                variable = changed[0]
                if improved:
                    best[variable] = values[variable]
                else:
                    move(variable, best[variable] - values[variable])
                discard(changed, variable)
            gain = record = gain if improved else record
            found_at = turn
        if work <= 0:
            break

        target, first, length, wanted = -1, 0, size, 0.0
        if violated[-1]:
            target = violated[int(rng.random() * violated[-1])]
            first, length = starts[target], starts[target + 1] - starts[target]
            wanted = min(max(activity[target], floors[target]), ceilings[target]) - activity[target]
            prices[target] = max(prices[target], LEAST_PRICE * worth) * PRICE_GROWTH
        else:
            worth *= WORTH_GROWTH
        if worth > 1e100 or (target >= 0 and prices[target] > 1e100):
            worth = max(worth * 1e-100, 1e-100)
            for row in range(count):
                prices[row] *= 1e-100

        chosen, chosen_step, top = -1, 0.0, -np.inf
        for place in range(min(length, SAMPLES)):
            entry = first + (int(rng.random() * length) if length > SAMPLES else place)
            variable = entry if target < 0 else variables[entry]
            direction = np.sign(gains[variable] if target < 0 else wanted * factors[entry])
            room = high[variable] - values[variable]
            if direction < 0:
                room = values[variable] - low[variable]
            work -= 1
            if direction == 0 or room < 1 or barred[variable, int(direction > 0)] > turn:
                continue
            far = 1.0
            if room > 1 and target < 0:
                far = min(max(free_run(variable, direction), 1.0), room)
            elif room > 1:
                far = min(np.ceil(abs(wanted / factors[entry])), room)
            for option in range(1 + (far > 1)):
                step = direction * (1.0 if option else far)
                merit = score(variable, step, worth)
                work -= use_starts[variable + 1] - use_starts[variable]
                if merit > top:
                    chosen, chosen_step, top = variable, step, merit
        work -= 1
        if chosen >= 0:
            gain += move(chosen, chosen_step)
            barred[chosen, int(chosen_step < 0)] = turn + 2 + int(rng.random() * TENURE)
    if record == -np.inf:
        for variable in range(size):
            best[variable] = values[variable]
