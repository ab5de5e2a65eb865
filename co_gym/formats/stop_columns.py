"""Which column of a day's table of stops holds what, whatever people have called it."""

import re

from .table import Table, without_unit

_BEFORE = "(?:timewindow|window|tw|slot|time|delivery|deliver|arrival|arrive)?"
_AFTER = "(?:time|at|arrival|start|delivery|date)?"
_UNIT = "(?:in)?(?:mins?|minutes|secs?|seconds|s|hours|hrs|h)?"
_OPENS = "opens?|opening|ready|earliest|early|notbefore"
_CLOSES = "closes?|closing|due|latest|late|deadline|notafter"
_WINDOW = "(?:time|delivery)?(?:window|slot)s?|tw|(?:opening|delivery)hours"
_AMOUNT = "(?:qty|quantity|amount|demand|load|kg)?"

# For each use, its headings without spaces or signs. The earlier patterns are the surer ones.
HEADINGS = {
    "demands": (
        f"demands?{_AMOUNT}", "load|quantity|qty", f"(?:deliver(?:y|ies)?|linehaul){_AMOUNT}",
        "parcels|packages|pallets|crates|boxes|units", "weight(?:kg)?|kg", "volume",
    ),
    "pickups": (f"(?:pickups?|collect(?:ions?)?|backhaul|returns){_AMOUNT}",),
    "opens": (
        f"{_BEFORE}(?:{_OPENS}){_AFTER}{_UNIT}",
        f"(?:open)?{_BEFORE}(?:start|begin|from|after){_AFTER}{_UNIT}",
    ),
    "closes": (
        f"{_BEFORE}(?:{_CLOSES})(?:by)?{_AFTER}{_UNIT}",
        f"(?:open)?{_BEFORE}(?:end|to|until|till|before|by){_AFTER}{_UNIT}",
    ),
    "windows": (f"(?:{_WINDOW}){_UNIT}",),
    "service": (
        f"(?:service|unload(?:ing)?|dwell|handling)(?:time|duration)?{_UNIT}",
        f"(?:stop|visit)(?:time|duration|mins?|minutes){_UNIT}|duration{_UNIT}|minutes",
    ),
    "speed": ("(?:average|avg)?speed(?:kmh|kph|mph)?",),
    "capacity": ("(?:vehicle|van|truck)?capacity",),
    "vehicles": ("vehicles|vans|trucks",),
    "kinds": ("(?:is)?depot", "(?:stop)?(?:type|kind)|role"),
}  # fmt: skip
_ANY_END = f"{_BEFORE}(?:{_OPENS}|{_CLOSES}|start|end|from|to|until){_AFTER}|{_WINDOW}"
_NOT_MODELLED = {
    "paired pickups and deliveries": (
        "pair(?:ed)?(?:id|with)?|sibling|(?:pickup|collect)(?:from|id|index|stop|location|address)"
        "|(?:deliver|delivery|dropoff)(?:for|index)|(?:pickup|dropoff)(?:x|lat|latitude)"
    ),
    "an order among stops": "predecessors?|successors?|precedence",
    "several windows for one stop": (
        f"(?:{_ANY_END})[2-9]|(?:second|2nd)(?:{_ANY_END})|(?:{_WINDOW})[2-9](?:{_ANY_END})"
    ),
    "release times": f"released?{_AFTER}{_UNIT}",
    "optional stops with prizes": "prizes?|penalty|optional",
    "a mixed fleet": "(?:vehicle|van|truck)types?|(?:required)?skills?|allowed(?:vehicle|van)s?",
}
_NOTHING = ("", "0", "-", "no", "false", "none")


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", without_unit(heading))


def is_known(heading: str) -> bool:
    return any(re.fullmatch("|".join(patterns), _plain(heading)) for patterns in HEADINGS.values())


def is_sure(use: str, heading: str) -> bool:
    """`opens` is surely a window's start, and `from` may not be."""
    return bool(re.fullmatch(HEADINGS[use][0], _plain(heading)))


def columns_for(table: Table, use: str) -> list[str]:
    """Those with the surest of the use's headings. A lone window may be numbered, as `opens 1`."""
    for pattern in HEADINGS[use]:
        if found := [one for one in table.header if re.fullmatch(pattern, _unnumbered(one))]:
            return found
    return []


def _unnumbered(heading: str) -> str:
    return _plain(heading).replace("1", "")


def find_columns(table: Table) -> dict[str, str]:
    """Each use's column, where it has one."""
    found = {use: columns for use in HEADINGS if (columns := columns_for(table, use))}
    for use, (first, *others) in found.items():
        if use != "windows" and "windows" in found and use in ("opens", "closes"):
            others += found["windows"]
        if others:
            message = f"the columns {first!r} and {others[0]!r} mean the same; keep one"
            raise table.source.error(message, table.header_line)
    return {use: columns[0] for use, columns in found.items()}


def refuse_other_rules(table: Table) -> None:
    rules = {
        heading: rule
        for heading in table.header
        for rule, pattern in _NOT_MODELLED.items()
        if re.fullmatch(pattern, _plain(heading))
    }
    for line, row in table if rules else ():
        for heading in (one for one in rules if row[one].lower() not in _NOTHING):
            fault = f"the column {heading!r} asks for {rules[heading]}, which co-gym does not model"
            raise table.source.error(f"{fault}; remove it to plan without", line)
