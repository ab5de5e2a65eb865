"""MPS files, fixed or free, whose names hold no spaces."""

import re

from ..problem import Instance, Problem
from .base import Format, Source
from .highs_model import coefficient, not_modelled, read_model

_SECTIONS = ("ROWS", "COLUMNS", "RHS", "RANGES", "BOUNDS")
_REFUSED = {
    **dict.fromkeys(("QUADOBJ", "QMATRIX", "QSECTION", "QCMATRIX"), "quadratic terms"),
    **dict.fromkeys(("SOS", "SETS"), "special ordered sets (SOS)"),
    "CSECTION": "cones",
    "INDICATORS": "indicator constraints",
    "GENCONS": "general constraints",
    "PWLOBJ": "piecewise linear objectives",
    "LAZYCONS": "lazy constraints",
    "USERCUTS": "user cuts",
}
_SENSES = {"MAX", "MAXIMIZE", "MAXIMISE", "MIN", "MINIMIZE", "MINIMISE"}
_BOUND_SIDES = {
    **dict.fromkeys(("UP", "UI", "PL"), ("upper",)),
    **dict.fromkeys(("LO", "LI", "MI"), ("lower",)),
    **dict.fromkeys(("FX", "FR", "BV"), ("lower", "upper")),
}
_WITHOUT_VALUE = {"PL", "MI", "FR", "BV"}
_INFINITY = re.compile(r"([+-]?)inf(inity)?", re.IGNORECASE)


def _recognises(source: Source) -> bool:
    found = re.search(r"(?:^|[\r\n])ROWS\s+[NLGE][ \t]", source.text[:100_000])
    return source.suffix == ".mps" or bool(found)


def _read(source: Source, problem: Problem) -> Instance:
    model = _Model(source)
    return read_model(source, problem, ".mps", model.clean_text(), model.first_lines)


class _Model:
    """A file's lines, checked and renamed."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.clean: dict[str, list[str]] = {section: [] for section in _SECTIONS}
        self.rows: dict[str, str | None] = {}  # None for a free row, which constrains nothing
        self.columns: dict[str, str] = {}
        self.first_lines: dict[str, int] = {}
        self.given: set[tuple[str, str]] = set()
        self.set_names: dict[str, str] = {}
        self.column, self.column_rows = "", set[str]()
        self.has_objective, self.sense, self.marker = False, "MIN", "'INTEND'"

    def clean_text(self) -> str:
        section, line = "", 0
        for line, text in self.source.lines():
            fields = text.split()
            word = fields[0].upper()
            if text.startswith("*"):
                if text.upper().startswith("*SENSE:MAX"):  # PuLP states the sense only here
                    self.sense = "MAX"
            elif section == "ENDATA":
                if word in _REFUSED or word in _SECTIONS:
                    raise self.source.error("the model goes on after ENDATA", line)
            elif word in _REFUSED and (len(fields) <= 2 or word == "CSECTION"):
                raise not_modelled(self.source, _REFUSED[word], line)
            elif word in (*_SECTIONS, "ENDATA") and len(fields) == 1:
                section = word
            elif word == "NAME" and section in ("", "OBJSENSE"):
                section = ""
            elif word == "OBJSENSE" and len(fields) == 1:
                section = word
            elif section == "OBJSENSE" or (word == "OBJSENSE" and len(fields) == 2):
                if fields[-1].upper() not in _SENSES:
                    raise self.source.error(f"expected MAX or MIN, not {text[:40]!r}", line)
                self.sense = fields[-1][:3].upper()
            elif section:
                self._add(section, fields, line)
            else:
                raise self.source.error(f"expected NAME or ROWS, not {text[:40]!r}", line)
        if section != "ENDATA":
            raise self.source.error("there is no ENDATA; is the file cut short?", line)
        lines = ["NAME model", "OBJSENSE", f" {self.sense}"]
        self.clean["ROWS"].insert(0, "N cost")
        for section, own in self.clean.items():
            lines += [section, *(f" {one}" for one in own)]
        return "\n".join([*lines, "ENDATA\n"])

    def _add(self, section: str, fields: list[str], line: int) -> None:
        if section == "ROWS":
            self._row(fields, line)
        elif section == "COLUMNS":
            self._column(fields, line)
        elif section == "BOUNDS":
            self._bound(fields, line)
        else:
            self._limit(section, fields, line)

    def _expect(self, holds: bool, layout: str, line: int) -> None:
        if not holds:
            raise self.source.error(f"expected `{layout}`, with no spaces in names", line)

    def _once(self, what: str, name: str, line: int) -> None:
        if (what, name) in self.given:
            raise self.source.error(f"{what} {name!r} is given twice", line)
        self.given.add((what, name))

    def _one_set(self, section: str, name: str, line: int) -> None:
        if self.set_names.setdefault(section, name) != name:
            raise self.source.error(f"{name!r} is a second set of {section}; keep one", line)

    def _known_row(self, name: str, line: int) -> str | None:
        if name not in self.rows:
            raise self.source.error(f"the row {name[:40]!r} is not in ROWS", line)
        return self.rows[name]

    def _value(self, token: str, line: int) -> float:
        if endless := _INFINITY.fullmatch(token):
            return float(f"{endless[1]}1e30")
        return self.source.number(token, line, "a limit")

    def _row(self, fields: list[str], line: int) -> None:
        kind = fields[0].upper()
        self._expect(len(fields) == 2 and kind in ("N", "L", "G", "E"), "N|L|G|E ROW", line)
        self._once("the row", fields[1], line)
        if kind == "N":
            self.rows[fields[1]] = None if self.has_objective else "cost"
            self.has_objective = True
        else:
            self.rows[fields[1]] = own = f"r{len(self.rows)}"
            self.clean["ROWS"].append(f"{kind} {own}")

    def _column(self, fields: list[str], line: int) -> None:
        if "'MARKER'" in fields:
            if fields[-1] not in ("'INTORG'", "'INTEND'"):
                raise not_modelled(self.source, f"{fields[-1][:40]} markers (such as SOS)", line)
            if fields[-1] == self.marker:
                raise self.source.error("the markers 'INTORG' and 'INTEND' must alternate", line)
            self.marker = fields[-1]
            self.clean["COLUMNS"].append(f"marker 'MARKER' {self.marker}")
            self.column = ""
            return
        self._expect(len(fields) in (3, 5), "COLUMN ROW VALUE [ROW VALUE]", line)
        name = fields[0]
        if name != self.column:
            self._once("the column", name, line)
            self.columns[name], self.first_lines[name] = f"v{len(self.columns)}", line
            self.column, self.column_rows = name, set()
            self.clean["COLUMNS"].append(f"{self.columns[name]} cost 0")  # it may be in no row
        for row, token in zip(fields[1::2], fields[2::2], strict=True):
            own = self._known_row(row, line)
            if row in self.column_rows:
                raise self.source.error(f"{name!r} has two coefficients in the row {row!r}", line)
            self.column_rows.add(row)
            value = coefficient(self.source, token, line, own in ("cost", None))
            if own is not None:
                self.clean["COLUMNS"].append(f"{self.columns[name]} {own} {value!r}")

    def _limit(self, section: str, fields: list[str], line: int) -> None:
        self._expect(2 <= len(fields) <= 5, "[SET] ROW VALUE [ROW VALUE]", line)
        if len(fields) % 2:
            self._one_set(section, fields.pop(0), line)
        for row, token in zip(fields[::2], fields[1::2], strict=True):
            own, value = self._known_row(row, line), self._value(token, line)
            self._once(f"the {section} value of", row, line)
            if own is not None and (own, section) != ("cost", "RANGES"):
                self.clean[section].append(f"set {own} {value!r}")

    def _bound(self, fields: list[str], line: int) -> None:
        kind, rest = fields[0].upper(), fields[1:]
        if kind in ("SC", "SI"):
            raise not_modelled(self.source, "semi-continuous variables", line)
        bare = kind in _WITHOUT_VALUE
        known = kind in _BOUND_SIDES and 2 - bare <= len(rest) <= 3
        self._expect(known, f"{'|'.join(_BOUND_SIDES)} [SET] COLUMN VALUE", line)
        value = self._value(rest.pop(), line) if not bare or len(rest) == 3 else 0.0
        name = rest.pop()
        if rest:
            self._one_set("BOUNDS", rest[0], line)
        if name not in self.columns:
            raise self.source.error(f"the column {name[:40]!r} is not in COLUMNS", line)
        for side in _BOUND_SIDES[kind]:
            self._once(f"the {side} bound of", name, line)
        self.clean["BOUNDS"].append(f"{kind} set {self.columns[name]} {'' if bare else value}")
        if kind in ("UP", "UI") and value < 0 and ("the lower bound of", name) not in self.given:
            message = f"solvers disagree on the lower bound of {name!r}; give LO or MI before this"
            raise self.source.error(message, line)


MPS_FILE = Format(".mps", _recognises, _read)
