"""A chart with its title and legend, as a piece of the page."""

from collections.abc import Mapping

from ..support.markup import Markup, figure, note, tag
from .charts import MARKERS, Series, Style, chart


def chart_figure(
    title: object, series: Mapping[str, Series], looks: Mapping[str, Style], x: str, y: str,
    **how: bool,
) -> Markup:  # fmt: skip
    series = {name: one for name, one in series.items() if len(one.xs)}
    if not series:
        return note(f"{title}: there is nothing to draw.")
    keys = [_key(MARKERS[looks[name].marker], name, looks[name].colour) for name in series]
    if any(one.ringed is not None for one in series.values()):
        keys.append(_key("◯", "kept checkpoint", "inherit"))
    drawn = chart(series, looks, x, y, **how)
    return figure("svg+xml", drawn, f"{y} against {x}", tag("div", title), *keys)


def _key(symbol: str, name: str, colour: str) -> Markup:
    return tag("span", tag("span", symbol, style=f"color: {colour}"), f" {name}", class_="key")
