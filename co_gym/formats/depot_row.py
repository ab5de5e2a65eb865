"""The depot may be any row of a file, but comes first in an instance."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

LIKE_A_DEPOT = re.compile(r"d[eé]p[oôó]t|warehouse|\b(hub|base|dc|hq)\b", re.IGNORECASE)


def depot_among(labels: Sequence[Hashable]) -> tuple[int, str]:
    """The row named depot, or else the first; and those words for it."""
    names = [str(label).casefold() for label in labels]
    if "depot" in names:
        return names.index("depot"), f"the row named {labels[names.index('depot')]!r}"
    return 0, f"the first row, {labels[0]!r},"


def with_first(row: int, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords of `Problem.build`, with one place moved to the front of each list or array."""
    order = [row, *range(row), *range(row + 1, len(keywords["labels"]))]
    moved = dict(keywords)
    for name, value in keywords.items():
        if isinstance(value, list):
            moved[name] = [value[at] for at in order]
        elif isinstance(value, np.ndarray):
            moved[name] = value[np.ix_(order, order) if name in ("costs", "times") else order]
    return moved
