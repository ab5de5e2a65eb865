from dataclasses import replace

from ..formats.shop_table import CHOICE_TABLE, OPERATION_TABLE
from ..formats.shop_text import CHOICES, MATRICES, PAIRS
from ..plans.shops import SHOP_PLAN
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

_JOB_SHOP = Entry(
    JobShop,
    exact=Classical(exact.exact, exact.MAX_SIZE, quick_size=6, refusal=exact.too_many_options),
    heuristics=_HEURISTICS,
    default=Classical(exact.default),
    polish=tabu.polish,
    formats=[PAIRS, MATRICES, OPERATION_TABLE],
    plan=SHOP_PLAN,
    oracle=up_to_operations(25),
    view=draw_gantt,
)
_IF_ASKED = [replace(one, only_if_asked=True) for one in (PAIRS, MATRICES)]

ENTRIES = [
    _JOB_SHOP,
    replace(
        _JOB_SHOP,
        problem=FlexibleJobShop,
        formats=[CHOICES, *_IF_ASKED, CHOICE_TABLE],
        oracle=up_to_operations(12),
    ),
]
