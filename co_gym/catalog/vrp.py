from ..formats.sol import SOL
from ..problems.vrp.vrp import VRP
from ..solvers.base import Classical
from ..solvers.random_play import random_play
from .entry import Entry

ENTRIES = [
    Entry(
        VRP,
        heuristics={"random": Classical(random_play)},
        solution_format=SOL,
    )
]
