"""Tell the user which columns a reader left unused, and warn of those that may be rules."""

import re
from collections.abc import Iterable, Mapping

from .base import Source

MOST_LISTED = 12

_RULE = re.compile(
    r"window|time|earl(y|iest)|latest|deadline|duration|service|priorit|capacit|weight"
    r"|volume|pick.?up|deliver|vehicle|truck|skill|require|mandator|forbid|conflict|preced|depend"
    r"|limit|budget|prize|penalt|profit|cost|direct|one.?way|quantit"
    r"|(?<![a-z])(tw|due|ready|open(s|ing)?|clos(es?|ing)|start|end|from|until|before|after|min|max"
    r"|load|qty|must|z)(?![a-z])"
)
_CLOCK = re.compile(r"(?<![\d:])\d\d?[:h]\d\d(?!\d)|\d ?[ap]m\b", re.IGNORECASE)
_AMOUNT = re.compile(r"[+-]?\d[\d.,]*")
_IDENTIFIER = re.compile(r"(?<![a-z])(id|no|nr|number|index|row|zip|phone|sku|heading)\b|code|#")


def listed(names: Iterable[str]) -> str:
    quoted = [repr(name[:40]) for name in names]
    if len(quoted) > MOST_LISTED:
        quoted[MOST_LISTED:] = [f"{len(quoted) - MOST_LISTED:,} more"]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))


def report_unused(
    source: Source, samples: Mapping[str, str], amounts_matter: bool = False, kind: str = "column"
) -> None:
    """`samples` holds one cell of each unused column, by heading. Where a problem has a capacity,
    `amounts_matter`: any other column of numbers could be a second one."""

    def may_be_rule(heading: str) -> bool:
        name, cell = heading.lower(), samples[heading]
        amount = amounts_matter and _AMOUNT.fullmatch(cell) and not _IDENTIFIER.search(name)
        return bool(_RULE.search(name) or _CLOCK.search(cell) or amount)

    def left(headings: list[str]) -> str:
        return f"left the {kind}{'s' * (len(headings) > 1)} {listed(headings)} unused"

    if rules := [heading for heading in samples if may_be_rule(heading)]:
        source.warn(f"{left(rules)}, so the answer ignores any rule or cost given there")
    if others := [heading for heading in samples if not may_be_rule(heading)]:
        source.note(left(others))
