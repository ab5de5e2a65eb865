from ..problems.scheduling.shop import FlexibleJobShop, JobShop
from ..rendering.gantt import draw_gantt
from ..solvers.base import Classical
from ..solvers.oracles.shops import up_to_operations
from ..solvers.scheduling import exact, rules, tabu
from .entry import Entry

_HEURISTICS = {
    "tabu-search": Classical(tabu.tabu_search),
    "fdd-mwkr": Classical(rules.rule(rules.FLOW_DUE_DATE)),
    "most-work-remaining": Classical(rules.rule(rules.MOST_WORK)),
    "most-operations-remaining": Classical(rules.rule(rules.MOST_OPERATIONS)),
    "shortest-processing-time": Classical(rules.rule(rules.SHORTEST)),
    "first-come-first-served": Classical(rules.rule(rules.FIRST_COME)),
    "randomised-rules": Classical(rules.randomised_rules),
}

ENTRIES = [
    Entry(
        problem,
        heuristics=_HEURISTICS,
        exact=exact.ExactShop(exact.exact, max_size=exact.MAX_SIZE, quick_size=6),
        default=Classical(exact.default),
        polish=tabu.polish,
        oracle=up_to_operations(most),
        view=draw_gantt,
    )
    for problem, most in ((JobShop, 25), (FlexibleJobShop, 12))
]
