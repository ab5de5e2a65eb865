from ..problems.selection.knapsack import Knapsack
from ..rendering.knapsack import draw_knapsack
from ..solvers.base import Classical
from ..solvers.selection import knapsack
from .entry import Entry

ENTRIES = [
    Entry(
        Knapsack,
        exact=Classical(knapsack.exact, quick_size=1000),
        heuristics={"greedy": Classical(knapsack.greedy)},
        view=draw_knapsack,
    ),
]
