from ..problems.graphs.vertex_cover import VertexCover
from ..rendering.graph import draw_cover
from ..solvers.base import Classical
from ..solvers.graphs import vertex_cover
from .entry import Entry

ENTRIES = [
    Entry(
        VertexCover,
        exact=Classical(vertex_cover.exact, max_size=vertex_cover.MAX_SIZE, quick_size=60),
        heuristics={"greedy": Classical(vertex_cover.greedy)},
        view=draw_cover,
    ),
]
