"""The built-in problems, as classes that a variant can extend."""

from .graphs.clique import Clique
from .graphs.independent_set import IndependentSet
from .graphs.matching import Matching
from .graphs.max_cut import MaxCut
from .graphs.vertex_cover import VertexCover
from .logic.integer_program import IntegerProgram
from .logic.max_sat import MaxSAT
from .online.dynamic_routing import DynamicRouting
from .online.matching import OnlineMatching
from .routing.atsp import ATSP
from .routing.cvrp import CVRP
from .routing.op import OP
from .routing.pctsp import PCTSP, SPCTSP
from .routing.sdvrp import SDVRP
from .routing.tsp import TSP
from .scheduling.shop import FlexibleJobShop, JobShop
from .selection.knapsack import Knapsack
from .selection.set_cover import SetCover
from .sequences.convex_hull import ConvexHull
from .sequences.delaunay import Delaunay
from .sequences.run_length import RunLength
from .sequences.sort import Sort
from .vrp.vrp import VRP

__all__ = [
    "ATSP",
    "CVRP",
    "OP",
    "PCTSP",
    "SDVRP",
    "SPCTSP",
    "TSP",
    "VRP",
    "Clique",
    "ConvexHull",
    "Delaunay",
    "DynamicRouting",
    "FlexibleJobShop",
    "IndependentSet",
    "IntegerProgram",
    "JobShop",
    "Knapsack",
    "Matching",
    "MaxCut",
    "MaxSAT",
    "OnlineMatching",
    "RunLength",
    "SetCover",
    "Sort",
    "VertexCover",
]
