"""A road matrix that comes apart from the table of stops, and serves any number of such tables."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Roads:
    path: str
    rows: dict[str, int]
    """By `name_key`. It is empty where the matrix has no names."""
    costs: np.ndarray
    """(n, n), from row to column: `inf` where there is no road, and NaN for a blank cell."""
    unit: str
    """Of the costs, as `units.unit_in` found it in the header."""
    minutes: np.ndarray | None
    """(n, n) road times, where the file gives them as well as distances."""
    notes: tuple[str, ...]

    @cached_property
    def one_way(self) -> bool:
        return not np.array_equal(self.costs, self.costs.T, equal_nan=True)


def name_key(name: object) -> str:
    """Names match whatever their letter case, spacing and final full stop."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().rstrip(".").split())
