"""A shop's schedule as a Gantt chart for the page: a row a machine, and a colour a job."""

from collections.abc import Hashable, Sequence

from ..rendering.gantt import axis_ticks, job_colour
from ..rendering.palette import FAINT, MUTED
from ..support.markup import Markup
from .base import Part
from .svg import LINE_HEIGHT, WIDTH, css, figure, shape, shortened, text, text_width

TALLEST_ROW, TALLEST_CHART, AXIS_HEIGHT = 34, 600, 22


def shop_chart(
    machines: Sequence[Part], jobs: Sequence[int], names: Sequence[Hashable],
    starts: Sequence[float], ends: Sequence[float],
) -> Markup:  # fmt: skip
    """The last four arguments have an entry for each row of the plan."""
    titles = [shortened(machine.title) for machine in machines]
    pitch = min(TALLEST_ROW, TALLEST_CHART / len(machines))
    left, bottom, span = max(map(text_width, titles)) + 8, pitch * len(machines), max(ends) or 1
    scale = (WIDTH - left - 24) / span
    shapes = []
    for time in axis_ticks(span):
        x = left + time * scale
        shapes.append(shape("line", x1=x, x2=x, y1=0, y2=bottom + 3, stroke=css(FAINT)))
        shapes.append(text(f"{time:,.6g}", x, bottom + 12, fill=css(MUTED)))
    for at, (machine, title) in enumerate(zip(machines, titles, strict=True)):
        top, middle = (at + 0.12) * pitch, (at + 0.5) * pitch
        if at % -(-LINE_HEIGHT // pitch) == 0:
            shapes.append(text(title, left - 6, middle, "end"))
        for row in machine.rows:
            x, length = left + starts[row] * scale, (ends[row] - starts[row]) * scale
            width, colour = max(0.1, length - (length > 4)), css(job_colour(jobs[row]))
            shapes.append(shape("rect", x=x, y=top, width=width, height=0.76 * pitch, fill=colour))
            if pitch > LINE_HEIGHT and text_width(name := shortened(names[row])) < length - 2:
                shapes.append(text(name, x + length / 2, middle))
    return figure(bottom + AXIS_HEIGHT, "A chart of the schedule", shapes, "A colour is a job.")
