"""A look through a workbook's XML before calamine loads it.

Calamine allocates every cell of a sheet's bounding box, so one far cell in a small file could take
all memory. It also says nothing of hidden rows, or of cells whose formula has no result.
"""

from collections.abc import Mapping
from typing import IO
from xml.parsers import expat
from zipfile import ZipFile

from ..errors import InputError

MAX_CELLS = 10_000_000
"""Of all sheets together, each from A1 to its last filled row and column."""


def survey(archive: ZipFile, max_bytes: int) -> list[str]:
    """Refuse a workbook that is too large, and return doubts about the others."""
    if sum(member.file_size for member in archive.infolist()) > max_bytes:
        raise InputError(f"unpacked, the workbook exceeds the limit of {max_bytes // 10**6} MB")
    walk = _Ods(max_bytes) if "content.xml" in archive.namelist() else _Xlsx(max_bytes)
    for member in sorted(archive.infolist(), key=lambda one: "sharedStrings" not in one.filename):
        if member.filename.lower().endswith(".xml") and member.file_size:
            with archive.open(member) as part:
                walk.read(part)
    return list(walk.doubts.values())


class _Walk:
    """Counts the cells and the letters that loading would make. Rows and columns count from 1."""

    def __init__(self, max_letters: int) -> None:
        self.doubts: dict[str, str] = {}
        self.letters_left, self.cells_left = max_letters, MAX_CELLS
        self.row = self.column = self.height = self.width = 0
        self.text: list[str] = []

    def read(self, part: IO[bytes]) -> None:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = lambda tag, given: self.start(tag.rpartition(":")[2], given)
        parser.EndElementHandler = lambda tag: self.end(tag.rpartition(":")[2])
        parser.CharacterDataHandler = self.text.append
        parser.ParseFile(part)

    def start(self, tag: str, given: Mapping[str, str]) -> None:
        raise NotImplementedError

    def end(self, tag: str) -> None:
        raise NotImplementedError

    def begin_sheet(self) -> None:
        self.cells_left -= self.height * self.width
        self.row = self.column = self.height = self.width = 0

    def fill(self, letters: int) -> None:
        self.height, self.width = max(self.height, self.row), max(self.width, self.column)
        if self.height * self.width > self.cells_left:
            raise InputError(
                f"a sheet reaches row {self.height:,} and column {self.width:,}, past the limit of "
                f"{MAX_CELLS:,} cells in a workbook; delete stray cells, or save the table as CSV"
            )
        self.letters_left -= letters
        if self.letters_left < 0:
            raise InputError("the workbook's cells hold more text than the limit for a file")

    def doubt_hidden_row(self) -> None:
        message = (
            f"the workbook has hidden rows, such as row {self.row}; they are read as any other"
        )
        self.doubts.setdefault("hidden", message)

    def doubt_result(self) -> None:
        message = (
            f"the workbook has formulas that failed or were never calculated, as in row "
            f"{self.row}, column {self.column}; such cells count as empty"
        )
        self.doubts.setdefault("result", message)


class _Xlsx(_Walk):
    def __init__(self, max_letters: int) -> None:
        super().__init__(max_letters)
        self.shared_lengths: list[int] = []
        self.in_sheet = self.hidden = self.formula = False
        self.kind = self.value = ""

    def start(self, tag: str, given: Mapping[str, str]) -> None:
        if tag in ("v", "is", "si"):
            self.text.clear()
        elif tag == "c" and self.in_sheet:
            self.kind, self.value, self.formula = given.get("t", ""), "", False
            self.column += 1
            if place := given.get("r", "").upper():
                letters = place.rstrip("0123456789")
                self.row, self.column = int(place[len(letters) :]), 0
                for letter in letters[:9]:
                    self.column = 26 * self.column + ord(letter) - ord("A") + 1
        elif tag == "row":
            self.row, self.column = int(given.get("r", self.row + 1)), 0
            self.hidden = given.get("hidden") in ("1", "true")
        elif tag == "f":
            self.formula = True
        elif tag == "sheetData":
            self.begin_sheet()
            self.in_sheet = True
        elif tag == "sst" and int(given.get("uniqueCount", 0)) > MAX_CELLS:
            raise InputError(f"the workbook declares more texts than the limit of {MAX_CELLS:,}")

    def end(self, tag: str) -> None:
        if tag in ("v", "is") and self.in_sheet:
            self.value = "".join(self.text)
            shared = self.kind == "s" and self.value
            self.fill(self.shared_lengths[int(self.value)] if shared else len(self.value))
            if self.hidden:
                self.doubt_hidden_row()
        elif tag == "c" and self.in_sheet:
            if self.kind == "e" or (self.formula and not self.value and self.kind != "str"):
                self.doubt_result()
        elif tag == "si":
            self.shared_lengths.append(sum(map(len, self.text)))
        elif tag == "sheetData":
            self.in_sheet = False


class _Ods(_Walk):
    """Equal rows and cells are stored once, with a count; empty ones run to the sheet's edge."""

    def __init__(self, max_letters: int) -> None:
        super().__init__(max_letters)
        self.rows = self.columns = 1
        self.letters = 0
        self.hidden = self.filled = False

    def start(self, tag: str, given: Mapping[str, str]) -> None:
        if tag in ("table-cell", "covered-table-cell"):
            self.columns = max(1, int(given.get("table:number-columns-repeated", 1)))
            self.column += self.columns
            self.filled = any(name.startswith("office:") for name in given)
            self.letters = len(given.get("office:string-value", ""))
            self.text.clear()
            failed = given.get("calcext:value-type") == "error"
            if failed or ("table:formula" in given and not self.filled):
                self.doubt_result()
        elif tag == "table-row":
            self.rows = max(1, int(given.get("table:number-rows-repeated", 1)))
            self.row, self.column = self.row + self.rows, 0
            self.hidden = given.get("table:visibility", "visible") != "visible"
        elif tag == "s":  # a run of spaces
            self.letters += abs(int(given.get("text:c", 1)))
        elif tag == "table":
            self.begin_sheet()

    def end(self, tag: str) -> None:
        if tag in ("table-cell", "covered-table-cell") and self.filled:
            self.fill((self.letters + sum(map(len, self.text))) * self.rows * self.columns)
            if self.hidden:
                self.doubt_hidden_row()
