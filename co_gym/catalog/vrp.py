from ..formats.sol import SOL
from ..formats.solomon import SOLOMON
from ..formats.stops_csv import STOPS
from ..formats.vrplib import VRPLIB
from ..plans.routes import DAY_PLAN
from ..problems.vrp.vrp import VRP
from ..rendering.vrp import draw_day
from ..solvers.base import Classical
from ..solvers.oracles.state_graph import by_search
from ..solvers.vrp import exact, insertion, no_plan, search
from .entry import Entry

ENTRIES = [
    Entry(
        VRP,
        exact=Classical(exact.exact_plan, max_size=exact.MAX_SIZE, quick_size=exact.QUICK_SIZE),
        default=Classical(exact.default_plan),
        heuristics={
            "pyvrp": Classical(search.pyvrp_plan),
            "insertion": Classical(insertion.insertion),
        },
        reference="pyvrp",
        polish=search.polish,
        random=insertion.random_routes,
        explain=no_plan.explained,
        oracle=by_search(8, "focus", "marks", "van"),
        formats=[SOLOMON, VRPLIB, STOPS],
        solution_format=SOL,
        plan=DAY_PLAN,
        view=draw_day,
    )
]
