"""Multidimensional knapsack `.dat`: `n m optimum`, n profits, m rows of weights, m capacities."""

import re

import numpy as np

from ..problem import Instance, Problem
from ..problems.logic.bipartite import MAX_ENTRIES
from .base import Format, Source
from .shop_text import is_shop

_HEADER = re.compile(r"\s*(\d{1,9})[ \t]+(\d{1,9})[ \t]+[\d.]+[ \t]*[\r\n]", re.ASCII)


def _recognises(source: Source) -> bool:
    if not (header := _HEADER.match(source.text)) or is_shop(source):
        return False
    count = _token_count(int(header[1]), int(header[2]))
    return source.suffix == ".dat" or len(source.text.split(maxsplit=count)) == count


def _token_count(size: int, rows: int) -> int:
    return 3 + size + rows * size + rows


def _read(source: Source, problem: Problem) -> Instance:
    tokens = ((line, token) for line, text in source.lines() for token in text.split())
    head = [pair for _, pair in zip(range(3), tokens, strict=False)]
    line = head[0][0]
    size = source.whole(head[0][1], line, "the number of items", 1, problem.max_size)
    # OR-Library's mknap2 layout starts `m n` and has just as many numbers, in another order.
    if len(head) < 3 or line == head[1][0] != head[2][0]:
        raise source.error("expected `items constraints optimum`, with 0 for no optimum", line)
    rows = source.whole(head[1][1], head[1][0], "the number of constraints", 1, MAX_ENTRIES)
    source.number(head[2][1], head[2][0], "the optimum")

    wanted = _token_count(size, rows) - 3
    claim = f"{size:,} items and {rows:,} constraints take {wanted:,} numbers after the header"
    values: list[float] = []
    for line, token in tokens:
        if len(values) == wanted:
            raise source.error(f"{claim}, but there are more; a file holds one problem", line)
        values.append(source.number(token, line, "a profit, weight or capacity"))
    if len(values) < wanted:
        raise source.error(f"{claim}, but there are {len(values):,}", line)
    profits, weights, capacities = np.split(np.array(values), [size, wanted - rows])
    return problem.build(
        profits, weights.reshape(rows, size), row_upper=capacities, upper=1, maximize=True,
        labels=range(1, size + 1),
    )  # fmt: skip


MULTI_KNAPSACK_FILE = Format("multidimensional knapsack .dat", _recognises, _read)
