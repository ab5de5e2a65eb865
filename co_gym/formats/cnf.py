"""DIMACS CNF, and WCNF both with a `p` line and in the form of 2022, which has none."""

import math
import re
from array import array
from typing import NamedTuple

import numpy as np

from ..problem import Instance, Problem
from ..problems.inputs import MAX_EXACT
from ..problems.logic.bipartite import MAX_ENTRIES
from ..problems.logic.max_sat import MaxSAT
from .base import Format, Source

_HEADER = re.compile(r"(?:^|[\r\n])[ \t]*p[ \t]+(w?cnf|knf)\b", re.IGNORECASE)
_HARD_CLAUSE = re.compile(r"(?:^|[\r\n])[ \t]*h[ \t]+-?\d")
_SHORT_INTEGER = re.compile(r"-?\d{1,20}", re.ASCII)
_CARDINALITY = "cardinality constraints"
_NOT_CLAUSES = {"x": "XOR clauses", "a": "quantifiers", "e": "quantifiers", "k": _CARDINALITY}
_ZERO_ENDS = "0 ends a clause, so number the variables from 1 and write one clause a line"


class _Header(NamedTuple):
    line: int | None
    weighted: bool
    size: int
    clauses: int
    top: float
    """A weight of this or more marks a hard clause."""


def _recognises(source: Source) -> bool:
    head = source.text[:1_000_000]
    named = source.suffix in (".cnf", ".wcnf")
    return named or bool(_HEADER.search(head) or _HARD_CLAUSE.search(head))


def _read(source: Source, problem: Problem) -> Instance:
    assert isinstance(problem, MaxSAT)
    header, ended, line = None, False, 0
    lengths, literals, weights = array("q"), array("q"), array("d")
    length = None  # of the clause that has begun and not yet ended
    inner_zero = None  # the first line on which more follows a 0
    for line, text in source.lines():
        tokens, letter = text.split(), text[0].lower()
        if letter == "c":
            continue
        if letter == "p":
            if header is not None:
                raise source.error("there must be one p line, before the clauses", line)
            header = _header(source, tokens, line, problem.max_size)
            continue
        header = header or _no_header(source, line, problem.max_size)
        if letter in _NOT_CLAUSES and re.match(r".\s*-?\d", text):
            raise source.error(f"{_NOT_CLAUSES[letter]} are not something that co-gym models", line)
        if "=" in text or "<" in text or ">" in text:
            _refuse_comparison(source, text, line)
        # SATLIB's files end with % and 0, and others with a lone 0.
        complete = ended or (length is None and len(lengths) == header.clauses)
        ended |= tokens[0] == "%"
        if (ended and set(tokens) <= {"%", "0"}) or (complete and tokens == ["0"]):
            continue
        if ended:
            raise source.error("there is more after the % that ends the formula", line)

        for position, token in enumerate(tokens):
            if length is None:
                if position and token not in ("h", "H"):
                    inner_zero = inner_zero or line
                    if header.line is None:  # no count would show that a clause was split
                        raise source.error(f"there is a 0 inside the line; {_ZERO_ENDS}", line)
                if len(lengths) == header.clauses:
                    message = f"there are more clauses than the {header.clauses:,} of the p line"
                    if inner_zero:
                        message += f", and a 0 inside line {inner_zero}; {_ZERO_ENDS}"
                    raise source.error(message, line)
                length = 0
                weights.append(_weight(source, token, line, header.top) if header.weighted else 1)
                if header.weighted:
                    continue
            if not (_SHORT_INTEGER.fullmatch(token) and abs(literal := int(token)) <= header.size):
                literal = source.whole(token, line, "a literal", -header.size, header.size)
            if literal:
                literals.append(literal)
                length += 1
            else:
                lengths.append(length)
                length = None
        # With no count to check, a lost 0 would join two clauses unnoticed.
        if length is not None and header.line is None:
            raise source.error("the clause does not end with 0", line)

    if length is not None:
        raise source.error("the last clause does not end with 0; is the file cut short?", line)
    if header is None:
        raise source.error("the file holds only comments")
    if header.line is not None and len(lengths) != header.clauses:
        message = f"the p line says {header.clauses:,} clauses, but there are {len(lengths):,}"
        raise source.error(message, header.line)
    flat = np.array(literals)
    size = int(np.abs(flat).max(initial=0)) if header.line is None else header.size
    return problem.formula(size, np.array(lengths), flat, np.array(weights))


def _refuse_comparison(source: Source, text: str, line: int) -> None:
    if re.search(r"\d\s*([<>]=?|=)\s*-?\d", text):
        raise source.error(f"{_CARDINALITY} are not something that co-gym models", line)


def _header(source: Source, tokens: list[str], line: int, max_size: int) -> _Header:
    shape = " ".join(tokens[:2]).lower(), len(tokens)
    if shape[0] in ("p cnf+", "p wcnf+", "p knf", "p wknf"):
        message = f"`{shape[0]}` has {_CARDINALITY}, which co-gym does not model"
        raise source.error(f"expected `p cnf` or `p wcnf`; {message}", line)
    if shape not in (("p cnf", 4), ("p wcnf", 4), ("p wcnf", 5)):
        raise source.error("expected `p cnf VARIABLES CLAUSES` or `p wcnf ... TOP`", line)
    size = source.whole(tokens[2], line, "the number of variables", 1, max_size)
    count = source.whole(tokens[3], line, "the number of clauses", 0, MAX_ENTRIES)
    top = source.number(tokens[4], line, "the top weight") if len(tokens) == 5 else math.inf
    if top <= 0:
        raise source.error(f"the top weight must be positive, not {tokens[4]}", line)
    return _Header(line, shape[0] == "p wcnf", size, count, top)


def _no_header(source: Source, line: int, max_size: int) -> _Header:
    """Plain clauses would be misread as weighted ones, so the file must show that it is WCNF."""
    if source.suffix != ".wcnf" and not _HARD_CLAUSE.search(source.text):
        raise source.error("expected a `p cnf` line; a weighted file without one is a .wcnf", line)
    return _Header(None, True, max_size, -1, math.inf)


def _weight(source: Source, token: str, line: int, top: float) -> float:
    """Infinite for a hard clause."""
    if token in ("h", "H") or (weight := source.number(token, line, "a weight")) >= top:
        return math.inf
    if not 0 <= weight < MAX_EXACT:
        raise source.error(f"a soft weight must be from 0 to 2^53, not {token[:40]}", line)
    return weight


CNF_FILE = Format("DIMACS .cnf and .wcnf", _recognises, _read)
