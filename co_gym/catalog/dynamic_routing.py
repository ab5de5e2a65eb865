from ..formats.request_table import REQUESTS
from ..problems.online.dynamic_routing import DynamicRouting
from ..rendering.day import draw_day
from ..solvers.base import Classical
from ..solvers.online.clairvoyant import clairvoyant
from ..solvers.online.day_default import default
from ..solvers.online.dispatching import Playing, Replanning, nearest
from ..solvers.online.scenarios import Scenarios
from .entry import Entry

ENTRIES = [
    Entry(
        DynamicRouting,
        heuristics={
            "scenarios": Classical(Playing(Scenarios())),
            "replanning": Classical(Playing(Replanning())),
            "nearest": Classical(Playing(nearest)),
        },
        default=Classical(default),
        hindsight=Classical(clairvoyant, quick_size=120),
        formats=[REQUESTS],
        view=draw_day,
    )
]
