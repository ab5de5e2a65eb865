from ..formats.arrivals import ARRIVALS
from ..problems.online.matching import OnlineMatching
from ..problems.online.matching_data import MAX_SLOTS
from ..rendering.slots import draw_slots
from ..solvers.base import Classical
from ..solvers.online import matching_dp, matching_lp, matching_rules
from .entry import Entry

ENTRIES = [
    Entry(
        OnlineMatching,
        heuristics={
            "opportunity-cost": matching_rules.OPPORTUNITY_COST,
            "stochastic-dp": matching_dp.STOCHASTIC_DP,
            "resolving": matching_lp.RESOLVING,
            "threshold": matching_rules.THRESHOLD,
            "greedy": matching_rules.GREEDY,
        },
        default=Classical(matching_dp.default),
        hindsight=Classical(matching_rules.hindsight, quick_size=MAX_SLOTS),
        oracle=matching_dp.ORACLE,
        formats=[ARRIVALS],
        view=draw_slots,
    )
]
