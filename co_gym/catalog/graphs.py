from types import ModuleType

from ..formats.dimacs_graph import DIMACS_GRAPH, PACE_COVER, PACE_GRAPH
from ..formats.edge_list import EDGE_LIST, GSET
from ..formats.edge_table import EDGE_TABLE
from ..formats.graph_markup import GML, GRAPHML
from ..formats.matrix_market import MATRIX_MARKET
from ..formats.metis import METIS
from ..problems.graphs.clique import Clique
from ..problems.graphs.independent_set import IndependentSet
from ..problems.graphs.matching import Matching
from ..problems.graphs.max_cut import MaxCut
from ..problems.graphs.vertex_cover import VertexCover
from ..rendering import graph
from ..solvers import random_draws
from ..solvers.base import Classical
from ..solvers.graphs import clique, exact_sets, independent_set, matching, max_cut, vertex_cover
from ..solvers.oracles.cuts import CUTS
from ..solvers.oracles.node_sets import CLIQUES, NODE_SETS
from ..solvers.oracles.state_graph import by_search
from .entry import Entry

# The first also reads whatever none of them recognises.
_FORMATS = [
    EDGE_LIST,
    DIMACS_GRAPH,
    PACE_GRAPH,
    GRAPHML,
    GML,
    MATRIX_MARKET,
    METIS,
    GSET,
    EDGE_TABLE,
]


def _heuristics(solvers: ModuleType) -> dict[str, Classical]:
    return {"annealing": Classical(solvers.annealing), "greedy": Classical(solvers.greedy)}


ENTRIES = [
    Entry(
        VertexCover,
        exact=Classical(vertex_cover.exact, max_size=exact_sets.MAX_HIGHS_SIZE, quick_size=120),
        heuristics=_heuristics(vertex_cover),
        polish=vertex_cover.polish,
        formats=_FORMATS,
        solution_format=PACE_COVER,
        oracle=NODE_SETS,
        view=graph.draw_cover,
        random=random_draws.drawing(random_draws.cover),
    ),
    Entry(
        IndependentSet,
        exact=Classical(independent_set.exact, max_size=exact_sets.MAX_HIGHS_SIZE, quick_size=120),
        heuristics=_heuristics(independent_set),
        polish=independent_set.polish,
        formats=_FORMATS,
        oracle=NODE_SETS,
        view=graph.draw_independent_set,
        random=random_draws.drawing(random_draws.independent_set),
    ),
    Entry(
        Clique,
        exact=Classical(clique.exact, quick_size=120),
        heuristics=_heuristics(clique),
        polish=clique.polish,
        formats=_FORMATS,
        oracle=CLIQUES,
        view=graph.draw_clique,
        random=random_draws.drawing(random_draws.clique),
    ),
    Entry(
        MaxCut,
        exact=Classical(max_cut.exact, max_size=max_cut.MAX_SIZE, quick_size=32),
        heuristics=_heuristics(max_cut),
        polish=max_cut.polish,
        formats=_FORMATS,
        oracle=CUTS,
        view=graph.draw_cut,
        random=random_draws.drawing(random_draws.cut),
    ),
    Entry(
        Matching,
        exact=Classical(matching.exact, max_size=matching.MAX_SIZE, quick_size=200),
        heuristics={
            "alternating-paths": Classical(matching.alternating_paths),
            "greedy": Classical(matching.greedy),
        },
        polish=matching.polish,
        formats=_FORMATS,
        oracle=by_search(12),
        view=graph.draw_matching,
        random=random_draws.drawing(random_draws.pairs),
    ),
]
