"""A plan as one HTML page: an overview, and then a sheet to hand out for each van or machine."""

from collections.abc import Iterable, Iterator, Sequence

from ..problem import Instance
from ..support import markup
from ..support.markup import Markup, joined, note, tag
from .base import Column, Part, Plan
from .svg import WIDTH, text_width

STYLE = """
body { font: 14px/1.35 system-ui, sans-serif; color: #222831; background: #fff;
  max-width: 760px; margin: 2em auto; padding: 0 1em; print-color-adjust: exact;
  -webkit-print-color-adjust: exact }
h1, h2, p, .name { overflow-wrap: anywhere }
h1 { font-size: 24px; margin: 0 }
h2 { font-size: 20px; margin: 0; break-after: avoid }
p { margin: 4px 0 10px }
a { color: inherit }
section { margin-top: 3em }
.rows { overflow-x: auto }
table { border-collapse: collapse; width: 100%; margin-bottom: 10px;
  font-variant-numeric: tabular-nums }
th, td { padding: 2px 6px; text-align: right; border-bottom: 1px solid #d6dae0;
  white-space: nowrap }
th { border-bottom-color: #222831 }
tr, figure, .whole { break-inside: avoid }
td.name { white-space: normal; min-width: 5em }
.name { text-align: left }
.totals tr:last-child { font-weight: bold }
.key { display: inline-block; width: 1.6em; height: .6em; margin-right: .5em; border-radius: 2px }
figure { margin: 0 0 10px }
svg { display: block; width: 100%; font-size: 11px; fill: #222831 }
svg .label { paint-order: stroke; stroke: #fff; stroke-width: 3px; stroke-linejoin: round }
figcaption, .note { color: #5a6270; font-size: 12px }
@page { margin: 12mm; @bottom-right { content: counter(page) " / " counter(pages);
  font: 10px system-ui, sans-serif } }
@media print {
  body { font-size: 12px; max-width: none; margin: 0; padding: 0 }
  a { text-decoration: none }
  th, td { padding: 1px 5px }
  .rows { overflow: visible }
  section { margin-top: 0; break-before: page }
}
"""
SHEET_HEIGHT, ROW_HEIGHT = 820, 20
"""In printed pixels: what A4 and Letter both leave for a sheet's rows and its picture."""
NUMBER_WIDTH = 52
LOWEST_PICTURE, TALLEST_PICTURE = 170, 460


def page(plan: Plan, instance: Instance) -> bytes:
    title = f"Plan for {instance.name}" if instance.name else "Plan"
    body = [tag("p", plan.summary), plan.overview()]
    if len(plan.parts) == 1:
        fits = _table_height(plan, plan.parts[0]) <= SHEET_HEIGHT
        body.append(tag("div", *_sheet(plan, 0), class_="whole" * fits))
    else:
        body.append(_legend(plan))
    body += [note(f"Note: {one}") for one in instance.notes]
    for at, part in enumerate(plan.parts if len(plan.parts) > 1 else ()):
        heading = tag("h2", _key(part), part.title, f" · {instance.name}" * bool(instance.name))
        room = SHEET_HEIGHT - _table_height(plan, part)
        height = min(room, TALLEST_PICTURE) if room >= LOWEST_PICTURE else TALLEST_PICTURE
        picture = [plan.detail(at, height)] if plan.detail else []
        body.append(tag("section", heading, *_sheet(plan, at), *picture, id=f"part-{at + 1}"))
    return markup.page(title, *body, style=STYLE).encode(errors="replace")


def _legend(plan: Plan) -> Markup:
    """The table of totals, in which each part has its colour and leads to its sheet."""
    links = [
        joined([_key(part), tag("a", part.title, href=f"#part-{number}")])
        for number, part in enumerate(plan.parts, 1)
    ]
    first = Column(plan.totals[0].name, [*links, "All"], is_text=True)
    others = (column for column in plan.totals[1:] if not column.is_empty)
    return _table([first, *others], range(len(links) + 1), "totals")


def _sheet(plan: Plan, at: int) -> Iterator[Markup]:
    texts = ((column.name, column.text(at)) for column in plan.totals[1:])
    totals = [joined([name, " ", tag("b", text)]) for name, text in texts if text]
    yield tag("p", Markup(" · ".join(totals)))
    yield _table(_columns_of(plan, plan.parts[at]), plan.parts[at].rows)


def _columns_of(plan: Plan, part: Part) -> list[Column]:
    """Without the one that names the part, and those that are empty for it."""
    others = (column for column in plan.columns if column.name != plan.totals[0].name)
    return [one for one in others if any(one.cells[row] is not None for row in part.rows)]


def _table_height(plan: Plan, part: Part) -> float:
    """An estimate for the printed page, on which a long name takes several lines."""
    columns = _columns_of(plan, part)
    names = [column for column in columns if column.is_text]
    room = max(NUMBER_WIDTH, WIDTH - NUMBER_WIDTH * len(columns))
    widths = (sum(text_width(one.text(row)) for one in names) for row in part.rows)
    return ROW_HEIGHT * sum(1 + width // room for width in widths)


def _table(columns: Sequence[Column], rows: Sequence[int], kind: str = "") -> Markup:
    looks = [{"class_": "name"} if one.is_text else {} for one in columns]

    def line(cell: str, texts: Iterable[str]) -> Markup:
        return tag("tr", *(tag(cell, one, **look) for one, look in zip(texts, looks, strict=True)))

    head = tag("thead", line("th", (one.heading or one.name for one in columns)))
    body = tag("tbody", *(line("td", (one.text(row) for one in columns)) for row in rows))
    return tag("div", tag("table", head, body), class_=f"rows {kind}".strip())


def _key(part: Part) -> str:
    return tag("span", class_="key", style=f"background: {part.colour}") if part.colour else ""
