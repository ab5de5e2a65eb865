"""OR-Library set cover files, a stream of numbers: the counts of elements and of sets, each set's
cost, and then for each element how many sets hold it and which."""

import re
from array import array
from itertools import islice

import numpy as np

from ..errors import InputError
from ..problem import Instance, Problem
from ..problems.selection.set_cover import MAX_ELEMENTS, SetCover
from .base import Format, Source
from .shop_text import is_shop

_TOKEN = re.compile(r"\S+")


class _Numbers:
    """The file's numbers in turn. `line` is that of the last one taken."""

    def __init__(self, source: Source) -> None:
        self.source, self.line = source, 1
        self.tokens = (
            (line, token[0]) for line, text in source.lines() for token in _TOKEN.finditer(text)
        )

    def token(self, what: str) -> str:
        self.line, token = next(self.tokens, (self.line, ""))
        if not token:
            raise self.source.error(f"the file ends where {what} should be", self.line)
        return token

    def whole(self, what: str, low: int, high: int) -> int:
        token = self.token(what)
        if len(token) < 10 and token.isascii() and token.isdigit() and low <= int(token) <= high:
            return int(token)  # several times faster, for files of millions of ids
        return self.source.whole(token, self.line, what, low, high)


def _parse(source: Source, max_size: int) -> tuple[list[float], list[int], array]:
    """The costs, and each element's sets in CSR form, with ids from 1."""
    numbers = _Numbers(source)
    elements = numbers.whole("the number of elements", 1, MAX_ELEMENTS)
    size = numbers.whole("the number of sets", 1, max_size)
    costs, starts, holders = [], [0], array("i")
    for one in range(1, size + 1):
        what = f"the cost of set {one:,} of {size:,}"
        costs.append(source.number(numbers.token(what), numbers.line, what))
        if costs[-1] < 0:
            raise source.error(f"{what} must be 0 or more, not {costs[-1]:g}", numbers.line)
    for element in range(1, elements + 1):
        name = f"element {element:,} of {elements:,}"
        count, what = numbers.whole(f"the number of sets of {name}", 0, size), f"a set of {name}"
        if count == 0:
            raise source.error(f"no set covers {name}", numbers.line)
        own = [numbers.whole(what, 1, size) for _ in range(count)]
        if len(set(own)) < count:
            message = f"{name} lists a set twice; is its count of {count:,} right?"
            raise source.error(message, numbers.line)
        holders.extend(own)
        starts.append(len(holders))
    for line, _ in numbers.tokens:
        raise source.error(f"the header says {elements:,} elements, but more follows them", line)
    return costs, starts, holders


def _read(source: Source, problem: Problem) -> Instance:
    from scipy.sparse import csr_array

    costs, starts, holders = _parse(source, problem.max_size)
    rows = np.ones(len(holders), np.int8), np.asarray(holders) - 1, starts
    matrix = csr_array(rows, shape=(len(starts) - 1, len(costs)))
    return problem.build(matrix=matrix, costs=costs, labels=range(1, len(costs) + 1))


def _recognises(source: Source) -> bool:
    """Graph and knapsack files also open with two counts, but no long row follows them. A file
    with short rows, or with a shop's, is a set cover only if all of it reads as one."""
    head = [text.split(maxsplit=4) for _, text in islice(source.lines(), 2)]
    if len(head) == 2 and len(head[0]) == 2 and len(head[1]) > 3:
        numeric = all(token.replace(".", "").isdigit() for token in head[0] + head[1][:4])
        if not is_shop(source):
            return numeric
    try:
        _parse(source, SetCover.max_size)
    except InputError:
        return False
    return True


OR_LIBRARY_COVER = Format("OR-Library set cover", _recognises, _read)
