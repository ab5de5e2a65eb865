"""The schedule that the searches by simulated annealing share."""

from collections.abc import Iterator

from ..base import Budget

LEAST_STAGES = 20


def cooling(
    first: float, last: float, rounds: int, at_once: int, budget: Budget
) -> Iterator[tuple[float, int]]:
    """Stages of a temperature and a number of rounds, about `rounds` in all.

    If time is short, stages are skipped, so that the search still ends cold.
    """
    stages = max(LEAST_STAGES, -(-rounds // at_once))
    stage, allowed = 0, budget.left + 1e-9
    while stage < stages and not budget.spent:
        yield first * (last / first) ** (stage / (stages - 1)), -(-rounds // stages)
        stage = max(stage + 1, int(stages * (1 - budget.left / allowed)))
