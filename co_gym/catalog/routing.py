from ..formats.matrix_csv import MATRIX, ONE_WAY_MATRIX
from ..formats.places_csv import CITIES, CITIES_IF_ASKED
from ..formats.tour import TOUR
from ..formats.tsplib import ATSP_FILE, TSP_FILE
from ..plans.routes import TOUR_PLAN
from ..problems.routing.atsp import ATSP
from ..problems.routing.tsp import TSP
from ..rendering.tour import draw_tour
from ..solvers.base import Classical
from ..solvers.oracles.tours import TOURS
from ..solvers.routing import (
    christofides,
    construction,
    directed_search,
    exact_tour,
    held_karp,
    lin_kernighan,
    local_search,
)
from ..solvers.routing.lkh import lkh_tour, needing_elkai
from ..solvers.routing.or_tools import needing_or_tools, or_tools_tour
from ..solvers.routing.random_trips import random_trips
from ..solvers.routing.safeguards import Polish, safe_exact, safe_heuristic, safe_polish
from .entry import Entry

_EXACT_TOUR = Classical(
    safe_exact(exact_tour.exact_tour),
    max_size=exact_tour.MAX_SIZE,
    quick_size=60,
    threaded_size=held_karp.ONE_THREAD_SIZE,
)


def _one_way_heuristics(mend: Polish) -> dict[str, Classical]:
    return {
        "nearest-neighbour": Classical(safe_heuristic(construction.nearest_neighbour, mend)),
        "nearest-insertion": Classical(safe_heuristic(construction.nearest_insertion, mend)),
        "random-insertion": Classical(safe_heuristic(construction.random_insertion, mend)),
        "farthest-insertion": Classical(safe_heuristic(construction.farthest_insertion, mend)),
        "or-tools": needing_or_tools(safe_heuristic(or_tools_tour, mend)),
        "lkh": needing_elkai(safe_heuristic(lkh_tour, mend)),
    }


ENTRIES = [
    Entry(
        TSP,
        exact=_EXACT_TOUR,
        heuristics={
            "iterated-search": Classical(
                safe_heuristic(lin_kernighan.iterated_search, lin_kernighan.polish),
                threaded_size=1000,
            ),
            "two-opt": Classical(safe_heuristic(local_search.two_opt, lin_kernighan.polish)),
            **_one_way_heuristics(lin_kernighan.polish),
            "christofides": Classical(
                safe_heuristic(christofides.christofides, lin_kernighan.polish),
                max_size=christofides.MAX_SIZE,
            ),
        },
        polish=safe_polish(lin_kernighan.polish),
        random=random_trips,
        formats=[TSP_FILE, CITIES, MATRIX],
        solution_format=TOUR,
        plan=TOUR_PLAN,
        oracle=TOURS,
        view=draw_tour,
        reference="lkh",
    ),
    Entry(
        ATSP,
        exact=_EXACT_TOUR,
        heuristics={
            "iterated-search": Classical(
                safe_heuristic(directed_search.iterated_search, directed_search.polish),
                threaded_size=1000,
            ),
            **_one_way_heuristics(directed_search.polish),
        },
        polish=safe_polish(directed_search.polish),
        formats=[ATSP_FILE, CITIES_IF_ASKED, ONE_WAY_MATRIX],
        solution_format=TOUR,
        plan=TOUR_PLAN,
        oracle=TOURS,
        view=draw_tour,
        reference="lkh",
    ),
]
