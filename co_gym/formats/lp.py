"""LP files in the format of CPLEX, as Gurobi, PuLP, Pyomo and HiGHS also write it."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from ..problem import Instance, Problem
from .base import Format, Source
from .highs_model import coefficient, not_modelled, read_model

_HEADING = re.compile(
    r"(?:(?P<max>max(?:imi[sz]e|imum)?)|(?P<min>min(?:imi[sz]e|imum)?)"
    r"|(?P<st>subject\s+to:?|such\s+that|s\.t\.|st\.?)|(?P<bounds>bounds?)"
    r"|(?P<general>gen(?:erals?)?|integers?)|(?P<binary>bin(?:ary|aries)?)|(?P<end>end)"
    r"|(?P<semi>semis?|semi-continuous)|(?P<sos>sos)"
    r"|(?P<other>general\s+constraints|lazy\s+constraints|user\s+cuts|pwlobj))"
    r"(?!\s+constraints)(?:$|\s+(?![\s:<>=]))",
    re.IGNORECASE,
)
# Each token has a kind of one letter, so that a statement's grammar is a pattern over those.
_TOKEN = re.compile(
    r"(?P<d>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)|(?P<x>->|\[|\^)|(?P<s>[+-])"
    r"|(?P<c><=?|>=?|=[<>=]?)|(?P<l>:)|(?P<n>[^\s\d+\-<>=:*^;,.\]][^\s+\-<>=:*^;]*)|(?P<u>\S)"
)
_COMPARISONS = {"<": "<=", "=<": "<=", ">": ">=", "=>": ">=", "==": "="}
_WORDS = {"inf": "i", "infinity": "i", "free": "f"}
_GRAMMAR = {
    "objective": (r"(nl)?(s*(d?n|d)(s+(d?n|d))*)?", "terms such as `3 x + y`"),
    "st": (r"(nl)?(s*d?n(s+d?n)*)?cs?[di]", "`NAME: TERMS <= NUMBER`, with one number, last"),
    "bounds": (r"s?[di]cn(cs?[di])?|ncs?[di]|nf", "a bound such as `0 <= x <= 9` or `x free`"),
    "general": ("n", "names"),
    "binary": ("n", "names"),
}
_REFUSED = {"semi": "semi-continuous variables", "sos": "special ordered sets (SOS)"}


class _Token(NamedTuple):
    kind: str
    text: str
    line: int


def _recognises(source: Source) -> bool:
    first = next((text for _, text in source.lines() if not text.startswith("\\")), "")
    heading = _HEADING.match(first)
    return source.suffix == ".lp" or bool(heading and heading.lastgroup in ("max", "min"))


def _read(source: Source, problem: Problem) -> Instance:
    sense, sections = _sections(source)
    first_lines: dict[str, int] = {}
    own_names: dict[str, str] = {}
    lines = []
    for section, tokens in sections.items():
        lines.append(sense if section == "objective" else section)
        for statement in _statements(source, section, tokens):
            words = []
            for (kind, text, line), after in zip_longest(statement, statement[1:]):
                if kind == "n":
                    first_lines.setdefault(text, line)
                    text = own_names.setdefault(text, f"v{len(own_names)}")
                elif kind == "d" and after and after.kind == "n":
                    coefficient(source, text, line, section == "objective")
                elif kind == "d":
                    source.number(text, line, "a number")
                words.append(_COMPARISONS.get(text, text))
            if len({"<=", ">=", "="}.intersection(words)) > 1 or words.count("=") > 1:
                raise source.error("a bound's two comparisons must both be <=, or both >=", line)
            lines.append(" " + " ".join(words))
    binary = {token.text for token in sections["binary"]}
    return read_model(source, problem, ".lp", "\n".join([*lines, "end\n"]), first_lines, binary)


def _sections(source: Source) -> tuple[str, dict[str, list[_Token]]]:
    """`max` or `min`, and the tokens of each section."""
    sections: dict[str, list[_Token]] = {section: [] for section in _GRAMMAR}
    sense, section, line = "", "", 0
    for line, whole in source.lines():
        text = whole.partition("\\")[0].strip()
        if text and section == "end":
            raise source.error("the model goes on after `end`", line)
        if heading := _HEADING.match(text):
            section, text = heading.lastgroup or "", text[heading.end() :]
            if section == "other":
                raise not_modelled(source, f"`{heading[0].strip()}` sections", line)
            if section in ("max", "min"):
                if sense:
                    raise not_modelled(source, "several objectives", line)
                sense, section = section, "objective"
        if not text:
            continue
        if not sense:
            raise source.error("expected `minimize` or `maximize`, as in CPLEX's LP format", line)
        if section not in sections:  # HiGHS writes these headings even with nothing under them
            raise not_modelled(source, _REFUSED.get(section, "words after `end`"), line)
        for match in _TOKEN.finditer(text):
            kind, word = match.lastgroup or "", match[0]
            if kind == "x":
                what = "indicator constraints" if word == "->" else "quadratic terms"
                raise not_modelled(source, what, line)
            if word.lower() in _WORDS and (section == "bounds" or word.lower() != "free"):
                kind = _WORDS[word.lower()]
            sections[section].append(_Token(kind, word, line))
    if section != "end":
        raise source.error("there is no `end`; is the file cut short?", line)
    return sense, sections


def _statements(source: Source, section: str, tokens: list[_Token]) -> Iterator[list[_Token]]:
    """A section's statements, without their names."""
    grammar, wanted = _GRAMMAR[section]
    pattern, kinds, place = re.compile(grammar), "".join(token.kind for token in tokens), 0
    while place < len(tokens):
        match = pattern.match(kinds, place)
        end = match.end() if match else place
        # What follows a limit on its line would be taken for the start of another constraint.
        runs_on = section == "st" and end < len(tokens) and tokens[end].line == tokens[end - 1].line
        runs_on = runs_on and not kinds.startswith("nl", end)
        if end == place or runs_on or (section == "objective" and end < len(tokens)):
            line = tokens[end].line
            text = " ".join(token.text for token in tokens if token.line == line)
            raise source.error(f"expected {wanted}, not {text[:60]!r}", line)
        yield tokens[place + 2 * kinds.startswith("nl", place) : end]
        place = end


LP_FILE = Format("CPLEX .lp", _recognises, _read)
