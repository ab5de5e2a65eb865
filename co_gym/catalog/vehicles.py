from functools import partial

from ..formats.cvrplib import CVRP_FILE, SDVRP_FILE
from ..formats.deliveries_csv import DELIVERIES
from ..formats.sol import SOL
from ..plans.routes import ROUTES_PLAN, TRIP_PLAN
from ..problems.routing.cvrp import CVRP
from ..problems.routing.op import OP
from ..problems.routing.pctsp import PCTSP, SPCTSP, clairvoyant
from ..problems.routing.sdvrp import SDVRP
from ..rendering.prize_tour import draw_orienteering, draw_prize_collecting
from ..rendering.routes import draw_routes
from ..solvers.base import Classical
from ..solvers.oracles.state_graph import by_search
from ..solvers.routing import (
    exact_prizes,
    greedy_trips,
    held_karp,
    prize_search,
    pyvrp_routes,
    route_search,
    split_deliveries,
    subsets,
)
from ..solvers.routing.exact_routes import exact_routes
from ..solvers.routing.or_tools import needing_or_tools, or_tools_routes
from ..solvers.routing.random_trips import random_trips
from ..solvers.routing.replanning import replanning
from ..solvers.routing.safeguards import safe_exact, safe_heuristic, safe_polish
from ..solvers.routing.savings import savings
from ..solvers.routing.split_deliveries import with_splits
from .entry import Entry

_routes = partial(safe_heuristic, mend=route_search.polish)
_splits = partial(safe_heuristic, mend=split_deliveries.polish)
_trip = partial(safe_heuristic, mend=prize_search.polish)

_ONE_THREAD_SIZE = held_karp.ONE_THREAD_SIZE - 1  # that one counts the depot
_EXACT_PRIZES = Classical(
    safe_exact(exact_prizes.exact_prizes),
    max_size=exact_prizes.MAX_SIZE,
    quick_size=18,
    threaded_size=_ONE_THREAD_SIZE,
)
_PRIZE_SEARCH = Classical(
    _trip(prize_search.iterated_search), max_size=prize_search.MAX_SIZE, threaded_size=1000
)

ENTRIES = [
    Entry(
        CVRP,
        exact=Classical(
            safe_exact(exact_routes),
            max_size=subsets.MAX_SIZE,
            quick_size=16,
            threaded_size=subsets.MAX_SIZE,
        ),
        heuristics={
            "savings-search": Classical(_routes(route_search.savings_search), threaded_size=1000),
            "savings": Classical(_routes(savings)),
            "nearest-neighbour": Classical(_routes(greedy_trips.nearest_neighbour, plays=True)),
            "pyvrp": Classical(_routes(pyvrp_routes.pyvrp_routes), max_size=pyvrp_routes.MAX_SIZE),
            "or-tools": needing_or_tools(_routes(or_tools_routes)),
        },
        reference="pyvrp",
        polish=safe_polish(route_search.polish),
        formats=[CVRP_FILE, DELIVERIES],
        solution_format=SOL,
        plan=ROUTES_PLAN,
        oracle=by_search(10),
        random=random_trips,
        view=draw_routes,
    ),
    Entry(
        SDVRP,
        heuristics={
            "savings-search": Classical(
                _splits(with_splits(route_search.savings_search)), threaded_size=1000
            ),
            "savings": Classical(_splits(savings)),
            "nearest-neighbour": Classical(_splits(greedy_trips.nearest_neighbour, plays=True)),
            "pyvrp": Classical(
                _splits(with_splits(pyvrp_routes.pyvrp_routes)), max_size=pyvrp_routes.MAX_SIZE
            ),
        },
        reference="pyvrp",
        polish=safe_polish(split_deliveries.polish),
        formats=[SDVRP_FILE, DELIVERIES],
        solution_format=SOL,
        plan=ROUTES_PLAN,
        oracle=by_search(8),
        random=random_trips,
        view=draw_routes,
    ),
    Entry(
        OP,
        exact=_EXACT_PRIZES,
        heuristics={
            "iterated-search": _PRIZE_SEARCH,
            "tsiligirides": Classical(_trip(greedy_trips.tsiligirides, plays=True)),
        },
        polish=safe_polish(prize_search.polish),
        oracle=by_search(9),
        random=random_trips,
        plan=TRIP_PLAN,
        view=draw_orienteering,
    ),
    Entry(
        PCTSP,
        exact=_EXACT_PRIZES,
        heuristics={
            "iterated-search": _PRIZE_SEARCH,
            "nearest-neighbour": Classical(_trip(greedy_trips.nearest_until_quota, plays=True)),
        },
        polish=safe_polish(prize_search.polish),
        oracle=by_search(12),
        random=random_trips,
        plan=TRIP_PLAN,
        view=draw_prize_collecting,
    ),
    # It has no polish: a search over finished tours would use prizes that no player could know.
    Entry(
        SPCTSP,
        heuristics={
            "replanning": Classical(
                safe_heuristic(replanning), max_size=prize_search.MAX_SIZE, threaded_size=1000
            ),
            "nearest-neighbour": Classical(
                safe_heuristic(greedy_trips.nearest_until_quota, plays=True)
            ),
        },
        relaxation=clairvoyant,
        random=random_trips,
        plan=TRIP_PLAN,
        view=draw_prize_collecting,
    ),
]
