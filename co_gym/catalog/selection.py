from ..formats.items import ITEM_TABLE
from ..formats.knapsack import KNAPSACK_FILE
from ..formats.set_cover import OR_LIBRARY_COVER
from ..problems.selection.knapsack import Knapsack
from ..problems.selection.set_cover import SetCover
from ..rendering.knapsack import draw_knapsack
from ..rendering.set_cover import draw_sets
from ..solvers import random_draws
from ..solvers.base import Classical
from ..solvers.oracles.packings import PACKINGS
from ..solvers.oracles.state_graph import by_search
from ..solvers.selection import knapsack, set_cover
from .entry import Entry

ENTRIES = [
    Entry(
        SetCover,
        exact=Classical(set_cover.exact, max_size=set_cover.MAX_SIZE, quick_size=30),
        heuristics={
            "weighting-search": Classical(set_cover.weighting_search),
            "greedy": Classical(set_cover.greedy),
        },
        formats=[OR_LIBRARY_COVER],
        oracle=by_search(12),
        view=draw_sets,
        random=random_draws.drawing(random_draws.sets),
    ),
    Entry(
        Knapsack,
        exact=Classical(knapsack.exact, quick_size=1000),
        heuristics={"core": Classical(knapsack.core), "greedy": Classical(knapsack.greedy)},
        formats=[KNAPSACK_FILE, ITEM_TABLE],
        oracle=PACKINGS,
        view=draw_knapsack,
        random=random_draws.drawing(random_draws.packing),
    ),
]
