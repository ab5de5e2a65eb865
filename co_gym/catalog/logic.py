from ..formats.cnf import CNF_FILE
from ..formats.lp import LP_FILE
from ..formats.mps import MPS_FILE
from ..formats.multi_knapsack import MULTI_KNAPSACK_FILE
from ..problems.logic.integer_program import IntegerProgram
from ..problems.logic.max_sat import MaxSAT
from ..rendering.formula import draw_formula
from ..rendering.program import draw_program
from ..solvers import random_draws
from ..solvers.base import Classical
from ..solvers.logic import clause_search, exact_max_sat, exact_program, program_search
from ..solvers.oracles.state_graph import by_search
from .entry import Entry

ENTRIES = [
    Entry(
        MaxSAT,
        exact=Classical(exact_max_sat.exact, max_size=exact_max_sat.MAX_SIZE, quick_size=60),
        heuristics={
            "clause-weighting": Classical(clause_search.local_search, threaded_size=1000),
            "greedy": Classical(clause_search.greedy),
        },
        polish=clause_search.polish,
        formats=[CNF_FILE],
        oracle=by_search(10, "mask", "values", "conflict"),
        view=draw_formula,
        random=random_draws.drawing(random_draws.assignment),
    ),
    Entry(
        IntegerProgram,
        exact=Classical(exact_program.exact, quick_size=50),
        heuristics={
            "tabu-search": Classical(program_search.tabu_search, threaded_size=1000),
            "greedy": Classical(program_search.greedy),
        },
        polish=program_search.polish,
        # The first also takes the files that none recognises, and it has no keywords to go by.
        formats=[MULTI_KNAPSACK_FILE, MPS_FILE, LP_FILE],
        oracle=by_search(10, "mask", "low", "high", "owed", "conflict"),
        view=draw_program,
        random=random_draws.drawing(random_draws.point),
    ),
]
