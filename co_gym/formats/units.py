"""The unit of time or distance that a heading or a title names."""

import re

from ..errors import InputError

MINUTES_IN = {"minutes": 1.0, "seconds": 1 / 60, "hours": 60.0}
TIMES = (*MINUTES_IN, "times")
DISTANCES = ("km", "metres", "miles", "distances")

_UNITS = {
    "minutes": "min|mins|minutes?", "seconds": "secs?|seconds", "hours": "hrs?|hours",
    "km": "kms?|kilomet(re|er)s?", "metres": "met(re|er)s", "miles": "mi|miles",
}  # fmt: skip
_LETTERS = {"s": "seconds", "h": "hours", "m": "metres"}
_LETTER = re.compile(r"(?:^|[(\[_]|\bin )([shm])(?:$|[)\]])")
_KINDS = {"times": "times?|durations?", "distances": "dist|distances?|lengths?"}
_SPEED = re.compile(r"[a-z]+ ?(/|per |an )(h|hr|hour)\b")


def unit_in(text: str) -> str:
    """One of TIMES or DISTANCES, or "". A unit counts for more than a word such as `distance`."""
    text = _SPEED.sub("", text.lower())
    letters = sorted({_LETTERS[letter] for letter in _LETTER.findall(text)})
    found = _named(_UNITS, text) or letters or _named(_KINDS, text)
    if len(found) > 1:
        raise InputError(f"{text[:60]!r} speaks of both {found[0]} and {found[1]}; keep one")
    return found[0] if found else ""


def _named(words: dict[str, str], text: str) -> list[str]:
    return [name for name, word in words.items() if re.search(f"(?<![a-z])({word})(?![a-z])", text)]
