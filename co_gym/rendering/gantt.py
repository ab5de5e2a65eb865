"""A shop as a Gantt chart: a row a machine, a colour a job, and the critical path in black."""

from __future__ import annotations

import math
from colorsys import hsv_to_rgb
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..problems.scheduling.shop_data import names_of
from .any_problem import GOLDEN_TURN
from .lettering import is_readable
from .palette import FAINT, INK, MUTED, SKY, Colour, tint
from .scene import Legend, Scene

if TYPE_CHECKING:
    from .canvas import Area, Canvas

TRAY_HEIGHT, AXIS_HEIGHT, WIDEST_NAME, TALLEST_ROW = 66, 22, 90, 64
HEADROOM = 1.2
"""Until the end, the time axis reaches this far past a plain lower bound, so it seldom moves."""


class Bar(NamedTuple):
    job: int
    machine: int
    start: float
    end: float
    waits_for: int
    """The earlier bar whose end is this one's start, or -1."""


def draw_gantt(canvas: Canvas, scene: Scene) -> Legend:
    left, top, width, height = canvas.area
    jobs, machines = (
        [_drawable(name, at) for at, name in enumerate(names)]
        for names in names_of(scene.instance)[:2]
    )
    bars, moves = bars_of(scene), _next_bars(scene)
    batch = scene.rollouts.batch
    least = 0 if scene.done else HEADROOM * max(batch.work.max(), batch.loads.max())
    span = max(least, *(bar.end for bar in [*bars, *moves.values()])) or 1.0

    room = height - AXIS_HEIGHT - (0 if scene.done else TRAY_HEIGHT)
    pitch = min(TALLEST_ROW, room / len(machines))
    indent = _draw_machines(canvas, machines, pitch)
    chart = left + indent, top, width - indent, pitch * len(machines)
    _draw_axis(canvas, chart, span)

    def place(bar: Bar) -> Area:
        x, length = (chart[2] * time / span for time in (bar.start, bar.end - bar.start))
        return chart[0] + x, top + (bar.machine + 0.14) * pitch, length, 0.72 * pitch

    for bar in bars:
        x, y, length, tall = place(bar)
        canvas.box((x, y, length - 0.5 * (length > 3), tall), job_colour(bar.job))
    _draw_path(canvas, [place(bars[one]) for one in critical_path(bars)])
    for bar in bars:
        x, y, length, tall = place(bar)
        size = 11 if tall >= 20 else 9
        if min(length, tall - 4) >= 8 and canvas.text_width(jobs[bar.job], size) <= length - 3:
            canvas.text(jobs[bar.job], (x + length / 2, y + tall / 2), size, INK)
    for machine in {bar.machine for bar in moves.values()}:
        rivals = [bar for bar in moves.values() if bar.machine == machine]
        for lane, bar in enumerate(rivals):
            x, y, length, tall = place(bar)
            thick = min(3, 0.7 * tall / len(rivals))
            middle = y + (lane + 0.5) * tall / len(rivals)
            canvas.box((x, middle - thick / 2, length, thick), job_colour(bar.job, strong=True))

    def name_move(slot: int, _: int) -> str:
        job = _worded("job ", jobs[scene.instance.data.slot_jobs[slot]])
        return f"{job} on {_worded('M', machines[moves[slot].machine])}" if slot in moves else job

    canvas.name_move = name_move
    _draw_tray(canvas, scene, moves)
    legend: Legend = [("box", tint(SKY, 0.7), "a colour a job"), ("line", INK, "critical path")]
    return legend if scene.done else [*legend, ("dot", MUTED, "legal move")]


def bars_of(scene: Scene) -> list[Bar]:
    """The operations dispatched so far, in that order."""
    data, bars = scene.instance.data, list[Bar]()
    following, slot_jobs = data.job_starts.tolist(), data.slot_jobs.tolist()
    of_job, of_machine = [-1] * len(following), [-1] * len(data.has_machine)
    for slot in scene.actions:
        job = slot_jobs[slot]
        option = data.option_starts[following[job]] + slot - data.slot_starts[job]
        machine = int(data.option_machines[option])
        earlier = (one for one in (of_job[job], of_machine[machine]) if one >= 0)
        start, before = max(((bars[one].end, one) for one in earlier), default=(0.0, -1))
        of_job[job] = of_machine[machine] = len(bars)
        following[job] += 1
        bars.append(Bar(job, machine, start, start + float(data.option_durations[option]), before))
    return bars


def critical_path(bars: list[Bar]) -> list[int]:
    """A chain of bars from time 0 to the makespan, each of which waits for the one before."""
    path, at = [], max(range(len(bars)), key=lambda one: bars[one].end, default=-1)
    while at >= 0:
        path.append(at)
        at = bars[at].waits_for
    return path[::-1]


def _next_bars(scene: Scene) -> dict[int, Bar]:
    """The bar that each legal action would add."""
    data, state, found = scene.instance.data, scene.state, {}
    for slot in np.flatnonzero(scene.legal).tolist():
        job = int(data.slot_jobs[slot])
        option = data.option_starts[state.following[job]] + slot - data.slot_starts[job]
        machine = int(data.option_machines[option])
        start = max(state.ready[job], state.free[machine])
        found[slot] = Bar(job, machine, start, start + data.option_durations[option], -1)
    return found


def _draw_machines(canvas: Canvas, names: list[str], pitch: float) -> float:
    """As many names as fit. Returns the width that they take."""
    left, top, _, _ = canvas.area
    shown = range(0, len(names), math.ceil(14 / pitch))
    widest = min(WIDEST_NAME, max(canvas.text_width(names[row], 11) for row in shown))
    canvas.text("machine", (left, top - 11), 11, MUTED, "midleft")
    for row in shown:
        at = left + widest, top + (row + 0.5) * pitch
        canvas.text(names[row], at, 11, MUTED, "midright", room=WIDEST_NAME)
    return widest + 8


def axis_ticks(span: float) -> np.ndarray:
    """Up to seven round times from 0 to `span`."""
    power = 10.0 ** math.floor(math.log10(max(span, 1e-300) / 6))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if span / (power * factor) <= 6)
    return step * np.arange(int(span / step) + 1)


def _draw_axis(canvas: Canvas, chart: Area, span: float) -> None:
    left, top, width, height = chart
    for time in axis_ticks(span):
        x = left + width * time / span
        canvas.line((x, top), (x, top + height + 3), FAINT)
        canvas.text(f"{time:,.6g}", (x, top + height + 12), 11, MUTED)


def _draw_path(canvas: Canvas, places: list[Area]) -> None:
    """A rail above and below each bar, and a line to the next bar's row."""
    for (x, y, length, tall), after in zip(places, [*places[1:], None], strict=False):
        thick = min(2.5, max(1.0, tall / 8))
        for rail in (y - thick / 2, y + tall - thick / 2):
            canvas.box((x, rail, length, thick), INK)
        if after is not None and after[1] != y:
            upper, lower = sorted((y, after[1]))
            canvas.box((x + length - 0.6, upper, 1.2, lower + tall - upper), INK)


def _draw_tray(canvas: Canvas, scene: Scene, moves: dict[int, Bar]) -> None:
    """A dot to click for each legal move. On the chart, moves of one machine would coincide."""
    left, top, width, height = canvas.area
    points = np.full((len(scene.legal), 2), np.nan)
    rows = max(3, math.ceil((len(moves) * TRAY_HEIGHT / width) ** 0.5))
    columns = max(4, math.ceil(len(moves) / rows))
    across, down = width / columns, TRAY_HEIGHT / rows
    radius = min(7.0, 0.4 * across, 0.4 * down)
    for number, (slot, bar) in enumerate(moves.items()):
        row, column = divmod(number, columns)
        x, y = left + column * across + radius, top + height - TRAY_HEIGHT + 8 + (row + 0.5) * down
        points[slot] = x, y
        canvas.dot((x, y), radius, job_colour(bar.job, strong=True))
        if across >= 90 and canvas.name_move is not None:
            name, room = canvas.name_move(slot, 0), across - 2 * radius - 8
            canvas.text(name, (x + radius + 5, y), 11, INK, "midleft", room=room)
    canvas.spots, canvas.spot_radius = [points], radius + 3


def _drawable(name: object, position: int) -> str:
    return str(name) if is_readable(str(name)) else f"#{position + 1}"


def _worded(word: str, name: str) -> str:
    """A bare number does not say what it counts."""
    return word * name.isdigit() + name


def job_colour(job: int, strong: bool = False) -> Colour:
    shade = (0.75, 0.82) if strong else (0.5 - 0.12 * (job // 8 % 3), 0.93)
    red, green, blue = (
        round(255 * one) for one in hsv_to_rgb((0.56 + job * GOLDEN_TURN) % 1, *shade)
    )
    return red, green, blue
