from ..problems.sequences.convex_hull import ConvexHull
from ..problems.sequences.delaunay import Delaunay
from ..problems.sequences.run_length import RunLength
from ..problems.sequences.sort import Sort
from ..rendering.pointer_tasks import draw_hull, draw_order, draw_triangles
from ..rendering.run_length import draw_runs
from ..solvers import random_draws
from ..solvers.base import Classical
from ..solvers.oracles.state_graph import by_search
from ..solvers.sequences import pointer_tasks
from .entry import Entry

ENTRIES = [
    Entry(
        Sort,
        exact=Classical(pointer_tasks.exact_order, quick_size=Sort.max_size),
        heuristics={"greedy": Classical(pointer_tasks.smallest_first)},
        oracle=by_search(10),
        view=draw_order,
        random=random_draws.drawing(random_draws.ordering),
    ),
    Entry(
        ConvexHull,
        exact=Classical(pointer_tasks.exact_hull, quick_size=ConvexHull.max_size),
        heuristics={"monotone-chain": Classical(pointer_tasks.monotone_chain)},
        oracle=by_search(10),
        view=draw_hull,
        random=random_draws.drawing(random_draws.polygon),
    ),
    Entry(
        Delaunay,
        exact=Classical(pointer_tasks.exact_triangles, quick_size=Delaunay.max_size),
        heuristics={"sweep": Classical(pointer_tasks.sweep)},
        oracle=by_search(5),
        view=draw_triangles,
        random=random_draws.drawing(random_draws.triangles),
    ),
    Entry(
        RunLength,
        exact=Classical(pointer_tasks.exact_runs, quick_size=RunLength.max_size),
        heuristics={"scan": Classical(pointer_tasks.scan)},
        oracle=by_search(8),
        view=draw_runs,
        random=random_draws.drawing(random_draws.runs),
    ),
]
