"""The figures of `headline.py`, as a picture and as the README's table."""

from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

OURS, PEER, SEARCH, OTHER, PLAIN = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#555555"
Figures = dict[str, Any]


def plot(figures: Figures, path: Path) -> None:
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    _training(left, figures["training"])
    _solving(right, figures["solving"])
    left.set_yscale("symlog", linthresh=0.1, linscale=0.5)
    ticks = [0, 0.1, 0.3, 1, 3, 10, 30]
    left.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    left.set(ylim=(-0.04, 45), ylabel=f"gap to {_reference(figures)} (%)")
    for axes in (left, right):
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2, frameon=False)
    figure.savefig(path, dpi=100)


def _reference(figures: Figures) -> str:
    """What the gaps are to. Figures that do not say were measured against LKH."""
    names = (figures[part].get("reference", "LKH") for part in ("training", "solving"))
    return " or ".join(dict.fromkeys(names))


def _training(axes: Axes, figures: Figures) -> None:
    for name, colour, marker in (("co-gym", OURS, "o"), ("RL4CO POMO", PEER, "s")):
        if name not in figures:
            continue
        curve, best = figures[name]["greedy"], figures[name]["multistart"]["gap"]
        _line(axes, curve, 1, f"{name}, greedy", colour, marker)
        axes.plot(curve[-1]["seconds"], best, "*", color=colour, ms=11, label=f"{name}, multistart")
    for name, one in figures["classical"].items():
        axes.axhline(one["gap"], color=PLAIN, linestyle=":", linewidth=0.8)
        at = {"xycoords": axes.get_yaxis_transform(), "textcoords": "offset points"}
        above = name in ("lkh", "farthest-insertion")  # another line runs just below these
        axes.annotate(name, (0, one["gap"]), (4, 3 if above else -9), color=PLAIN, fontsize=8, **at)
    axes.set(title="TSP-50, trained from scratch", xlabel="seconds of training on two cores")


def _solving(axes: Axes, figures: Figures) -> None:
    _line(axes, figures["pretrained"].values(), 1000, "pretrained", OURS, "o")
    _line(axes, figures["two-opt+polish"], 1000, "two-opt+polish, equal time", SEARCH, "^")
    if "or-tools" in figures:
        _line(axes, figures["or-tools"], 1000, "or-tools, equal time", OTHER, "s")
    _line(axes, figures["classical"].values(), 1000, "run to their end", PLAIN, "x", "none")
    for points, colour in (("pretrained", OURS), ("classical", PLAIN)):
        for name, one in figures[points].items():
            below = points == "classical" and one["gap"] < 0.1  # the search's line runs above these
            offset, side = ((-4, -9), "right") if below else ((4, 4), "left")
            style = {"color": colour, "fontsize": 8, "textcoords": "offset points", "ha": side}
            axes.annotate(name, (1000 * one["seconds"], one["gap"]), offset, **style)
    axes.set(title="TSP-100, solved", xlabel="milliseconds an instance on one core")
    axes.set_xlim(0.04, 5000)


def _line(
    axes: Axes, points: Any, scale: float, label: str, colour: str, marker: str, line: str = "-"
) -> None:
    times, gaps = zip(*((scale * one["seconds"], one["gap"]) for one in points), strict=True)
    axes.plot(times, gaps, color=colour, marker=marker, markersize=4, linestyle=line, label=label)


def table(figures: Figures) -> str:
    trained, solved = figures["training"], figures["solving"]
    agent, classical = solved["pretrained"], solved["classical"]
    ours, pomo = trained["co-gym"], trained.get("RL4CO POMO")
    rows = [
        ("co-gym, greedy", ours["greedy"][-1], agent["greedy"]),
        ("co-gym, multistart", ours["multistart"], agent["multistart"]),
    ]
    if "untrained" in ours:
        rows.append(("co-gym before training, greedy", ours["untrained"], None))
    if pomo:
        rows.append(("RL4CO's POMO, greedy", pomo["greedy"][-1], None))
        rows.append(("RL4CO's POMO, multistart", pomo["multistart"], None))
    rows += [(f"`{name}`", trained["classical"].get(name), classical[name]) for name in classical]
    minutes = ours["greedy"][-1]["seconds"] / 60
    lines = [
        f"| Gap to {_reference(figures)} | TSP-50, trained {minutes:g} minutes | TSP-100, shipped "
        "| Time a TSP-100 |",
        "|---|---|---|---|",
    ]
    for name, small, large in rows:
        cells = [f"{one['gap']:z.2f}% ± {one['ci95']:.2f}" if one else "" for one in (small, large)]
        time = f"{1000 * large['seconds']:.1f} ms" if large else ""
        lines.append(f"| {name} | {' | '.join(cells)} | {time} |")
    return "\n".join(lines)
