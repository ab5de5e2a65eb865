"""What formulas and programs share: variables on one side, and sparse rows on the other.

Shapes: W variables, M rows and E entries, each the widest of its batch. A batch holds `row_count`
(B,) and, in CSR form, `starts` (B, M + 1), `variables` (B, E) and `coefficients` (B, E). Its node
rows are W variables and then M rows.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from ...arrays import Arrays
from ...capabilities import EdgeRows
from ...errors import InputError, InvalidSolution
from ...problem import Instance
from ...support.kernels import kernel
from ..inputs import present_rows

Whole = int | np.int64

MAX_ENTRIES = 50_000_000
"""Literals or coefficients, in one instance or one generated batch."""


def check_entry_count(count: int) -> None:
    if count > MAX_ENTRIES:
        raise InputError(f"{count:,} literals or coefficients exceed the limit of {MAX_ENTRIES:,}")


def distinct_draws(
    rng: np.random.Generator, count: int, lists: int, length: int, choices: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each of `count` instances, `lists` lists of `length` different numbers below `choices`,
    as CSR starts (count, lists + 1) and members (count, lists × length)."""
    check_entry_count(count * lists * length)
    members = _shuffled_prefixes(rng.random((count * lists, length)), choices)
    return np.tile(np.arange(lists + 1) * length, (count, 1)), members.reshape(count, -1)


def prepare_sides(batch: Arrays, width: int, features: int) -> None:
    """Add `present`; `nodes`, whose first feature is 1 for a variable and -1 for a row; and the
    entries again by variable, as `use_starts`, `use_rows` and `use_coefficients`."""
    rows = present_rows(batch.row_count, batch.starts.shape[1] - 1)
    batch.present = np.concatenate([present_rows(batch.size, width), rows], axis=1)
    batch.nodes = np.zeros((*batch.present.shape, features), np.float32)
    batch.nodes[:, :, 0] = batch.present
    batch.nodes[:, width:, 0] -= 2 * rows
    batch.use_starts, batch.use_rows, batch.use_coefficients = transposed(
        batch.starts, batch.variables, batch.coefficients, batch.row_count, width
    )


def signed_edges(batch: Arrays, strengths: np.ndarray) -> np.ndarray:
    """The symmetric (B, N, N) matrix that joins each entry's row and variable by its strength."""
    count, nodes = batch.present.shape
    edges = np.zeros((count, nodes, nodes), np.float32)
    _fill_edges(edges, batch.starts, batch.variables, strengths, batch.row_count)
    return edges


def signed_rows(batch: Arrays, strengths: np.ndarray) -> EdgeRows:
    """The same without the matrix."""
    weights, width = strengths.astype(np.float32), batch.use_starts.shape[1] - 1
    return EdgeRows(batch.starts, batch.row_count, batch.variables, weights, first_row=width)


def entry_rows(starts: np.ndarray) -> np.ndarray:
    """The row of each entry (E,) of one instance."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def sparse_matrix(instance: Instance) -> Any:
    from scipy.sparse import csr_array

    data = instance.data
    parts = data.coefficients.astype(np.float64), data.variables.copy(), data.starts.copy()
    return csr_array(parts, shape=(int(data.row_count), instance.size))


def paired(names: Sequence[Hashable], values: Sequence[Any]) -> list[list[Any]]:
    return [[name, value] for name, value in zip(names, values, strict=True)]


def values_in_order(names: Sequence[Hashable], pairs: Any) -> list[Any]:
    """The values of a mapping, or of a list of pairs, that names every variable once."""
    try:
        given = pairs if isinstance(pairs, Mapping) else dict(pairs)
        repeats = len(given) != len(pairs)
    except (TypeError, ValueError):
        raise InvalidSolution("a solution is a list of [variable, value] pairs") from None
    if repeats:
        raise InvalidSolution("the solution repeats a variable")
    for name in given.keys() - set(names):
        raise InvalidSolution(f"{name!r} is not a variable of this instance")
    for name in names:
        if name not in given:
            raise InvalidSolution(f"the solution gives no value for {name!r}")
    return [given[name] for name in names]


@kernel()
def row_sums(
    starts: np.ndarray, variables: np.ndarray, coefficients: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """(m,): one instance's matrix times `values` (n,), added up in the order of the entries."""
    sums = np.zeros(len(starts) - 1)
    for row in range(len(sums)):
        for entry in range(starts[row], starts[row + 1]):
            sums[row] += coefficients[entry] * values[variables[entry]]
    return sums


@kernel()
def transposed(
    starts: np.ndarray, members: np.ndarray, values: np.ndarray, counts: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A batch of CSR matrices with `counts` (B,) rows and `width` columns, by column."""
    new_starts = np.zeros((len(starts), width + 1), np.int64)
    new_members, new_values = np.zeros_like(members), np.zeros_like(values)
    places = np.empty(width, np.int64)
    for own in range(len(starts)):
        for entry in range(starts[own, counts[own]]):
            new_starts[own, members[own, entry] + 1] += 1
        for column in range(width):
            places[column] = new_starts[own, column]
            new_starts[own, column + 1] += places[column]
        for row in range(counts[own]):
            for entry in range(starts[own, row], starts[own, row + 1]):
                place = places[members[own, entry]]
                new_members[own, place], new_values[own, place] = row, values[own, entry]
                places[members[own, entry]] += 1
    return new_starts, new_members, new_values


@kernel()
def _shuffled_prefixes(draws: np.ndarray, choices: int) -> np.ndarray:
    """Each row shuffles only the front of one deck, so it costs its length and not the deck's."""
    deck, members = np.arange(choices), np.empty(draws.shape, np.int32)
    for row in range(len(draws)):
        for place in range(draws.shape[1]):
            other = place + int(draws[row, place] * (choices - place))
            deck[place], deck[other] = deck[other], deck[place]
            members[row, place] = deck[place]
    return members


@kernel()
def _fill_edges(
    edges: np.ndarray, starts: np.ndarray, variables: np.ndarray, strengths: np.ndarray,
    row_count: np.ndarray,
) -> None:  # fmt: skip
    width = edges.shape[1] - (starts.shape[1] - 1)
    for own in range(len(edges)):
        for row in range(row_count[own]):
            for entry in range(starts[own, row], starts[own, row + 1]):
                edges[own, width + row, variables[own, entry]] += strengths[own, entry]
                edges[own, variables[own, entry], width + row] += strengths[own, entry]
