from ..problems.scheduling.shop import FlexibleJobShop, JobShop
from ..rendering.gantt import draw_gantt
from ..solvers.base import Classical
from ..solvers.oracles.state_graph import by_search
from ..solvers.scheduling import rules
from .entry import Entry

_HEURISTICS = {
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
        oracle=by_search(5, "following", "ready", "free"),
        view=draw_gantt,
    )
    for problem in (JobShop, FlexibleJobShop)
]
