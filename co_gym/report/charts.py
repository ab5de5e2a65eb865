"""Line charts as SVG. A solver keeps its colour and its marker in all of them, and is named in a
legend that the page writes as text, so that a name never passes through Matplotlib."""

import io
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import NamedTuple

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from ..rendering.palette import FAINT, INK, MUTED, SERIES

MARKERS = {"o": "●", "s": "■", "^": "▲", "D": "◆", "v": "▼"}
MOST_MARKERS = 25
LOG_TICKS = [0, 0.5, *(digit * 10**power for power in range(5) for digit in (1, 2, 5))]


class Style(NamedTuple):
    colour: str
    marker: str


class Series(NamedTuple):
    xs: Sequence[float]
    ys: Sequence[float]
    errors: Sequence[float] | None = None
    ringed: tuple[float, float] | None = None
    """A point to draw a ring round."""


def styles(names: Sequence[str]) -> dict[str, Style]:
    colours = ("#{:02x}{:02x}{:02x}".format(*colour) for colour in cycle(SERIES))
    return dict(zip(names, map(Style, colours, cycle(MARKERS)), strict=False))


def chart(
    series: Mapping[str, Series], looks: Mapping[str, Style], x_label: str, y_label: str,
    log_x: bool = False, log_y: bool = False, joined: bool = True, whole_x: bool = False,
) -> bytes:  # fmt: skip
    figure = Figure(figsize=(5.2, 3.4), layout="constrained")
    axes = figure.subplots()
    ink, muted, faint = ([part / 255 for part in colour] for colour in (INK, MUTED, FAINT))
    for name, (xs, ys, errors, ringed) in series.items():
        colour, marker = looks[name]
        axes.errorbar(
            xs, ys, errors, color=colour, marker=marker, markersize=5 if joined else 8, capsize=3,
            markevery=max(1, len(xs) // MOST_MARKERS), linestyle="-" if joined else "",
        )  # fmt: skip
        if ringed is not None:
            axes.plot(*ringed, "o", markersize=14, fillstyle="none", color=ink, zorder=5)
    if log_x:
        axes.set_xscale("log")
    if log_y:  # linear near 0, which is a gap like any other
        axes.set_yscale("symlog", linthresh=1)
        axes.yaxis.set_major_locator(FixedLocator(LOG_TICKS))
    if whole_x:
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    low, high = axes.get_xlim()
    if log_x and high < 100 * low:
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    for axis in [axes.xaxis] * log_x + [axes.yaxis] * log_y:
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axis.set_minor_formatter(NullFormatter())
    axes.set_xlabel(x_label, color=ink)
    axes.set_ylabel(y_label, color=ink)
    axes.grid(color=faint, linewidth=0.6)
    axes.tick_params(color=muted, labelcolor=ink)
    axes.spines[["top", "right"]].set_visible(False)
    file = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "co-gym"}):
        figure.savefig(file, format="svg", transparent=True, metadata={"Date": None})
    return file.getvalue()
