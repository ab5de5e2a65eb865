from ..formats.matrix_csv import MATRIX, ONE_WAY_MATRIX
from ..formats.places_csv import CITIES, CITIES_IF_ASKED
from ..formats.tour import TOUR
from ..formats.tsplib import ATSP_FILE, TSP_FILE
from ..problems.routing.atsp import ATSP
from ..problems.routing.tsp import TSP
from ..rendering.tour import draw_tour
from ..solvers.base import Classical
from ..solvers.oracles.tours import TOURS
from ..solvers.routing import construction, directed_search, exact_tour, held_karp, local_search
from ..solvers.routing.or_tools import NeedsORTools, or_tools_tour
from .entry import Entry

_EXACT_TOUR = Classical(
    exact_tour.exact_tour,
    max_size=exact_tour.MAX_SIZE,
    quick_size=60,
    threaded_size=held_karp.ONE_THREAD_SIZE,
)
_ONE_WAY_HEURISTICS = {
    "nearest-neighbour": Classical(construction.nearest_neighbour),
    "nearest-insertion": Classical(construction.nearest_insertion),
    "random-insertion": Classical(construction.random_insertion),
    "farthest-insertion": Classical(construction.farthest_insertion),
    "or-tools": NeedsORTools(or_tools_tour),
}

ENTRIES = [
    Entry(
        TSP,
        exact=_EXACT_TOUR,
        heuristics={
            "iterated-search": Classical(local_search.iterated_search, threaded_size=1000),
            "two-opt": Classical(local_search.two_opt),
            **_ONE_WAY_HEURISTICS,
            "christofides": Classical(construction.christofides, max_size=1100),
        },
        polish=local_search.polish,
        formats=[TSP_FILE, CITIES, MATRIX],
        solution_format=TOUR,
        oracle=TOURS,
        view=draw_tour,
    ),
    Entry(
        ATSP,
        exact=_EXACT_TOUR,
        heuristics={
            "iterated-search": Classical(directed_search.iterated_search, threaded_size=1000),
            **_ONE_WAY_HEURISTICS,
        },
        polish=directed_search.polish,
        formats=[ATSP_FILE, CITIES_IF_ASKED, ONE_WAY_MATRIX],
        solution_format=TOUR,
        oracle=TOURS,
        view=draw_tour,
    ),
]
